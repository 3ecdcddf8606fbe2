// The simulator's indexes choose the blocks that a scan chooses, without the scan.

#include <algorithm>
#include <deque>
#include <random>

#include "firmware/core/tournament.hpp"
#include "firmware/log_block/log_ranking.hpp"
#include "firmware/space/plane_pool.hpp"
#include "tb/tests/demand_map/bench.hpp"

namespace ssdtlm::test {
namespace {

/// One plane of 512 blocks of 8 pages, each of 2 slots.
class VictimSearch : public testing::Test, Hal {
 protected:
  static constexpr std::uint32_t block_count = 512;
  static constexpr std::uint32_t block_pages = 8;

  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(draws_() % limit); }

  void start(Duty /*duty*/, std::function<void(Task&)> /*job*/) override {}
  void set_alarm(Time /*at*/, std::function<void()> /*ring*/) override {}
  void cancel_alarm() override {}
  FlashOp& acquire_op() override { throw std::logic_error("there is no flash"); }
  void release_op(FlashOp& /*op*/) override {}
  void submit(FlashOp& /*op*/) override {}
  void move_data(HostCommand& /*command*/, std::uint32_t /*sectors*/) override {}
  void complete(HostCommand& /*command*/) override {}

  std::mt19937 draws_{std::mt19937::default_seed};
  Settings settings_ = settings_from(
      "geometry.channels=1 geometry.chips_per_channel=1 geometry.dies_per_chip=1 "
      "geometry.planes_per_die=1 geometry.blocks_per_plane=512 geometry.pages_per_block=8 "
      "geometry.page_size=2KiB ftl.mapping_unit=1KiB wear.dynamic=true");
  Geometry geometry_{settings_};
  Statistics statistics_;
  Signals signals_;
  RandomStreams random_{settings_};
  FirmwareContext context_{{settings_, geometry_, statistics_, signals_, random_}, *this};
  PoolCommons commons_{context_, 0};
  FreeBlocks free_{context_, commons_, PlaneId{0}};

