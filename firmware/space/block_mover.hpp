#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "firmware/space/slot_io.hpp"

namespace ssdtlm {

/// A copy that garbage collection has made.
struct Move {
  Spare spare;
  SlotId from{};
  SlotId to{};
};

/// Copies the valid slots of a block to an open block in the same plane.
class BlockMover {
 public:
  BlockMover(FirmwareContext& context, const SlotIo& io);

  /// The copies are valid, as are the originals. The list lasts until the plane's next call.
  std::span<Move> copy_out(Task& task, PlanePool& pool, std::uint32_t block, Cause cause,
                           std::uint32_t kept_together);

  [[nodiscard]] std::span<const Move> last_moves(PlaneId plane) const {
    return planes_[raw(plane)].moves;
  }

  void persist(Archive& archive);

 private:
  struct PlaneState {
    std::vector<Move> moves;
    /// For each page, the copy-backs since its data last passed through ECC.
    std::vector<std::uint8_t> copy_backs;
  };

  std::uint8_t& copy_backs(PageAddress page);
  [[nodiscard]] bool may_copy_back(const PlanePool& pool, PageAddress page);
  void copy_over_bus(Task& task, PlanePool& pool, Cause cause, std::span<SlotRead> reads);
  void copy_page_over_bus(Task& task, PlanePool& pool, Cause cause, PageAddress page);
  [[nodiscard]] std::size_t room_for_copy_backs(const PlanePool& pool, std::size_t pages) const;
  void copy_back(Task& task, PlanePool& pool, Cause cause, std::span<PageAddress> pages);

  Hal& hal_;
  const Geometry& geometry_;
  SlotIo io_;
  std::uint32_t batch_pages_;
  std::uint32_t copy_back_limit_;  ///< Zero if copy-back is off.
  std::vector<PlaneState> planes_;
  Cost gc_slot_;
  std::uint64_t& pages_copied_back_;
};

}  // namespace ssdtlm
