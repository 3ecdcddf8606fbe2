#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tb/stimulus/workload/band_debts.hpp"
#include "tb/stimulus/workload/sweeps.hpp"

namespace ssdtlm {

/// `workload.write_sweeps`, and how far the writes so far are from it. All addresses are sectors.
class SweepTarget {
 public:
  SweepTarget(const Settings& settings, SectorSpan span);

  /// Where one of the sweeps under way has got to.
  std::optional<std::uint64_t> suggest(Random& random) const;
  /// How much nearer to the curve the stream would come by this write.
  [[nodiscard]] double gain(const Request& write) const;
  void record(const Request& write);
  void rewind();

 private:
  [[nodiscard]] std::uint32_t length_before(std::uint32_t key) const {
    return key == 0 ? 0 : sweeps_.length_at(key - 1);
  }

  Grains units_;
  ReuseCurve curve_;
  BandDebts debts_;
  Sweeps sweeps_;
  std::vector<std::uint64_t> ends_;  ///< Of the longest sweeps and the latest; the latest last.
};

}  // namespace ssdtlm
