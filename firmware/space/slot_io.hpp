#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "firmware/hal/flash_batch.hpp"
#include "firmware/space/plane_pool.hpp"
#include "firmware/space/refresher.hpp"

namespace ssdtlm {

/// Some sectors of a slot to read.
struct SlotRead {
  SlotId slot{};
  std::uint32_t first = 0;
  std::uint32_t sectors = 0;
  Slot contents;  ///< Comes back: the whole slot.
};

/// Reads and programs slots, a page to each flash operation.
class SlotIo {
 public:
  SlotIo(FirmwareContext& context, std::vector<PlanePool>& pools, const PoolCommons& commons);

  /// The same, with another price for a flash operation.
  [[nodiscard]] SlotIo priced_at(Cost flash_op) const {
    SlotIo other = *this;
    other.flash_op_ = flash_op;
    return other;
  }

  [[nodiscard]] const SlotNumbers& numbers() const { return numbers_; }
  /// Whether a program puts its block's erase count in the spare area.
  [[nodiscard]] bool marks_erases() const { return erase_count_.has_value(); }

  /// Their blocks are safe from erasure from the call on, so the caller must not block between
  /// looking the slots up and calling.
  void read(Task& task, Cause cause, std::span<SlotRead> reads);

  /// Keeps the block from being erased, until its pool's `end_read`.
  void begin_read(PageAddress page);

  /// Pays for setting up the programs of that many slots. It comes before their pages are
  /// allocated: pages must be submitted in the order of allocation, with no wait in between.
  void prepare_programs(Task& task, std::size_t slots) const;

  /// Adds a program of the first of `slots`, as many as a page takes, and removes them. What is
  /// left of the page is padding.
  void add_program(FlashBatch& batch, Cause cause, PageAddress address,
                   std::span<Slot>& slots) const;
  /// The second half of that, for a program that has been given its slots.
  void complete_program(FlashOp& op) const;

  /// Marks the slots of a batch that has run as valid. In their order it calls `placed(spare,
  /// slot)` for each, or `failed(contents)` if its program has failed.
  template <class Placed, class Failed>
  void commit(const FlashBatch& batch, Placed placed, Failed failed) {
    for (std::size_t index = 0; index < batch.size(); ++index) {
      FlashOp& op = batch[index];
      std::uint32_t used = geometry_.slots_per_page;
      while (used != 0 && op.slots[used - 1].spare.kind == SlotKind::padding) --used;
      const bool in_flash = enter(op, used);
      for (std::uint32_t slot = 0; slot < used; ++slot) {
        if (in_flash) {
          placed(op.slots[slot].spare, numbers_.slot_id(op.address, slot));
        } else {
          failed(op.slots[slot]);
        }
      }
    }
  }

  /// Tells the plane's pool how a program or copy-back of `slots` slots has ended. False if it has
  /// failed.
  bool enter(const FlashOp& op, std::uint32_t slots) {
    PlanePool& pool = pools_[raw(op.address.plane)];
    if (op.failed) {
      ++failed_programs_;
      pool.program_failed(op.address);
      return false;
    }
    pool.programmed(op.address, slots);
    if (refresher_ != nullptr) refresher_->was_programmed(op);
    return true;
  }

  /// False if the erase has failed.
  bool erase(Task& task, Cause cause, PageAddress block);

 private:
  [[nodiscard]] const BlockInfo& info(PageAddress page) const {
    return pools_[raw(page.plane)].blocks()[page.block];
  }
  std::size_t add_read(FlashBatch& batch, Cause cause, SlotAddress at, const SlotRead& read);

  Hal& hal_;
  const Geometry& geometry_;
  std::vector<PlanePool>& pools_;
  const SlotNumbers& numbers_;
  Refresher* refresher_;
  Cost flash_op_;
  const std::optional<SpareField>& erase_count_;
  std::uint64_t& failed_programs_;
};

}  // namespace ssdtlm
