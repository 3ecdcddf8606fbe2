// The bad-block manager alone, over a flash that is a few vectors.

#include "firmware/superblocks/block_replacer.hpp"

#include <algorithm>
#include <map>

#include <gtest/gtest.h>

#include "hw/base/nand_limits.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm::test {
namespace {

struct PowerGone {};

/// Two planes of 16 blocks of 6 pages. An operation acts at once and returns later, and a thread
/// that must wait runs whatever else is due.
class FailingFlash final : public Hal {
 public:
  explicit FailingFlash(const std::map<std::string, std::string>& given)
      : settings(small_flash(given)) {
    for (const PlaneId plane : {PlaneId{0}, PlaneId{1}}) {
      for (const std::uint32_t bad : factory_bad_blocks(settings, geometry, plane))
        cells({plane, bad}) = {.pages = {{.spare = {.kind = SlotKind::bad_block_mark}}}};
    }
  }

  /// False if the power has failed meanwhile.
  bool run(std::function<void(Task&)> job) {
    start({}, std::move(job));
    try {
      while (!due_.empty()) step();
    } catch (const PowerGone&) {
      due_.clear();
      return false;
    }
    return true;
  }

  void submit(FlashOp& op) override {
    op.die_failed = dead;
    op.failed = dead && op.command != FlashCommand::read;
    if (op.command == FlashCommand::read) {
      read(op);
    } else if (!dead) {
      change(op);
    }
    due_.emplace_back([&op] { OpSender::of(op).returned(op); });
  }
  void start(Duty /*duty*/, std::function<void(Task&)> job) override {
    due_.emplace_back([this, job = std::move(job)] {
      NestedTask task(*this);
      job(task);
    });
  }
  void forget_page(PageAddress page) override { cells(page).pages.at(page.page) = noise_; }
  FlashOp& acquire_op() override { return ops_.emplace_back(); }
  void release_op(FlashOp& /*op*/) override {}
  void set_alarm(Time /*at*/, std::function<void()> /*ring*/) override {}
  void cancel_alarm() override {}
  void move_data(HostCommand& /*command*/, std::uint32_t /*sectors*/) override {}
  void complete(HostCommand& /*command*/) override {}

  Settings settings;
  Geometry geometry{settings};
  Statistics statistics;
  Signals signals;
  RandomStreams streams{settings};
  Environment environment{settings, geometry, statistics, signals, streams};
  /// Asked at each program and erase that may still fail, or be cut off.
  std::function<bool(const FlashOp&)> fails = [](const FlashOp&) { return false; };
  std::function<bool()> cuts = [] { return false; };
  bool dead = false;
  std::array<std::uint32_t, 2> gone_bad{};

 private:
  struct Cells {
    std::vector<Slot> pages;
    bool slc = false;
    bool bad = false;
  };
  struct NestedTask final : Task {
    explicit NestedTask(FailingFlash& owner) : flash(owner) { serve(no_request, own_breakdown); }
    void wake(Time /*at*/) override {}
    void sleep(const char* /*reason*/) override { flash.step(); }
    void sleep_in(const Account& /*stage*/, const char* reason) override { sleep(reason); }
    void begin_hold() override {}
    void catch_up() override {}
    [[nodiscard]] Time now() const override { return {}; }
    void pay() override {}

    FailingFlash& flash;
    LatencyBreakdown own_breakdown;
  };

  static Settings small_flash(std::map<std::string, std::string> given) {
    given.insert({{"defaults", "plain"},
                  {"geometry.channels", "2"},
                  {"geometry.chips_per_channel", "1"},
                  {"geometry.dies_per_chip", "1"},
                  {"geometry.planes_per_die", "1"},
                  {"geometry.blocks_per_plane", "16"},
                  {"geometry.pages_per_block", "6"},
                  {"geometry.page_size", "512B"},
                  {"nand.factory_bad_blocks", "0.125"},
                  {"nand.grown_bad_blocks", "0.5"},
                  {"nand.program_failure_rate", "0.1"}});
    Settings small;
    for (const auto& [key, value] : given) small.set(key, value);
    return small;
  }

  void step() {
    if (due_.empty()) throw Fault("stuck");
    const auto next = std::move(due_.front());
    due_.pop_front();
    next();
  }
  Cells& cells(PageAddress at) { return blocks_[{raw(at.plane), at.block}]; }

