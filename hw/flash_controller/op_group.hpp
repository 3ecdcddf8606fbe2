#pragma once

#include <algorithm>
#include <vector>

#include "hw/flash_controller/plane_set.hpp"
#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// Operations that a die runs as one: a single one, or one on each of several planes.
struct OpGroup {
  [[nodiscard]] bool empty() const { return ops.empty(); }
  [[nodiscard]] FlashCommand command() const { return ops.front()->command; }

  /// The rule of a multi-plane command.
  [[nodiscard]] bool admits(const FlashOp& op) const {
    if (op.command != command() || op.command == FlashCommand::copy_back) return false;
    if (op.command != FlashCommand::erase &&
        (op.address.page != ops.front()->address.page || op.slc != ops.front()->slc))
      return false;
    if (!planes.contains(op)) return false;
    return std::ranges::none_of(
        ops, [&](const FlashOp* member) { return member->address.plane == op.address.plane; });
  }

  /// When all of it has reached the flash controller.
  [[nodiscard]] Time arrival() const {
    Time latest{};
    for (const FlashOp* op : ops) latest = std::max(latest, op->breakdown.clock());
    return latest;
  }

  std::vector<FlashOp*> ops;
  Time array_done{};
  PlaneSet planes;  ///< Those that can take part.
};

}  // namespace ssdtlm
