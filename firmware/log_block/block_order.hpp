#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <utility>

#include "firmware/core/context.hpp"
#include "firmware/hal/scratch.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// A page of an erase block. Erase blocks are numbered across the planes first, and none is bad.
struct FlashPage {
  std::uint32_t block = 0;
  std::uint32_t page = 0;

  bool operator==(const FlashPage&) const = default;
};

/// One change to an erase block that a scheme has decided on.
struct PlannedStep {
  enum class Kind : std::uint8_t { write, copy, erase };

  Kind kind = Kind::write;
  Cause cause = Cause::host;
  bool loaded = false;  ///< `slot` holds what is to be programmed.
  FlashPage to;
  FlashPage from;
  /// A copy: the erases that its source has had. An erase: the copies made out of its block.
  std::uint32_t after = 0;
  std::uint32_t turn = 0;    ///< Among the steps of its erase block.
  std::uint64_t serial = 0;  ///< Among all steps.
  Slot slot;
};

using FlashPlan = Scratch<PlannedStep>;

/// Lets a scheme decide as if flash took no time, while many threads carry its decisions out.
///
/// A scheme changes its tables at once, without blocking, and plans the steps that make them true.
/// The steps of one erase block take turns, a copy waits for its source to be programmed, and an
/// erase for whatever is read out of its block. All else runs side by side. A step waits only for
/// steps planned before it, so there is no deadlock.
class BlockOrder {
 public:
  explicit BlockOrder(const FirmwareContext& context) : moving_(context.units) {}

  void plan_write(FlashPage to, Slot slot, Cause cause = Cause::host);
  /// The copy gets `oob` as the words of its spare area.
  void plan_copy(Cause cause, std::uint32_t unit, FlashPage from, FlashPage to,
                 std::span<const std::uint32_t> oob = {});
  /// Does nothing to a block that is blank.
  void plan_erase(Cause cause, std::uint32_t block);
  /// The steps planned since the last call.
  FlashPlan take_plan() { return std::exchange(plan_, {}); }

  /// Whether the rule of ascending order will allow a program of the page.
  [[nodiscard]] bool writable(FlashPage at) const {
    return at.block >= blocks_.size() || at.page >= blocks_[at.block].planned.top;
  }

  /// Where a unit can be read now: its copy at `mapped` may not have been made yet.
  [[nodiscard]] FlashPage readable(std::uint32_t unit, FlashPage mapped) const {
    const Moving moving = moving_.get(unit);
    return moving.last == 0 ? mapped : moving.at;
  }

  /// A block is not erased between these two calls.
  void begin_read(FlashPage at) { ++blocks_[at.block].readers; }
  void end_read(FlashPage at) { --blocks_[at.block].readers; }

  [[nodiscard]] bool has_turn(const PlannedStep& step) const {
    return blocks_[step.to.block].done.steps == step.turn;
  }
  /// Whether nothing but its turn holds the step back.
  [[nodiscard]] bool unhindered(const PlannedStep& step) const;
  /// Whether a merge, and not just other writes, stands between the step and its turn.
  [[nodiscard]] bool behind_merge(const PlannedStep& step) const {
    return blocks_[step.to.block].done.steps < blocks_[step.to.block].steps_behind_merge;
  }
  void finish(const PlannedStep& step);

  void persist(Archive& archive);

 private:
  struct History {
    std::uint32_t steps = 0;
    std::uint32_t erases = 0;
    std::uint32_t copies_out = 0;
    std::uint32_t top = 0;  ///< The page above the highest one programmed.

    void record(const PlannedStep& step);
  };
  struct EraseBlock {
    History planned;
    History done;
    std::uint32_t readers = 0;
    std::uint32_t steps_behind_merge = 0;
  };
  /// A unit with copies under way, whose serials run from `first` to `last`.
  struct Moving {
    FlashPage at;
    std::uint64_t first;
    std::uint64_t last;

    bool operator==(const Moving&) const = default;
  };

  void add(PlannedStep step);

  std::deque<EraseBlock> blocks_;
  AddressTable<Moving> moving_;
  FlashPlan plan_;
  bool plan_merges_ = false;
  std::uint64_t serial_ = 0;
};

}  // namespace ssdtlm