  void read(FlashOp& op) {
    const Cells& block = cells(op.address);
    op.failed = !block.pages.empty() && block.slc != op.slc;
    if (op.failed && op.sectors != 0) throw Fault("a read in the wrong mode");
    op.slots = {op.address.page < block.pages.size() ? block.pages[op.address.page] : Slot{}};
    if (dead || op.failed) op.slots = {noise_};
  }

  void change(FlashOp& op) {
    Cells& block = cells(op.address);
    const bool erase = op.command == FlashCommand::erase;
    if (!block.pages.empty() && block.pages[0].spare.kind == SlotKind::bad_block_mark)
      throw Fault("a marked block");
    if (!erase &&
        (op.address.page != block.pages.size() || (op.address.page != 0 && op.slc != block.slc))) {
      throw Fault("a program out of order, or in the wrong mode");
    }
    const std::uint32_t unit = op.slc || erase ? 1 : pages_per_program(settings, geometry);
    const bool begins = op.address.page % unit == 0;
    std::uint32_t& failures = gone_bad[raw(op.address.plane)];
    if (begins && !block.bad && failures < most_grown_bad_blocks_per_plane(settings, geometry) &&
        fails(op)) {
      block.bad = true;
      ++failures;
    }
    op.failed = block.bad;
    if (!erase) block.slc = op.slc;
    if (begins && cuts()) {
      if (erase && !block.bad) block = {};
      if (!erase || !block.bad) block.pages.resize(erase ? 6 : op.address.page + unit, noise_);
      throw PowerGone{};
    }
    if (!erase) block.pages.push_back(op.failed ? noise_ : op.slots.at(0));
    if (erase && !block.bad) block = {};
  }

  const Slot noise_{Data::lost(), {.kind = SlotKind::padding}};
  std::map<std::pair<std::uint32_t, std::uint32_t>, Cells> blocks_;
  std::deque<std::function<void()>> due_;
  std::deque<FlashOp> ops_;
};

/// Uses the replacer as a flash that never fails, and knows what that must hold.
class ReplacerUser {
 public:
  explicit ReplacerUser(FailingFlash& flash) : flash_(flash) { boot(); }

  void boot() {
    replacer.emplace(flash_.environment, flash_);
    ASSERT_TRUE(flash_.run([this](Task& task) { replacer->boot(task); }));
  }

  bool erase(PageAddress block, bool then_slc = false) {
    Written& written = written_[{raw(block.plane), block.block}] = {.slc = then_slc};
    return flash_.run([&](Task& task) {
      FlashBatch batch(*replacer, task);
      batch.add(FlashCommand::erase, Cause::gc, block);
      batch.run();
      EXPECT_TRUE(!batch[0].failed && batch[0].address == block);
      written.open = true;
    });
  }

  /// Those pages are submitted together. A block that has no room for them is erased instead.
  bool program(PageAddress block, std::uint32_t pages, bool slc = false) {
    Written& written = written_[{raw(block.plane), block.block}];
    const auto first = static_cast<std::uint32_t>(written.stamps.size());
    if (!written.open || first + pages > 6) return erase(block, slc);
    written.open = false;
    return flash_.run([&](Task& task) {
      FlashBatch batch(*replacer, task);
      for (block.page = first; block.page < first + pages; ++block.page) {
        FlashOp& op = batch.add(FlashCommand::program, Cause::host, block);
        op.slc = written.slc;
        op.slots = {{Data::stamped(++last_stamp_), {.kind = SlotKind::data}}};
      }
      batch.run();
      for (std::uint32_t index = 0; index < pages; ++index) {
        const FlashOp& op = batch[index];
        EXPECT_TRUE(!op.failed && op.cause == Cause::host &&
                    op.address == PageAddress(block.plane, block.block, first + index));
        written.stamps.push_back(op.slots[0].data.run_start());
      }
      written.open = true;
    });
  }

  std::uint64_t read(PageAddress page, bool slc = false) {
    std::uint64_t stamp = 0;
    flash_.run([&](Task& task) {
      FlashBatch batch(*replacer, task);
      FlashOp& op = batch.add(FlashCommand::read, Cause::host, page);
      op.sectors = 1;
      op.slc = slc;
      batch.run();
      stamp = op.slots[0].data.run_start();
    });
    return stamp;
  }

  bool finds_all_data() {
    for (const auto& [block, written] : written_) {
      PageAddress page{PlaneId{block.first}, block.second};
      for (const std::uint64_t stamp : written.stamps) {
        if (read(page, written.slc) != stamp) return false;
        ++page.page;
      }
      if (written.open && page.page < 6 && read(page, written.slc) != 0) return false;
    }
    return true;
  }