  /// The place of the victim, and the blocks examined.
  std::pair<std::size_t, std::uint64_t> scan_by_cost_benefit(
      const BlockTable& blocks, const std::vector<std::uint32_t>& candidates) const {
    std::vector<double> scores;
    for (const std::uint32_t block : candidates) {
      const std::uint64_t copies = (blocks[block].valid + 1) / 2;
      if (copies == 0) return {scores.size(), scores.size() + 1};
      const std::uint64_t age = context_.host_writes - blocks[block].filled_at + 1;
      scores.push_back(static_cast<double>(age * (block_pages - copies)) /
                       static_cast<double>(copies));
    }
    return {std::ranges::max_element(scores) - scores.begin(), scores.size()};
  }
};

TEST_F(VictimSearch, CostBenefitTakesTheVictimOfAScanWithoutLookingAtTheBlocks) {
  BlockTable blocks(block_count);
  const auto policy = Registry<VictimPolicyFactory>::find("cost-benefit").make(context_, blocks);
  std::vector<std::uint32_t> candidates;
  const auto fill = [&](std::uint32_t block) {
    context_.host_writes += below(2);  // Many blocks are of one age.
    blocks[block] = {.valid = 2 * block_pages, .filled_at = context_.host_writes};
    candidates.push_back(block);
    policy->add(block);
  };
  for (std::uint32_t block = 0; block < block_count; ++block) fill(block);
  for (std::uint32_t round = 0; round < 3000; ++round) {
    for (std::uint32_t left = below(round / 100 + 1); left != 0; --left) {
      const std::uint32_t block = below(round % 2 == 0 ? 4 : block_count);
      if (blocks[block].valid == 0) continue;
      --blocks[block].valid;
      policy->invalidated(block);
    }
    const auto [place, scanned] = scan_by_cost_benefit(blocks, candidates);
    BlockTable hidden = std::exchange(blocks, BlockTable(block_count));
    std::uint64_t examined = 0;
    const std::uint32_t victim = policy->choose(examined);
    blocks = std::move(hidden);
    ASSERT_EQ(victim, candidates[place]) << round;
    ASSERT_EQ(examined, scanned) << round;
    policy->remove(victim);
    candidates[place] = candidates.back();
    candidates.pop_back();
    fill(victim);
  }
}

TEST_F(VictimSearch, DynamicLevellingTakesTheFreeBlockOfAScan) {
  std::vector<std::uint32_t> used;
  while (used.size() < block_count) used.push_back(free_.take(false, false));
  std::deque<std::uint32_t> queue;
  const auto erases = [&](std::uint32_t block) { return free_.table()[block].erases; };
  for (int round = 0; round < 5000; ++round) {
    if (queue.size() < 20 + below(20)) {
      std::swap(used[below(used.size())], used.back());
      free_.put(queue.emplace_back(used.back()));
      used.pop_back();
      continue;
    }
    const bool cold = below(2) == 0;
    std::iter_swap(queue.begin(), cold ? std::ranges::max_element(queue, {}, erases)
                                       : std::ranges::min_element(queue, {}, erases));
    ASSERT_EQ(used.emplace_back(free_.take(cold, false)), queue.front()) << round;
    queue.pop_front();
  }
}

TEST_F(VictimSearch, StaticLevellingTakesTheBlockOfAScanWithoutLookingAtTheOthers) {
  const Region region = Region::for_data(commons_, 1);
  PlanePool pool(context_, commons_, region, free_, PlaneId{0},
                 Registry<VictimPolicyFactory>::find("greedy"));
  BlockTable& blocks = free_.table();
  for (std::uint32_t round = 0; round < 4000; ++round) {
    for (std::uint32_t page = 0; page < block_pages; ++page)
      pool.programmed(pool.allocate(Stream::host), 0);
    if (round < 400) continue;
    std::uint32_t most = 0;
    std::vector<std::uint32_t> candidates;
    for (std::uint32_t block = 0; block < blocks.size(); ++block) {
      if (!blocks[block].bad) most = std::max(most, blocks[block].erases);
      if (pool.is_candidate(blocks[block])) candidates.push_back(block);
    }
    const std::uint32_t least =
        std::ranges::min(candidates, {}, [&](std::uint32_t block) { return blocks[block].erases; });
    const std::uint32_t lag = most - blocks[least].erases;
    ASSERT_EQ(pool.lagging_block(lag), std::nullopt) << round;

    BlockTable hidden = std::exchange(blocks, BlockTable(blocks.size()));
    blocks[least] = hidden[least];
    if (lag != 0) {
      ASSERT_EQ(pool.lagging_block(lag - 1), least) << round;
    }
    blocks = std::move(hidden);

    const std::uint32_t victim = candidates[below(candidates.size())];
    pool.take_victim(victim);
    blocks[victim].erases == most&& round % 7 == 0 ? pool.retire(victim) : pool.erased(victim);
  }
}

TEST_F(VictimSearch, ARankingOfLogsRanksOnlyThoseThatChanged) {
  std::deque<MappedBlock> logs;
  int ranked = 0;
  LogRanking ranking(LogKind::shared, [&](const MappedBlock& log) {
    ++ranked;
    return rank_if(log.valid != 0, log.valid);
  });
  for (std::uint32_t id = 0; id < block_count; ++id) {
    logs.push_back({.id = id, .is_log = true, .opened = block_count - id, .valid = 50});
    ranking.update(logs.back());
  }
  for (int round = 0; round < 2000; ++round) {
    MappedBlock& changed = logs[below(block_count)];
    changed.valid = below(60);
    ranked = 0;
    ranking.update(changed);
    const auto first = std::ranges::min_element(logs, {}, [](const MappedBlock& log) {
      return std::tuple(log.valid == 0, log.valid, log.opened);
    });
    ASSERT_EQ(ranking.first(), &*first);
    ASSERT_EQ(ranked, 2);
  }
}

struct CountedKey {
  std::uint32_t value;
  int* comparisons;

  bool operator==(const CountedKey&) const = default;
  bool operator<(const CountedKey& other) const {
    ++*comparisons;
    return value < other.value;
  }
};

TEST_F(VictimSearch, ATournamentComparesOnceForEachLevel) {
  Tournament<CountedKey> tournament;
  EXPECT_EQ(tournament.winner(), std::nullopt);
  std::vector<std::uint32_t> values(block_count, 100);
  int comparisons = 0;
  for (std::uint32_t entry = 0; entry < block_count; ++entry)
    tournament.set(entry, CountedKey{values[entry], &comparisons});
  for (int round = 0; round < 2000; ++round) {
    const std::uint32_t entry = below(block_count);
    values[entry] = below(100);
    comparisons = 0;
    tournament.set(entry, CountedKey{values[entry], &comparisons});
    ASSERT_EQ(tournament.winner(), std::ranges::min_element(values) - values.begin());
    ASSERT_LE(comparisons, 9);
  }
}

}  // namespace
}  // namespace ssdtlm::test
