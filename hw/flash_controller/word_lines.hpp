#pragma once

#include <cstdint>
#include <vector>

#include "hw/flash_controller/op_group.hpp"

namespace ssdtlm {

/// Gathers the programs for one die into whole word lines. Only the first page of each enters the
/// die's queue, so no scheduler can part them.
class WordLines {
 public:
  WordLines(const Geometry& geometry, std::uint32_t pages) : geometry_(geometry), pages_(pages) {}

  [[nodiscard]] bool applies_to(const FlashOp& op) const {
    return pages_ > 1 && op.command == FlashCommand::program && !op.slc;
  }
  /// Returns the first page of the word line if that is now whole. Throws a Fault if a page before
  /// this one is missing.
  FlashOp* add(FlashOp& op);
  /// Puts the rest of its word line after each page of the group.
  void complete(OpGroup& group) {
    if (applies_to(*group.ops.front())) insert_upper_pages(group);
  }

  /// The earliest clock of the pages that it holds.
  [[nodiscard]] Time oldest_wait() const;

 private:
  void insert_upper_pages(OpGroup& group);

  const Geometry& geometry_;
  std::uint32_t pages_;
  std::vector<FlashOp*> partial_;
  std::vector<FlashOp*> whole_;  ///< Word line by word line.
};

}  // namespace ssdtlm
