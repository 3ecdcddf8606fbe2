#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/computed/dealing.hpp"
#include "hw/base/geometry.hpp"

namespace ssdtlm {

/// Where the items of a space lie at the start, as a function that runs both ways. An item is a
/// mapping unit, or a translation page.
///
/// A plane's items are numbered through its blocks. Within a block they are scattered by a
/// permutation, among outdated versions, or lie in order before padding.
class ComputedLayout {
 public:
  struct Block {
    std::uint32_t pages = 0;   ///< Programmed. None if the space does not have it.
    std::uint32_t valid = 0;   ///< Items.
    std::uint32_t number = 0;  ///< What SlotNumbers call it.
    std::uint32_t first_rank = 0;
    std::uint64_t filled_at = 0;
  };

  /// Without any item.
  ComputedLayout(const Geometry& geometry, std::uint32_t item_slots)
      : geometry_(geometry), item_slots_(item_slots), by_item_slots_(item_slots) {}

  /// `blocks` are by plane and number. Each plane's valid items are those that it is dealt.
  void assign(Dealing dealing, std::vector<std::vector<Block>> blocks, bool scattered,
              std::uint64_t key);

  [[nodiscard]] std::uint32_t items() const { return dealing_.items(); }
  [[nodiscard]] std::uint32_t item_slots() const { return item_slots_; }
  [[nodiscard]] bool scattered() const { return scattered_; }
  /// Null unless it has that block.
  [[nodiscard]] const Block* find(PageAddress block) const {
    if (raw(block.plane) >= planes_.size()) return nullptr;
    const std::vector<Block>& blocks = planes_[raw(block.plane)].blocks;
    return block.block < blocks.size() && blocks[block.block].pages != 0 ? &blocks[block.block]
                                                                         : nullptr;
  }

  /// Its first slot; `no_slot` for a number beyond the items.
  [[nodiscard]] SlotId slot_of(std::uint32_t item) const;
  /// Both are for a block that it has.
  [[nodiscard]] bool valid(SlotAddress at) const { return rank_at(at).has_value(); }
  [[nodiscard]] std::optional<std::uint32_t> item_at(SlotAddress at) const;

  void persist(Archive& archive);

 private:
  struct Plane {
    std::vector<Block> blocks;
    /// For each stretch of ranks, the block of its first.
    std::vector<std::uint32_t> index;
    unsigned index_shift = 0;
  };

  void index_blocks();
  [[nodiscard]] std::uint32_t places_in(const Block& block) const {
    return block.pages * geometry_.slots_per_page / by_item_slots_;
  }
  [[nodiscard]] Permutation scatter(PageAddress address, const Block& block) const {
    return {places_in(block),
            derived_key(key_, std::uint64_t{raw(address.plane)} << 32U | address.block)};
  }
  [[nodiscard]] std::optional<std::uint32_t> rank_at(SlotAddress at) const {
    const Block& block = planes_[raw(at.page.plane)].blocks[at.page.block];
    if (at.page.page >= block.pages) return std::nullopt;
    std::uint32_t place = (at.page.page * geometry_.slots_per_page + at.slot) / by_item_slots_;
    if (scattered_) place = scatter(at.page, block).inverse(place);
    return place < block.valid ? std::optional(block.first_rank + place) : std::nullopt;
  }

  Geometry geometry_;
  std::uint32_t item_slots_;
  Divisor by_item_slots_;
  Divisor by_page_slots_{geometry_.slots_per_page};
  Dealing dealing_;
  std::vector<Plane> planes_;
  bool scattered_ = false;
  std::uint64_t key_ = 0;
};

}  // namespace ssdtlm
