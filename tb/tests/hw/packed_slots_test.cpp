#include "hw/nand/packed_slots.hpp"

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

#include "hw/base/random.hpp"

namespace ssdtlm::test {
namespace {

constexpr std::uint32_t slot_sectors = 8;

std::vector<std::byte> all_bytes(const Data& data) {
  std::vector<std::byte> bytes(std::size_t{slot_sectors} * sector_size);
  data.read_bytes(0, bytes);
  return bytes;
}

/// Up to three writes over zeros: of stamps, of zeros or of real bytes.
Slot any_slot(Random& random) {
  Slot slot;
  for (std::uint64_t writes = random.below(4); writes > 0; --writes) {
    const auto first = static_cast<std::uint32_t>(random.below(2) * random.below(slot_sectors));
    const auto count = static_cast<std::uint32_t>(1 + random.below(slot_sectors - first));
    const std::vector<std::byte> real(std::size_t{count} * sector_size, std::byte{0x5a});
    const std::uint64_t kind = random.below(8);
    const Data piece = kind == 0   ? Data::from_bytes(real)
                       : kind == 1 ? Data()
                                   : Data::stamped(1 + random.below(1ULL << 60U));
    slot.data = slot.data.overlaid(slot_sectors, first, count, piece);
  }
  if (random.below(8) == 0) slot.data = slot.data.with_oob(std::vector<std::uint32_t>{1, 2});
  slot.spare.kind = static_cast<SlotKind>(random.below(4));
  slot.spare.copy_backs = static_cast<std::uint8_t>(random.next());
  if (random.below(4) == 0) return slot;
  slot.spare.address = static_cast<std::uint32_t>(random.next());
  slot.spare.sequence = random.next();
  return slot;
}

TEST(PackedSlots, LoseNothing) {
  Random random(1, "slots");
  std::vector<Slot> slots(2000);
  for (Slot& slot : slots) slot = any_slot(random);
  std::vector<Slot> again;
  PackedSlots(slots, slot_sectors).append_to(again);
  ASSERT_EQ(again.size(), slots.size());
  const auto fields = [](const Spare& spare) {
    return std::tuple(spare.address, spare.kind, spare.copy_backs, spare.sequence);
  };
  for (std::size_t i = 0; i < slots.size(); ++i) {
    ASSERT_EQ(all_bytes(again[i].data), all_bytes(slots[i].data)) << i;
    ASSERT_TRUE(std::ranges::equal(again[i].data.oob(), slots[i].data.oob())) << i;
    ASSERT_EQ(fields(again[i].spare), fields(slots[i].spare)) << i;
  }
}

}  // namespace
}  // namespace ssdtlm::test
