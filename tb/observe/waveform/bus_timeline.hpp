#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "hw/context.hpp"
#include "hw/protocol/onfi.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/observe/waveform/selection.hpp"

namespace ssdtlm {

/// Keeps the first bus tenures of a recording, for the report to draw.
class BusTimeline final : tlm::tlm_analysis_if<Grant> {
 public:
  static constexpr const char* file_name = "bus_timeline.json";

  BusTimeline(const std::filesystem::path& folder, Selection selection, HardwareContext& hardware);

  void commit(Time end, OutputSet& set);
  void detach(HardwareContext& hardware) { hardware.grants.unbind(*this); }

 private:
  struct Entry {
    DiePosition die;
    Time from;
    Time to;
    Time waited;
    OnfiCommand command;
    Cause cause;
    std::uint64_t request;
  };

  void write(const Grant& grant) override;

  AtomicFile file_;
  Selection selection_;
  const Geometry& geometry_;
  std::vector<Entry> entries_;
  std::optional<Time> truncated_at_;
};

}  // namespace ssdtlm
