#pragma once

#include <cstdint>

#include "hw/host/link.hpp"
#include "hw/protocol/memory_access.hpp"

namespace ssdtlm {

/// The host memory buffer (HMB): memory that the host lends to a drive without DRAM, and that the
/// drive reaches over the link. It decides timing, and stores nothing.
class HostMemory : public sc_core::sc_module {
 public:
  /// Throws an InputError under SATA.
  HostMemory(const sc_core::sc_module_name& name, HardwareContext& context, Link& link);

  Target<HostMemory, MemoryAccess> socket{"socket"};

 private:
  tlm::tlm_sync_enum serve(MemoryPayload& access, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  Time end_of(const MemoryAccess& access, Time start);

  HardwareContext& context_;
  Link& link_;
  Time round_trip_;
  std::uint64_t reads_at_once_;
  Time busy_until_{};
  std::uint64_t& lookups_;
  std::uint64_t& bytes_fetched_;
  std::uint64_t& bytes_stored_;
  Signal busy_;
};

}  // namespace ssdtlm
