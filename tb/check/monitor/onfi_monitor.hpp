#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hw/channel/onfi_delays.hpp"
#include "hw/context.hpp"
#include "hw/nand/nand_features.hpp"

namespace ssdtlm {

/// Checks the order and the minimum delays of the cycles on every channel, as a logic analyser
/// would, and throws a Fault at the first violation.
///
/// Of the model it shares only the datasheet's figures. It looks at command, address and data
/// cycles alone, and trusts no span that merely claims to be a delay.
class OnfiMonitor final : public tlm::tlm_analysis_if<BusSpan> {
 public:
  explicit OnfiMonitor(const Environment& environment);

  void write(const BusSpan& span) override;

 private:
  struct Channel {
    Time free_at{};
    Time turned_round_at{};  ///< After a die has driven the lines.
  };

  /// What the monitor can know of a die. Its times are the earliest that the datasheet allows,
  /// since the pins do not show a page's type.
  struct Die {
    std::string sequence;  ///< The cycles so far, as in the table of sequences.
    bool selected = false;
    Time selected_at{};
    Time last_cycle_end{};
    Time quiet_until{};  ///< tWB and tDBSY.
    Time ready_at{};
    Time array_ready_at{};
    Time progress_from{};
    char array_work = 0;     ///< The family of the last operation started.
    char queued_planes = 0;  ///< The family of a multi-plane command that is under way.
    bool has_sensed = false;
    bool suspend_seen = false;
    Time remaining{};  ///< Of what is suspended for certain.
  };

  struct Sequence;

  void check_bus(const BusSpan& span);
  void check_cycles(const BusSpan& span, const Die& die) const;
  void check_start(const BusSpan& span, const Die& die) const;
  void finish(const BusSpan& span, Die& die, const Sequence& sequence) const;
  void start_array(Die& die, const Sequence& sequence, Time at) const;
  [[nodiscard]] std::string symbol(const BusSpan& span) const;

  const Geometry& geometry_;
  OnfiDelays delays_;
  ArrayTimes times_;
  std::vector<Channel> channels_;
  std::vector<Die> dies_;
  std::uint64_t& phases_checked_;
};

/// A monitor on the drive's buses if `check.protocol` asks for one; otherwise null.
std::shared_ptr<OnfiMonitor> monitor_if_asked(HardwareContext& hardware);

}  // namespace ssdtlm
