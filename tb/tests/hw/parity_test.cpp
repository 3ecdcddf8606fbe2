#include "hw/protocol/parity.hpp"

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

#include "hw/base/random.hpp"
#include "hw/nand/packed_slots.hpp"

namespace ssdtlm::test {
namespace {

Data random_piece(Random& random, std::uint32_t sectors) {
  switch (random.below(8)) {
    case 0:
      return {};
    case 1:
      return Data::lost();
    case 2: {
      std::vector<std::byte> real(std::size_t{sectors} * sector_size);
      for (std::uint64_t left = random.below(real.size()); left > 0; --left)
        real[random.below(real.size())] = static_cast<std::byte>(random.next());
      return Data::from_bytes(real);
    }
    default:
      return Data::stamped(1 + random.below(1ULL << 62U));
  }
}

std::vector<Slot> random_stripe(Random& random, std::uint32_t sectors) {
  std::vector<Slot> members(1 + random.below(8));
  for (Slot& slot : members) {
    slot.data = random_piece(random, sectors);
    for (std::uint64_t writes = random.below(3); writes > 0; --writes) {
      const auto first = static_cast<std::uint32_t>(random.below(sectors));
      const auto count = static_cast<std::uint32_t>(1 + random.below(sectors - first));
      slot.data = slot.data.overlaid(sectors, first, count, random_piece(random, count));
    }
    std::vector<std::uint32_t> oob(random.below(2) * random.below(20));
    for (std::uint32_t& word : oob) word = static_cast<std::uint32_t>(random.below(3));
    slot.data = slot.data.with_oob(oob);
    slot.spare = {.address = static_cast<std::uint32_t>(random.next()),
                  .kind = static_cast<SlotKind>(random.below(5)),
                  .sequence = random.next()};
    if (random.below(8) == 0) slot = {.spare = {.kind = SlotKind::padding}};
  }
  return members;
}

bool same_slot(const Slot& one, const Slot& other, std::uint32_t sectors) {
  for (std::uint32_t index = 0; index < sectors; ++index) {
    const Data left = one.data.slice(index, 1);
    const Data right = other.data.slice(index, 1);
    if (left.has_lost_sectors() && right.has_lost_sectors()) continue;
    std::vector<std::byte> left_bytes(sector_size);
    std::vector<std::byte> right_bytes(sector_size);
    left.read_bytes(0, left_bytes);
    right.read_bytes(0, right_bytes);
    if (left_bytes != right_bytes || left.run_start() != right.run_start()) return false;
  }
  return std::ranges::equal(one.data.oob(), other.data.oob()) &&
         one.spare.address == other.spare.address && one.spare.kind == other.spare.kind &&
         one.spare.sequence == other.spare.sequence;
}

TEST(Parity, RebuildsAnyMemberOfAPackedStripe) {
  Random random(1, "stripes");
  for (int round = 0; round < 300; ++round) {
    const std::uint32_t sectors = 1U << random.below(5);
    std::vector<Slot> members = random_stripe(random, sectors);
    Parity parity(sectors);
    for (const Slot& slot : members) parity.add(slot);
    members.push_back(parity.parity_slot());
    ASSERT_FALSE(members.back().data.has_lost_sectors());
    std::vector<Slot> stored;
    PackedSlots(members, sectors).append_to(stored);
    for (std::size_t missing = 0; missing + 1 < members.size(); ++missing) {
      parity.clear();
      parity.add_parity(stored.back());
      for (std::size_t index = 0; index + 1 < members.size(); ++index) {
        if (index != missing) parity.add(stored[index]);
      }
      ASSERT_TRUE(same_slot(parity.remainder(), members[missing], sectors)) << round;
    }
  }
}

TEST(Parity, GivesLostDataUnlessOneMemberIsLeft) {
  Random random(2, "stripes");
  for (int round = 0; round < 300; ++round) {
    Parity parity(8);
    ASSERT_TRUE(parity.remainder().data.has_lost_sectors());
    std::vector<Slot> members = random_stripe(random, 8);
    members.resize(std::max<std::size_t>(2, members.size()));
    for (Slot& slot : members) {
      slot.spare.sequence = random.next();
      parity.add(slot);
    }
    const Slot left = parity.remainder();
    ASSERT_TRUE(left.data.has_lost_sectors() && left.spare.kind == SlotKind::padding) << round;
  }
}

TEST(Parity, ADamagedParityRebuildsNothing) {
  const Slot member{Data::stamped(77), {.address = 3, .kind = SlotKind::data}};
  Parity parity(8);
  parity.add(member);
  Slot damaged = parity.parity_slot();
  EXPECT_EQ(damaged.data.oob().size_bytes(), 32);
  damaged.data = damaged.data.overlaid(8, 2, 1, Data::lost());
  parity.clear();
  parity.add_parity(damaged);
  EXPECT_TRUE(parity.remainder().data.has_lost_sectors());
  EXPECT_TRUE(parity.parity_slot().data.has_lost_sectors());
}

TEST(Parity, MarksOfLostSectorsCancelInAnyForm) {
  const Slot member{Data::stamped(77), {.kind = SlotKind::data}};
  Parity parity(2);
  parity.add(member);
  parity.add({Data::lost(), {}});
  parity.add({Data::joined(std::vector{Data::lost(), Data::lost()}), {}});
  EXPECT_TRUE(same_slot(parity.remainder(), member, 2));
}

}  // namespace
}  // namespace ssdtlm::test
