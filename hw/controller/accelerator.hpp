#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hw/base/accelerator_settings.hpp"
#include "hw/base/kernel/pipe.hpp"
#include "hw/context.hpp"
#include "hw/protocol/offload.hpp"

namespace ssdtlm {

/// A pipeline that takes one step of the firmware off the cores. A job waits for a place in the
/// queue, then for the pipeline to take its items, and then for the latency. It keeps its place
/// until the end.
class Accelerator : public sc_core::sc_module {
 public:
  Accelerator(const sc_core::sc_module_name& name, HardwareContext& context,
              const AcceleratorSettings& group);

  Target<Accelerator, Offload> socket{"socket"};

 private:
  tlm::tlm_sync_enum execute(OffloadPayload& job, tlm::tlm_phase& phase, sc_core::sc_time& delay);

  HardwareContext& context_;
  Time latency_;
  Rate rate_;
  /// When each place of the queue is free. Jobs end in order, so they take the places in turn.
  std::vector<Time> places_;
  std::size_t next_place_ = 0;
  Pipe pipeline_;
  TimeSum& queued_;
  TimeSum& waited_;
  std::uint64_t& jobs_;
  std::uint64_t& items_;
  Signal busy_;
};

}  // namespace ssdtlm
