#include "firmware/space/slot_numbers.hpp"

#include <algorithm>

namespace ssdtlm {

// Planes are collected one by one, so at worst each block is the last of a stripe.
std::uint64_t SlotNumbers::follow_stripes(std::uint32_t lanes) {
  const std::uint32_t blocks = geometry_.planes * geometry_.blocks_per_plane;
  const std::uint64_t stripe_slots = std::uint64_t{geometry_.planes} * geometry_.slots_per_block();
  stripes_ = static_cast<std::uint32_t>(
      std::min(std::uint64_t{blocks} + lanes, (raw(no_slot) - 1) / stripe_slots));
  tables_.emplace(Tables{AddressTable<std::uint32_t>(blocks),
                         AddressTable<std::uint32_t>(stripes_ * geometry_.planes)});
  lanes_.resize(lanes);
  return std::uint64_t{blocks} * 2 * sizeof(std::uint32_t);
}

std::uint32_t SlotNumbers::stripe_for(PlaneId plane, Lane& lane) {
  if (!lane.stripe || lane.joined[raw(plane)] || block_in({plane, *lane.stripe}) != no_block) {
    if (unused_.empty() && users_.size() < stripes_) {
      unused_.push(static_cast<std::uint32_t>(users_.size()));
      users_.push_back(0);
    }
    if (unused_.empty()) {
      // 32 bits have run out. There are as many stripes as a plane has blocks, so one has a gap.
      std::uint32_t stripe = 0;
      while (block_in({plane, stripe}) != no_block) ++stripe;
      return stripe;
    }
    if (lane.stripe) leave(*lane.stripe);
    lane.stripe = unused_.pop();
    ++users_[*lane.stripe];
    lane.joined.assign(geometry_.planes, false);
  }
  lane.joined[raw(plane)] = true;
  return *lane.stripe;
}

void SlotNumbers::leave(std::uint32_t stripe) {
  if (--users_[stripe] == 0) unused_.push(stripe);
}

void SlotNumbers::opened(PageAddress block, std::uint32_t lane) {
  if (!tables_) return;
  const std::uint32_t stripe = stripe_for(block.plane, lanes_[lane]);
  ++users_[stripe];
  tables_->stripe_of.at(key(block)) = stripe;
  tables_->block_of.at(key({block.plane, stripe})) = ~block.block;
}

void SlotNumbers::closed(PageAddress block) {
  if (!tables_) return;
  const std::uint32_t stripe = tables_->stripe_of.get(key(block));
  tables_->block_of.at(key({block.plane, stripe})) = 0;
  leave(stripe);
}

void SlotNumbers::restore(const std::vector<std::pair<PageAddress, std::uint32_t>>& numbered) {
  if (!tables_) return;
  for (const auto& [block, stripe] : numbered) {
    if (stripe >= users_.size()) users_.resize(stripe + 1);
    ++users_[stripe];
    tables_->stripe_of.at(key(block)) = stripe;
    tables_->block_of.at(key({block.plane, stripe})) = ~block.block;
  }
  for (std::uint32_t stripe = 0; stripe < users_.size(); ++stripe) {
    if (users_[stripe] == 0) unused_.push(stripe);
  }
}

void SlotNumbers::persist(Archive& archive) {
  if (!tables_) return;
  archive.table(tables_->stripe_of);
  archive.table(tables_->block_of);
  archive(users_, unused_);
  for (Lane& lane : lanes_) {
    std::uint32_t stripe_plus_one = lane.stripe ? *lane.stripe + 1 : 0;
    archive(stripe_plus_one, lane.joined);
    if (stripe_plus_one != 0) lane.stripe = stripe_plus_one - 1;
  }
}

}  // namespace ssdtlm
