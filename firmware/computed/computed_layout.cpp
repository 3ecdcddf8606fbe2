#include "firmware/computed/computed_layout.hpp"

#include <bit>
#include <utility>

namespace ssdtlm {

void ComputedLayout::assign(Dealing dealing, std::vector<std::vector<Block>> blocks, bool scattered,
                            std::uint64_t key) {
  dealing_ = std::move(dealing);
  for (std::vector<Block>& of_plane : blocks) planes_.push_back({std::move(of_plane)});
  scattered_ = scattered;
  key_ = key;
  index_blocks();
}

void ComputedLayout::index_blocks() {
  for (std::uint32_t number = 0; number < planes_.size(); ++number) {
    Plane& plane = planes_[number];
    plane.index_shift = std::bit_width(dealing_.items_of(number) / (2 * plane.blocks.size() + 1));
    std::uint32_t rank = 0;
    for (std::uint32_t block = 0; block < plane.blocks.size(); ++block) {
      plane.blocks[block].first_rank = rank;
      rank += plane.blocks[block].valid;
      while (plane.index.size() << plane.index_shift < rank) plane.index.push_back(block);
    }
  }
}

SlotId ComputedLayout::slot_of(std::uint32_t item) const {
  if (item >= items()) return no_slot;
  const auto [number, rank] = dealing_.hand_of(item);
  const Plane& plane = planes_[number];
  PageAddress page{PlaneId{number}, plane.index[std::uint64_t{rank} >> plane.index_shift]};
  const auto holds_it = [rank = rank](const Block& each) {
    return rank - each.first_rank < each.valid;
  };
  while (!holds_it(plane.blocks[page.block])) ++page.block;
  const Block& block = plane.blocks[page.block];
  const std::uint32_t place = rank - block.first_rank;
  const std::uint32_t slot = (scattered_ ? scatter(page, block)(place) : place) * item_slots_;
  return geometry_.slot_id({page.plane, block.number, slot / by_page_slots_},
                           slot % by_page_slots_);
}

std::optional<std::uint32_t> ComputedLayout::item_at(SlotAddress at) const {
  const std::optional<std::uint32_t> rank = rank_at(at);
  if (!rank) return std::nullopt;
  return dealing_.item_of({raw(at.page.plane), *rank});
}

void ComputedLayout::persist(Archive& archive) {
  archive(dealing_, scattered_, key_);
  archive.require(dealing_.planes() == 0 || dealing_.planes() == geometry_.planes,
                  "data lies in other planes");
  planes_.resize(dealing_.planes());
  for (std::uint32_t number = 0; number < planes_.size(); ++number) {
    std::uint64_t items = 0;
    archive.list(planes_[number].blocks, [&](Block& block) {
      archive(block.pages, block.valid, block.number, block.filled_at);
      archive.require(block.pages <= geometry_.pages_per_block && block.valid <= places_in(block),
                      "a block has other pages");
      items += block.valid;
    });
    archive.require(items == dealing_.items_of(number), "a plane has other data");
  }
  if (archive.restoring()) index_blocks();
}

}  // namespace ssdtlm
