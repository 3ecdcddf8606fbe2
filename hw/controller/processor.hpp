#pragma once

#include <vector>

#include "hw/base/latency/holders.hpp"
#include "hw/context.hpp"
#include "hw/protocol/core_work.hpp"

namespace ssdtlm {

/// The cores that firmware threads contend for. Work runs to its end on the core that is free
/// first.
class Processor : public sc_core::sc_module {
 public:
  Processor(const sc_core::sc_module_name& name, HardwareContext& context);

  Target<Processor, CoreWork> socket{"socket"};

 private:
  tlm::tlm_sync_enum execute(CorePayload& work, tlm::tlm_phase& phase, sc_core::sc_time& delay);

  HardwareContext& context_;
  Rate frequency_;
  std::vector<Time> free_at_;
  std::vector<Signal> running_;
  std::vector<Holders> holders_;
  TimeSum& busy_;
  TimeSum& waited_;
  std::uint64_t& cycles_;
};

}  // namespace ssdtlm
