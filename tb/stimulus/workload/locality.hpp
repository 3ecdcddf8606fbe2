#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tb/stimulus/workload/open_runs.hpp"
#include "tb/stimulus/workload/operation_mix.hpp"
#include "tb/stimulus/workload/reuse_target.hpp"
#include "tb/stimulus/workload/size_mix.hpp"
#include "tb/stimulus/workload/sweep_target.hpp"

namespace ssdtlm {

/// Where a random pattern's requests begin, if that depends on those before.
///
/// Drawing a reuse distance for each request is not enough: the rest of a long request, and of its
/// sequential run, has whatever distances it finds, and one address cannot be drawn from several
/// curves. So each setting suggests places, and the request takes the one that best makes up for
/// what the stream owes to all of them.
class Locality {
 public:
  Locality(const Settings& settings, const OperationMix& mix, SectorSpan span,
           std::uint64_t alignment, const std::string& stream);

  /// Whether any setting asks for it.
  [[nodiscard]] bool matters() const;

  /// Moves a transfer that was drawn without regard to the past, or leaves it there.
  void place(Request& request);
  /// Every transfer must be recorded, as it is issued.
  void record(const Request& request);
  void rewind();

  /// A sentence for the summary, or nothing.
  [[nodiscard]] std::string description() const;
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  /// For reads and for writes, a number for each `OpenRuns::Start`.
  using ByStart = std::array<std::array<double, 3>, 2>;

  struct State {
    Random random;
    OpenRuns open;
    ByStart starts_owed{};
    double crossings_owed = 0;
  };

  void gather_places(const Request& request, std::uint32_t shift);
  [[nodiscard]] std::uint64_t aligned(std::uint64_t sector, std::uint32_t shift) const;
  [[nodiscard]] double gain(const Request& request) const;

  SectorSpan span_;
  std::uint64_t alignment_;
  SizeMix shifts_;
  ByStart start_shares_;
  std::vector<ReuseTarget> targets_;
  std::optional<SweepTarget> sweeps_;
  State fresh_;
  State state_;
  std::vector<std::uint64_t> places_;
};

}  // namespace ssdtlm
