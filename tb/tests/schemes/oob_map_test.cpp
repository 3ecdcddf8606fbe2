// `superblock` and `mnftl` know their page maps only from the spare areas.

#include <functional>

#include "firmware/core/ftl.hpp"
#include "firmware/hal/flash_batch.hpp"
#include "tb/tests/schemes/small_merges.hpp"

namespace ssdtlm::test {
namespace {

using OobDamage = std::function<void(std::vector<std::uint32_t>& words)>;

/// After preconditioning, rewrites erase block 0 behind a scheme's back: the same data in the same
/// pages, with other spare areas. A scheme with a map of its own would not notice.
class Tamperer final : public Ftl {
 public:
  Tamperer(FirmwareContext& context, const std::string& scheme, OobDamage damage)
      : context_(context),
        scheme_(Registry<FtlFactory>::find(scheme).make(context)),
        damage_(std::move(damage)) {}

  void read(Task& task, std::span<Piece> pieces) override { scheme_->read(task, pieces); }
  void write(Task& task, std::span<Piece> pieces) override { scheme_->write(task, pieces); }
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    scheme_->trim(task, first, units);
  }

  void go_cold(Task& task) override {
    scheme_->go_cold(task);
    FlashBatch reads(context_.hal, task);
    for (std::uint32_t page = 0; page < context_.geometry.pages_per_block; ++page) {
      FlashOp& op = reads.add(FlashCommand::read, Cause::gc, {.page = page});
      op.first_sector = 0;
      op.sectors = context_.geometry.sectors_per_page();
    }
    reads.run();
    FlashBatch writes(context_.hal, task);
    writes.add(FlashCommand::erase, Cause::gc, {});
    for (std::uint32_t page = 0; page < reads.size(); ++page) {
      Slot slot = reads[page].slots.front();
      std::vector<std::uint32_t> words(slot.data.oob().begin(), slot.data.oob().end());
      damage_(words);
      slot.data = slot.data.with_oob(words);
      writes.add(FlashCommand::program, Cause::gc, {.page = page}).slots.push_back(slot);
    }
    writes.run();
  }

 private:
  FirmwareContext& context_;
  std::unique_ptr<Ftl> scheme_;
  OobDamage damage_;
};

class MapInSpareAreas : public testing::TestWithParam<std::string> {
 protected:
  Result tampered(const OobDamage& damage, const std::vector<Io>& trace) {
    const std::string name = fmt::format("tampered-{}", ++runs_);
    Registry<FtlFactory>::add({name, "", [scheme = GetParam(), damage](FirmwareContext& context) {
                                 return std::make_unique<Tamperer>(context, scheme, damage);
                               }});
    return attempt(with_logs(name, 1), trace);
  }

