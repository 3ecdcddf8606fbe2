// The parts of a demand-paged map that stand alone, against the papers' tables and figures.

#include <algorithm>

#include "firmware/page_mapped/demand_map/caches/bitmap_form.hpp"
#include "firmware/page_mapped/demand_map/caches/yardstick_stack.hpp"
#include "firmware/page_mapped/demand_map/replacement_policy.hpp"
#include "firmware/page_mapped/demand_map/translation_image.hpp"
#include "firmware/space/slot_numbers.hpp"
#include "tb/observe/results/bandwidth_model.hpp"
#include "tb/tests/demand_map/bench.hpp"

namespace ssdtlm::test {
namespace {

using Keys = std::vector<std::uint32_t>;

/// A cache of dirty entries, four to a translation page, as in Parallel-DFTL's tables.
class TableCache {
 public:
  TableCache(const std::string& policy, const Keys& most_recent_first,
             const std::string& words = "")
      : policy_(Registry<ReplacementFactory>::find(policy).make(
            settings_from("ftl.lru_window=4 " + words), table_, 8)) {
    std::for_each(most_recent_first.rbegin(), most_recent_first.rend(),
                  [this](std::uint32_t key) { use(key); });
  }

  void use(std::uint32_t key) {
    if (MapEntry* entry = table_.find(MapKey{key})) {
      policy_->touch(*entry);
      table_.touch(*entry);
    } else {
      policy_->add(table_.insert({MapKey{key}}));
    }
  }

  void clean(const Keys& keys) {
    for (const std::uint32_t key : keys) table_.set_dirty(*table_.find(MapKey{key}), false);
  }

  Keys evict(std::size_t count, bool only_clean = false) {
    Keys victims;
    policy_->begin_batch();
    while (victims.size() < count) {
      MapEntry& victim =
          only_clean ? policy_->clean_victim(table_.clean().front()) : policy_->victim();
      victims.push_back(raw(victim.mapping.key));
      policy_->remove(victim);
      table_.erase(victim);
    }
    return victims;
  }

