#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "hw/base/geometry.hpp"
#include "hw/channel/onfi_delays.hpp"
#include "hw/nand/nand_features.hpp"
#include "hw/protocol/onfi.hpp"
#include "hw/protocol/spans.hpp"

namespace ssdtlm {

/// The phases of each ONFI command, with their durations on this bus.
class OnfiTiming {
 public:
  struct Phase {
    BusPhase phase;
    Time duration;  ///< Zero for a transfer of data, whose length the step gives.
    std::uint8_t opcode = 0;
    std::uint32_t cycles = 0;
  };

  OnfiTiming(const OnfiDelays& delays, const Geometry& geometry, const PlaneGroups& groups);

  /// Each tenure begins with it.
  [[nodiscard]] Time chip_select() const { return chip_select_; }
  [[nodiscard]] Time transfer_time(std::uint32_t bytes) const { return rate_.time_for(bytes); }

  /// The sum of the step's phases, without the transfer of data.
  [[nodiscard]] Time overhead(const OnfiStep& step) const {
    return overheads_[prefixes(step)][raw(step.command)];
  }
  [[nodiscard]] const std::vector<Phase>& phases(const OnfiStep& step) const {
    return phases_[prefixes(step)][raw(step.command)];
  }

 private:
  // The commands that can stand before a sequence, as bits.
  static constexpr unsigned slc_prefix = 1;
  static constexpr unsigned partial_prefix = 2;
  template <class Value>
  using Table = std::array<std::array<Value, onfi_command_names.size()>, 4>;

  static unsigned prefixes(const OnfiStep& step) {
    return (step.op->slc ? slc_prefix : 0) | (step.sensed != 0 ? partial_prefix : 0);
  }
  void define(OnfiCommand command, std::vector<Phase> phases);
  void add_prefixes(Time cycle);

  Rate rate_;
  Time chip_select_;
  Table<Time> overheads_{};
  Table<std::vector<Phase>> phases_;
};

}  // namespace ssdtlm
