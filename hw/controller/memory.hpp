#pragma once

#include <string>

#include "hw/base/kernel/pipe.hpp"
#include "hw/context.hpp"
#include "hw/protocol/service.hpp"

namespace ssdtlm {

/// The controller's SRAM and DRAM. Settings say which holds the firmware's tables, and which the
/// buffers of host and flash DMA. All that lies in one of them shares its bandwidth.
class Memory : public sc_core::sc_module {
 public:
  Memory(const sc_core::sc_module_name& name, HardwareContext& context);

  MultiTarget<Memory, Service> socket{"socket"};

 private:
  struct Bank {
    Bank(HardwareContext& context, const std::string& name);

    /// When work that is there at `ready` is done.
    Time serve(Time now, Time ready, std::uint64_t bytes_moved, std::uint64_t accesses);

    Time latency{};
    Rate rate;
    Pipe pipe;
    std::uint64_t& dma_bytes;
    std::uint64_t& lookups;
    Signal busy;
  };

  Bank& bank_for(const ChoiceSetting& place);
  tlm::tlm_sync_enum access(int initiator, ServicePayload& work, tlm::tlm_phase& phase,
                            sc_core::sc_time& delay);

  HardwareContext& context_;
  Bank dram_;
  Bank sram_;
  Bank& tables_;
  Bank& buffers_;
};

}  // namespace ssdtlm