 private:
  EntryTable table_{{32, 4}};
  std::unique_ptr<ReplacementPolicy> policy_;
};

TEST(MapReplacement, Table1) {
  const auto victims = [](const Keys& cache) { return TableCache("parallel-lru", cache).evict(4); };
  EXPECT_EQ(victims({15, 17, 9, 0, 16, 12, 8, 4}), (Keys{4, 8, 9, 12}));
  EXPECT_EQ(victims({2, 1, 4, 3, 15, 17, 0, 16}), (Keys{16, 17, 0, 3}));
  EXPECT_EQ(victims({12, 10, 1, 9, 4, 8, 2, 15}), (Keys{15, 12, 2, 1}));
  EXPECT_EQ(victims({13, 11, 8, 10, 16, 12, 9, 4}), (Keys{4, 9, 10, 8}));
  EXPECT_EQ(TableCache("lru", {15, 17, 9, 0, 16, 12, 8, 4}).evict(4), (Keys{4, 8, 12, 16}));
}

TEST(MapReplacement, Table2) {
  for (const bool limited : {false, true}) {
    TableCache cache(limited ? "limited-parallel-lru" : "parallel-lru",
                     {14, 13, 12, 4, 3, 2, 1, 0});
    EXPECT_EQ(cache.evict(4), (Keys{0, 1, 2, 3}));
    for (const std::uint32_t key : {5, 6, 7, 8}) cache.use(key);
    EXPECT_EQ(cache.evict(4), limited ? (Keys{4, 12, 13, 14}) : (Keys{4, 5, 6, 7}));
    for (const std::uint32_t key : {4, 5, 6, 7}) cache.use(key);
    EXPECT_EQ(cache.evict(limited ? 1 : 4), limited ? Keys{8} : (Keys{12, 13, 14, 8}));
  }
}

TEST(MapReplacement, Algorithm5GroupsCleanEntriesToo) {
  const auto victims = [](const std::string& policy, const std::string& words, bool only_clean) {
    TableCache cache(policy, {3, 24, 20, 16, 2, 1, 12, 0}, words);
    cache.clean({0, 12, 2, 16, 20, 24, 3});
    return cache.evict(4, only_clean);
  };
  EXPECT_EQ(victims("parallel-lru", "", false), (Keys{0, 1, 2, 3}));
  EXPECT_EQ(victims("parallel-lru", "", true), (Keys{0, 2, 3, 12}));
  EXPECT_EQ(victims("limited-parallel-lru", "", false), (Keys{0, 1, 2, 12}));
  EXPECT_EQ(victims("limited-parallel-lru", "", true), (Keys{0, 2, 12, 16}));
  EXPECT_EQ(victims("parallel-lru", "ftl.group_clean=false", false), (Keys{0, 12, 1, 2}));
  EXPECT_EQ(victims("lru", "", true), (Keys{0, 12, 2, 16}));
}

TEST(MapReplacement, SegmentedLruProtectsHalfOfTheCacheFromAScan) {
  TableCache cache("segmented-lru", {4, 3, 2, 1, 0});
  for (const std::uint32_t key : {0, 1, 2, 3, 4, 20, 21, 22}) cache.use(key);
  EXPECT_EQ(cache.evict(8), (Keys{0, 20, 21, 22, 1, 2, 3, 4}));
}

TEST(BandwidthModel, GivesTheValuesOfThePapersEquations) {
  BandwidthModel model{.hit_ratio = 0.9, .write_ratio = 0.2};
  EXPECT_NEAR(model.parallel_dftl() / model.page(), 0.953, 0.0005);
  EXPECT_NEAR(model.dftl() / model.page(), 0.720, 0.0005);
  model.hit_ratio = 0.8;
  EXPECT_NEAR(model.parallel_dftl() / model.page(), 0.911, 0.0005);
  EXPECT_NEAR(model.dftl() / model.page(), 0.564, 0.0005);
  model = {.hit_ratio = 0.7, .write_ratio = 0.5, .parallelism = 32};
  EXPECT_NEAR(model.parallel_dftl(), 597.5, 0.05);
  EXPECT_NEAR(model.dftl(), 93.2, 0.05);
}

std::vector<SlotId> run_of_slots(std::uint32_t first, std::uint32_t count = 512) {
  std::vector<SlotId> slots;
  while (slots.size() < count) slots.push_back(SlotId{first++});
  return slots;
}

std::string first_eight(const BitmapForm& form, bool (BitmapForm::*bit)(std::uint32_t) const) {
  std::string bits;
  for (std::uint32_t index = 0; index < 8; ++index) bits += (form.*bit)(index) ? '1' : '0';
  return bits;
}

TEST(BitmapForm, Figure3) {
  for (const unsigned bits : {1U, 2U}) {
    BitmapForm form;
    std::vector<SlotId> slots = run_of_slots(100);
    std::ranges::copy(run_of_slots(7, 4), slots.begin());
    form.encode(slots, bits);
    EXPECT_EQ(first_eight(form, &BitmapForm::is_head), "10001000");

    for (std::uint32_t index = 0; index < 512; ++index) form.set(index, SlotId{1000 + index});
    EXPECT_EQ(first_eight(form, &BitmapForm::is_head), "10000000");
    EXPECT_EQ(form.bytes(), bits == 1 ? 70 : 134);

    form.set(3, SlotId{5000});
    form.set(4, SlotId{5001});
    EXPECT_EQ(form.heads(), bits == 1 ? 3 : 2);
    EXPECT_EQ(first_eight(form, &BitmapForm::is_head), bits == 1 ? "10010100" : "10010000");
    EXPECT_EQ(first_eight(form, &BitmapForm::is_short), bits == 1 ? "00000000" : "00011000");
    EXPECT_EQ(form.get(4), SlotId{5001});
    EXPECT_EQ(form.get(5), SlotId{1005});
  }
}

// Each split saves a head of 4 bytes, and the second bitmap takes 64.
TEST(BitmapForm, TheSecondBitPaysFromTheSeventeenthSplit) {
  std::array<BitmapForm, 3> forms;
  for (const unsigned bits : {BitmapForm::either, 1U, 2U})
    forms[bits].encode(run_of_slots(0), bits);
  for (std::uint32_t splits = 1; splits <= 40; ++splits) {
    for (BitmapForm& form : forms) form.set(splits * 10, SlotId{9000 + splits});
    ASSERT_EQ(forms[1].bytes(), 70 + 8 * splits);
    ASSERT_EQ(forms[2].bytes(), 134 + 4 * splits);
    ASSERT_EQ(forms[BitmapForm::either].bytes(), forms[splits > 16 ? 2 : 1].bytes());
  }
}

TEST(BitmapForm, LosesNothingUnderWritesOrConversion) {
  Random random(1, "bitmap");
  for (const unsigned bits : {1U, 2U, BitmapForm::either}) {
    std::vector<SlotId> slots(256, no_slot);
    std::vector<SlotId> decoded(slots.size());
    BitmapForm form;
    form.encode(slots, bits);
    for (int round = 0; round < 600; ++round) {
      // Few offsets, so that runs often meet again.
      const auto offset = static_cast<std::uint32_t>(random.below(5));
      auto index = static_cast<std::uint32_t>(random.below(256));
      for (auto left = 1 + random.below(round % 9 == 0 ? 99 : 3); left-- > 0 && index < 256;
           ++index)
        form.set(index, slots[index] = offset == 0 ? no_slot : SlotId{offset * 1000 + index});
      for (index = 0; index < 256; index += 5) ASSERT_EQ(form.get(index), slots[index]);
      form.decode(decoded);
      ASSERT_EQ(decoded, slots);

      BitmapForm fresh;
      fresh.encode(slots, bits);
      fresh.decode(decoded);
      ASSERT_EQ(decoded, slots);
      BitmapForm runs;
      runs.encode(slots, 1);
      ASSERT_TRUE(bits == 1 ? form.heads() == runs.heads() : fresh.heads() <= runs.heads());
      // The form of one bit is that with 32 bytes of bitmap.
      const bool one_bit = form.bytes() == 34 + 4 * form.heads();
      ASSERT_TRUE(one_bit ? form.bytes() == runs.bytes()
                          : bits == 2 || form.bytes() < runs.bytes());
    }
  }
}

TEST(YardstickStack, InsertsAThirdAndTwoThirdsDown) {
  struct Node {
    AgeLink link;
    std::uint8_t third = 0;
  };
  for (const Yardstick yardstick : {Yardstick::first, Yardstick::second}) {
    std::array<Node, 10> nodes;
    YardstickStack<Node> stack;
    for (Node& node : nodes) stack.insert(node, &node == &nodes[9] ? yardstick : Yardstick::top);
    Keys from_bottom;
    for (; stack.size() != 0; stack.remove(stack.bottom()))
      from_bottom.push_back(static_cast<std::uint32_t>(&stack.bottom() - nodes.data()));
    EXPECT_EQ(from_bottom, yardstick == Yardstick::first ? (Keys{0, 1, 2, 3, 4, 5, 9, 6, 7, 8})
                                                         : (Keys{0, 1, 2, 9, 3, 4, 5, 6, 7, 8}));
  }
}

TEST(SlotNumbers, StayDistinctWhenTheStripesRunOut) {
  // 2^28 slots to a stripe leave 15 numbers for 12 blocks of a plane.
  const Geometry geometry(settings_from(
      "geometry.channels=2 geometry.chips_per_channel=1 geometry.dies_per_chip=1 "
      "geometry.planes_per_die=1 geometry.blocks_per_plane=12 geometry.pages_per_block=65536 "
      "geometry.page_size=1MiB ftl.mapping_unit=512B"));
  SlotNumbers numbers(geometry);
  numbers.follow_stripes(3);
  std::map<std::uint64_t, std::pair<PageAddress, SlotId>> open;
  Random random(1, "stripes");
  for (int round = 0; round < 2000; ++round) {
    const auto block = static_cast<std::uint32_t>(random.below(24));
    const PageAddress at{PlaneId{block % 2}, block / 2, 7};
    if (open.erase(block) != 0) numbers.closed(at);
    if (random.chance(0.9)) {
      numbers.opened(at, static_cast<std::uint32_t>(random.below(3)));
      open[block] = {at, numbers.slot_id(at, 0)};
    }
    for (const auto& [key, known] : open) ASSERT_EQ(numbers.locate(known.second).page, known.first);
  }
}

TEST(TranslationImage, KeepsEntriesAcrossSectorsAndSlots) {
  const Geometry geometry(settings_from("geometry.page_size=4KiB ftl.mapping_unit=2KiB"));
  TranslationImage image(geometry);
  std::vector<SlotId> expected(1024, no_slot);
  std::vector<SlotId> found(1024);
  Random random(1, "image");
  for (std::uint32_t stride = 900; stride != 0; stride /= 2) {
    std::vector<Mapping> updates;
    for (auto index = static_cast<std::uint32_t>(random.below(99)); index < 1024; index += stride) {
      expected[index] = random.chance(0.2) ? no_slot : SlotId{index * stride};
      updates.insert(updates.begin(), {MapKey{3 * 1024 + index}, expected[index]});
    }
    image.apply(updates);
    image.get_all(found);
    ASSERT_EQ(found, expected);
  }
  image.set_all(run_of_slots(0, 1024));
  EXPECT_EQ(image.get(0), SlotId{0});
  EXPECT_EQ(image.get(777), SlotId{777});
}

}  // namespace
}  // namespace ssdtlm::test
