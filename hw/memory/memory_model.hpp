#pragma once

#include <cstdint>
#include <string>

#include "hw/base/util/registry.hpp"
#include "hw/context.hpp"

namespace ssdtlm {

/// Which of the controller's memories a model stands for.
struct MemorySite {
  std::string name;  ///< "dram" or "sram".
  TimeSum& busy;     ///< Its `utilization` in the results.
  Signal busy_signal;
};

/// What a memory's port must know of it.
struct MemoryTraits {
  /// Addresses wrap round at this size. With zero they do not.
  std::uint64_t capacity = 0;
  /// The most bytes of a transaction, which crosses no multiple of it: a power of two, from 32.
  std::uint32_t largest_burst = 4096;
  /// It takes a whole MemoryAccess, as an extension, ahead of its time, completes it at once, and
  /// keeps MemorySite::busy. That saves all events, but shows it accesses out of the order of time.
  bool books_ahead = false;
};

/// The controller's DRAM or SRAM: any target of the TLM-2.0 base protocol.
class MemoryModel : public sc_core::sc_module {
 public:
  explicit MemoryModel(const sc_core::sc_module_name& name) : sc_module(name) {}

  /// Binds the controller's `port` to the model's target socket.
  virtual void connect(tlm::tlm_initiator_socket<>& port) = 0;
  [[nodiscard]] virtual MemoryTraits traits() const { return {}; }
};

using MemoryFactory =
    Factory<MemoryModel, const sc_core::sc_module_name&, HardwareContext&, const MemorySite&>;

}  // namespace ssdtlm