  int runs_ = 0;
};

void expect_stopped_by(const Result& result, const std::string& message) {
  EXPECT_EQ(result.status, 3);
  EXPECT_TRUE(result.says(message)) << result.err;
}

TEST_P(MapInSpareAreas, AReadGoesWhereTheDieSays) {
  const std::vector<Io> read{{0, 'r', 0}};
  EXPECT_EQ(tampered([](auto& /*words*/) {}, read).status, 0);
  expect_stopped_by(tampered([](auto& words) { std::swap(words[0], words[1]); }, read),
                    "holds what preconditioning wrote to sector 8");
  expect_stopped_by(tampered([](auto& words) { words.clear(); }, read), "broken map");
  expect_stopped_by(tampered([](auto& words) { words[0] = 1'000'000; }, read), "broken map");
}

TEST_P(MapInSpareAreas, SoDoesCompaction) {
  // These make block 0 a victim, and none of them needs the entries of LPNs 2 and 3.
  const std::vector<Io> writes = page_writes("0.0 0.0 0.0 0.0 0.0 4.0");
  EXPECT_EQ(tampered([](auto& /*words*/) {}, writes).status, 0);
  expect_stopped_by(tampered([](auto& words) { std::swap(words[2], words[3]); }, writes),
                    "does not hold logical page");
  expect_stopped_by(tampered([](auto& words) { words[2] = 0; }, writes),
                    "does not agree with the valid pages");
}

TEST_P(MapInSpareAreas, ATrimOutlivesTheCacheAndThePageThatItHasFreed) {
  // LPN 3 carried the piece. The writes push that out of the cache, and reclaim its blocks.
  std::vector<Io> trace = page_writes("0.2 0.3 " + repeated("4.0 1.0 0.0 5.0", 8) + " 0.0+4");
  trace[0].op = trace[1].op = 't';
  trace.back().op = 'r';
  const Result result =
      simulate(with_logs(GetParam(), 1) + "log.cached_pieces=1 log.piece_entries=2", trace);
  EXPECT_EQ(result["requests.unmapped_reads"], 1);
  EXPECT_EQ(result["check.sectors_checked"], 32);
  EXPECT_GT(result["flash.programs.map"], 2);  // The second trim's page has moved.
}

TEST_P(MapInSpareAreas, ATrimProgramsAPageUnlessAPointerInRamCoversJustIt) {
  const auto programs = [](std::uint64_t first, std::uint64_t pages) {
    const std::vector<Io> twice(2, {0, 't', first * 4096, pages * 4096});
    return simulate(with_logs(GetParam(), 1) + "log.piece_entries=2",
                    twice)["flash.programs.total"];
  };
  EXPECT_EQ(programs(1, 1), 1);
  EXPECT_EQ(programs(1, 2), 2);
  EXPECT_EQ(programs(2, 2), GetParam() == "mnftl" ? 0 : 1);
  EXPECT_EQ(programs(4, 8), 0);
}

TEST_P(MapInSpareAreas, CompactionReadsThePiecesThatRamLacks) {
  // Each write misses once: its piece is with the directory. The second compacts the first's group,
  // of which RAM has then forgotten all: two pieces for each logical block.
  const Result result = simulate(
      with_logs(GetParam(), 1) + "log.cached_pieces=1 log.piece_entries=2", page_writes("0.3 4.3"));
  EXPECT_EQ(result["flash.reads.map"], 2 + 2 * (GetParam() == "mnftl" ? 1 : 4));
  EXPECT_GT(result["merges.partial.count"], 0);
}

TEST_P(MapInSpareAreas, ThreadsThatMissTheSamePieceShareItsRead) {
  const Result result = simulate(with_logs(GetParam(), 1) + "trace.queue_depth=3",
                                 {{0, 'r', 0}, {0, 'r', 4096}, {0, 'r', 8192}});
  EXPECT_EQ(result["map.hit_ratio"], 0);
  EXPECT_EQ(result["flash.reads.map"], 1);
}

TEST_P(MapInSpareAreas, RamHoldsOnlyPointersBlockListsAndTheCache) {
  const bool superblock = GetParam() == "superblock";
  const int lists_and_valid_bits = 9 * 4 + 5;
  const int roots = 8 * (superblock ? 1 : 2);
  const int cache = 3 * (superblock ? 2 + 2 : 2);
  EXPECT_EQ(simulate(with_logs(GetParam(), 1) + "log.cached_pieces=3 log.piece_entries=2",
                     page_writes("0.0"))["map.ram_bytes"],
            lists_and_valid_bits + 4 * (roots + cache));
}

TEST_P(MapInSpareAreas, SurvivesADeepQueueWithTrimsAndFailingFlash) {
  const Result result = simulate(
      "tiny geometry.channels=4 geometry.blocks_per_plane=24 geometry.pages_per_block=10 "
      "ftl.spare_factor=0.35 precondition.mode=steady log.cached_pieces=2 log.piece_entries=4 "
      "workload.pattern=randrw workload.request_size=14KiB workload.alignment=2KiB "
      "workload.trim_fraction=0.2 workload.queue_depth=32 workload.requests=8000 "
      "nand.program_failure_rate=0.0003 nand.grown_bad_blocks=0.1 nand.bit_error_rate=0.012 "
      "ftl.scheme=" +
      GetParam());
  EXPECT_GT(result["flash.programs.map"], 0);
  EXPECT_GT(result["merges.partial.count"], 0);
}

INSTANTIATE_TEST_SUITE_P(Schemes, MapInSpareAreas, testing::Values("superblock", "mnftl"),
                         [](const auto& scheme) { return scheme.param; });

}  // namespace
}  // namespace ssdtlm::test
