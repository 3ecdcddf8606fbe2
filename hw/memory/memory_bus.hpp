#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "hw/memory/burst_engine.hpp"

namespace ssdtlm {

/// Leads lookups and DMAs to the controller's SRAM or DRAM. Settings say which holds the firmware's
/// tables, which holds the buffers of host and flash DMA, and what model each is.
class MemoryBus : public sc_core::sc_module {
 public:
  /// Gives the socket that a memory is to be bound to: the bus's own, or one behind a monitor.
  using Exit = std::function<tlm::tlm_initiator_socket<>&(tlm::tlm_initiator_socket<>&)>;

  MemoryBus(const sc_core::sc_module_name& name, HardwareContext& context, const Exit& exit);

  MultiTarget<MemoryBus, MemoryAccess> socket{"socket"};

  /// Whether every access has had its response.
  [[nodiscard]] bool idle() const;

 private:
  /// One of the two. It has a model only if something lies in it.
  struct Memory {
    Memory(HardwareContext& context, const std::string& name);

    MemorySite site;
    std::uint64_t& dma_bytes;
    std::uint64_t& lookups;
    std::optional<BurstEngine::Socket> port;
    std::unique_ptr<MemoryModel> model;
    std::optional<BurstEngine> bursts;  ///< Unless the model books ahead.
  };

  Memory& memory_for(const ChoiceSetting& place, const Exit& exit);
  tlm::tlm_sync_enum route(int initiator, MemoryPayload& access, tlm::tlm_phase& phase,
                           sc_core::sc_time& delay);
  void respond(int initiator, MemoryPayload& access, Time end);

  HardwareContext& context_;
  Memory dram_;
  Memory sram_;
  Memory& tables_;
  Memory& buffers_;
  std::array<unsigned char, lookup_bytes> first_bytes_{};
};

}  // namespace ssdtlm