  std::optional<BlockReplacer> replacer;

 private:
  struct Written {
    std::vector<std::uint64_t> stamps;
    bool slc = false;
    bool open = false;  ///< Erased, and no cut has struck it since.
  };

  FailingFlash& flash_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Written> written_;
  std::uint64_t last_stamp_ = 0;
};

TEST(BlockReplacer, ShowsTheGoodBlocksLessTheStandInsAndTheTable) {
  const FailingFlash failing({});
  EXPECT_EQ(BlockReplacer::blocks_per_plane(failing.settings, failing.geometry), 16 - 2 - 8 - 1);
  const FailingFlash marked({{"nand.program_failure_rate", "0"}, {"seed", "2"}});
  EXPECT_EQ(BlockReplacer::blocks_per_plane(marked.settings, marked.geometry), 16 - 2);
  EXPECT_TRUE(BlockReplacer::needed(marked.settings, marked.geometry));
  const FailingFlash sound({{"nand.program_failure_rate", "0"}, {"nand.factory_bad_blocks", "0"}});
  EXPECT_FALSE(BlockReplacer::needed(sound.settings, sound.geometry));
  const FailingFlash hopeless({{"nand.factory_bad_blocks", "0.45"}, {"seed", "2"}});
  EXPECT_THROW(BlockReplacer::blocks_per_plane(hopeless.settings, hopeless.geometry), InputError);
}

TEST(BlockReplacer, AFailedProgramCostsACopyATableAndTheRepeats) {
  FailingFlash flash({});
  ReplacerUser user(flash);
  std::uint32_t programs = 0;
  flash.fails = [&](const FlashOp& op) {
    if (op.command == FlashCommand::program && op.cause == Cause::bad_block) ++programs;
    return op.cause == Cause::host && op.address.page == 3;
  };
  user.erase({});
  user.program({}, 2);
  user.program({}, 4);
  EXPECT_EQ(programs, 3 + 1 + 3);
  EXPECT_EQ(flash.statistics.count("bad_blocks.programs_repeated"), 3);
  EXPECT_EQ(flash.statistics.count("bad_blocks.retired"), 1);
  user.boot();
  EXPECT_TRUE(user.finds_all_data());
  user.replacer->forget_page({.page = 5});
  EXPECT_FALSE(user.finds_all_data());
}

TEST(BlockReplacer, TheFailureOfADiePassesUp) {
  FailingFlash flash({});
  ReplacerUser user(flash);
  flash.fails = [&](const FlashOp& op) {
    flash.dead = op.cause == Cause::bad_block;  // In the middle of the replacement.
    return !flash.dead;
  };
  EXPECT_TRUE(flash.run([&](Task& task) {
    FlashBatch batch(*user.replacer, task);
    batch.add(FlashCommand::erase, Cause::gc, {.block = 4});
    batch.run();
    EXPECT_TRUE(batch[0].die_failed && batch[0].failed && batch[0].address.block == 4);
  }));
  EXPECT_EQ(flash.statistics.count("bad_blocks.retired"), 0);
}

TEST(BlockReplacer, LosesNothingToFailuresAndCutsAtAnyMoment) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    FailingFlash flash(
        {{"seed", std::to_string(seed)}, {"flash.one_shot", seed % 2 ? "on" : "off"}});
    ReplacerUser user(flash);
    Random random(seed, "use");
    const bool with_cuts = seed > 10;
    flash.fails = [&](const FlashOp& /*op*/) { return random.chance(0.12); };
    flash.cuts = [&] { return with_cuts && random.chance(0.08); };
    for (int step = 0; step < 150; ++step) {
      const PageAddress block{PlaneId{static_cast<std::uint32_t>(random.below(2))},
                              static_cast<std::uint32_t>(random.below(5))};
      if (user.program(block, random.chance(0.7) ? 3 : 6, random.chance(0.3))) continue;
      user.boot();
      ASSERT_TRUE(user.finds_all_data()) << seed;
    }
    user.boot();
    ASSERT_TRUE(user.finds_all_data()) << seed;
    const std::uint32_t failures = flash.gone_bad[0] + flash.gone_bad[1];
    EXPECT_GT(failures, 8) << seed;
    EXPECT_TRUE(with_cuts || flash.statistics.count("bad_blocks.retired") == failures) << seed;
  }
}

}  // namespace
}  // namespace ssdtlm::test
