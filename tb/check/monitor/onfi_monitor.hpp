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

  /// A die's array, or an independent group of its planes. Its times are the earliest that the
  /// datasheet allows, since the pins do not show a page's type.
  struct Array {
    Time ready_at{};
    Time array_ready_at{};
    Time progress_from{};
    char work = 0;  ///< The family of the last operation started.
    bool has_sensed = false;
  };

  /// What prefix commands have asked of a sequence.
  struct Mode {
    bool slc = false;
    bool partial = false;

    bool operator==(const Mode&) const = default;
  };

  /// What the monitor can know of a die.
  struct Die {
    std::string sequence;  ///< The cycles so far, as in the table of sequences.
    bool selected = false;
    Time selected_at{};
    Time began_at{};  ///< The present sequence.
    Time last_cycle_end{};
    Time quiet_until{};  ///< tWB and tDBSY.
    Array whole;
    std::vector<Array> groups;  ///< Under `flash.plane_reads`.
    Mode mode;
    // Of a multi-plane or one-shot command that is under way.
    char queued_planes = 0;  ///< Its family.
    Mode queued_mode;
    std::uint32_t queued_group = 0;
    std::uint32_t latched_pages = 0;
    bool suspend_seen = false;
    Time remaining{};  ///< Of what is suspended for certain.
  };

  struct Sequence;

  void check_bus(const BusSpan& span);
  void check_cycles(const BusSpan& span, const Die& die) const;
  void check_start(const BusSpan& span, const Die& die) const;
  void check_ready(const BusSpan& span, const Array& array, bool holds_data) const;
  void check_parts(const BusSpan& span, Die& die, const Sequence& sequence, Mode mode) const;
  void finish(const BusSpan& span, Die& die, const Sequence& sequence);
  void start_array(const BusSpan& span, Die& die, const Sequence& sequence, Mode mode);
  Time least_time(const Sequence& sequence, Mode mode);
  /// The group of planes that the address cycles of the span's sequence name.
  [[nodiscard]] std::uint32_t group_of(const BusSpan& span) const {
    return span.op == nullptr ? 0 : groups_.of(span.op->address.plane);
  }
  [[nodiscard]] std::string symbol(const BusSpan& span) const;

  const Geometry& geometry_;
  OnfiDelays delays_;
  ArrayTimes times_;
  PlaneGroups groups_;
  std::uint32_t word_line_pages_;
  std::vector<Channel> channels_;
  std::vector<Die> dies_;
  std::uint64_t& phases_checked_;
};

/// A monitor on the drive's buses if `check.protocol` asks for one; otherwise null.
std::shared_ptr<OnfiMonitor> monitor_if_asked(HardwareContext& hardware);

}  // namespace ssdtlm
