// Every shipped scheme passes `ssdtlm conformance`, and each of its checks catches a planted fault.

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include <gmock/gmock.h>

#include "tb/app/cli/command.hpp"
#include "tb/public/arbiter.hpp"
#include "tb/public/ftl.hpp"
#include "tb/public/gc.hpp"
#include "tb/public/scheduler.hpp"
#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

class Conformance : public testing::TestWithParam<std::string> {};

TEST_P(Conformance, PassesEveryCheck) {
  const Outcome outcome = Sandbox().ssdtlm({"conformance", "--ftl", GetParam()});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("passes 10 of the 10 checks"));
}

FOR_EVERY_SCHEME(Conformance);

using Mischief = std::function<void(FirmwareContext&, std::span<Piece>)>;

/// A sound scheme, to whose writes something happens.
class MischievousFtl final : public Ftl {
 public:
  MischievousFtl(FirmwareContext& context, Mischief mischief)
      : context_(context),
        sound_(compose_page_mapped(context, {})),
        mischief_(std::move(mischief)) {}

  void read(Task& task, std::span<Piece> pieces) override { sound_->read(task, pieces); }
  void write(Task& task, std::span<Piece> pieces) override {
    mischief_(context_, pieces);
    sound_->write(task, pieces);
  }
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    sound_->trim(task, first, units);
  }

 private:
  FirmwareContext& context_;
  std::unique_ptr<Ftl> sound_;
  Mischief mischief_;
};

Outcome check_planted(const std::string& check, const decltype(FtlFactory::make)& make,
                      const std::string& setting = "seed=1") {
  const Sandbox sandbox;
  return sandbox.in_child([&] {
    setenv("TMPDIR", sandbox.path("").c_str(), 1);  // A failed check leaves its trace.
    Registry<FtlFactory>::add({"planted", "", make});
    return run_command_line(
        {"conformance", "--ftl", "planted", "--check", check, "--set", setting});
  });
}

Outcome check_mischief(const std::string& check, const Mischief& mischief) {
  return check_planted(check, [&](FirmwareContext& context) {
    return std::make_unique<MischievousFtl>(context, mischief);
  });
}

void expect_nonconformance(const Outcome& outcome, const std::string& why) {
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("FAILED"), HasSubstr(why)));
}

/// No scheme can give RAM back, so the claim is made to wrap round.
void understate_ram(FirmwareContext& context, std::uint64_t bytes) {
  context.claim_ram(bytes - context.claimed_ram());
}

TEST(ConformanceSuite, FailsATableThatGrowsPastTheBudget) {
  const auto grow = [](FirmwareContext& context, auto) { context.claim_ram(4); };
  expect_nonconformance(check_mischief("ram-budget", grow), "exceeds its RAM budget");
  EXPECT_EQ(check_mischief("ram-budget", [](auto&, auto) {}).status, 0);
}

TEST(ConformanceSuite, FailsAMapThatIsNotDeclared) {
  const auto hide_map = [](FirmwareContext& context) {
    auto scheme = compose_page_mapped(context, {});
    understate_ram(context, 1024);
    return scheme;
  };
  expect_nonconformance(check_planted("hidden-map", hide_map), "finds 8192 of 8192");
}

TEST(ConformanceSuite, FailsACacheThatIsLargerThanDeclared) {
  const auto understate = [](FirmwareContext& context) {
    auto scheme = compose_page_mapped(context, {.store = "entry-cache"});
    understate_ram(context, 64);
    return scheme;
  };
  expect_nonconformance(check_planted("hidden-map", understate, "ftl.map_cache=1MiB"),
                        "exceeds its RAM budget");
}

TEST(ConformanceSuite, FailsABudgetThatIsTooSmall) {
  const Outcome outcome =
      Sandbox().ssdtlm({"conformance", "--ftl=page", "--set=ftl.ram=1KiB", "--check=stalls"});
  expect_nonconformance(outcome, "the scheme needs");
}

TEST(ConformanceSuite, FailsLostWrites) {
  const auto lose = [](FirmwareContext& context, std::span<Piece> pieces) {
    if (context.host_writes % 100 == 99) pieces.front().data = Data();
  };
  for (const char* check : {"one-die", "many-dies", "bad-blocks", "small-units"})
    expect_nonconformance(check_mischief(check, lose), "wrong data");
}

TEST(ConformanceSuite, FailsASchemeThatNamesNoLeastSpare) {
  const auto vague = [](FirmwareContext& context) {
    if (context.units == context.geometry.slots()) throw InputError("too full");
    return compose_page_mapped(context, {});
  };
  expect_nonconformance(check_planted("least-spare", vague), "not through require_spare");
}

TEST(ConformanceSuite, SurvivesACrashAndSaysHowToRepeatIt) {
  const Outcome outcome = check_mischief("stalls", [](auto&, auto) { std::raise(SIGKILL); });
  expect_nonconformance(outcome, "the simulator crashed");
  EXPECT_THAT(outcome.out, HasSubstr(" run -c tiny --set precondition.mode=full "
                                     "--set ftl.scheme=planted"));
}

struct ArbiterOfDieNumbers final : Arbiter {
  std::size_t choose(std::span<const Tenure* const> waiting) override { return waiting[0]->die; }
};
struct SchedulerPastTheEnd final : Scheduler {
  [[nodiscard]] std::size_t next(const DieQueue& queue) const override { return queue.size(); }
};
struct SchedulerOfTheNewest final : Scheduler {
  [[nodiscard]] std::size_t next(const DieQueue& queue) const override { return queue.size() - 1; }
};
struct PolicyOfOneBlock final : VictimPolicy {
  void add(std::uint32_t /*block*/) override {}
  void remove(std::uint32_t /*block*/) override {}
  std::uint32_t choose(std::uint64_t& /*examined*/) override { return 0; }
};

template <class Entry, class Policy>
Outcome check_policy(const std::string& key) {
  return Sandbox().in_child([&] {
    Registry<Entry>::add({"planted", "", Entry::template construct<Policy>});
    return run_command_line({"conformance", "--set", key + "=planted", "--check=bad-blocks"});
  });
}

TEST(ConformanceSuite, FailsAPolicyWhoseChoiceIsNotOnOffer) {
  expect_nonconformance(check_policy<ArbiterFactory, ArbiterOfDieNumbers>("bus.arbiter"),
                        "bus.arbiter has chosen place 1 of 1");
  expect_nonconformance(check_policy<SchedulerFactory, SchedulerPastTheEnd>("flash.scheduler"),
                        "flash.scheduler has chosen place");
  expect_nonconformance(check_policy<VictimPolicyFactory, PolicyOfOneBlock>("gc.policy"),
                        "block 0, which is no candidate");
}

TEST(ConformanceSuite, FailsASchedulerThatReordersPrograms) {
  expect_nonconformance(check_policy<SchedulerFactory, SchedulerOfTheNewest>("flash.scheduler"),
                        "order");
}

TEST(ConformanceSuite, DoesNotPassAPolicyThatNeverRan) {
  const Sandbox sandbox;
  const Outcome unused =
      sandbox.ssdtlm({"conformance", "--ftl=block", "--set=gc.policy=fifo", "--check=stalls"});
  EXPECT_EQ(unused.status, 2);
  EXPECT_THAT(unused.err, HasSubstr("gc.policy: it has had no effect"));
  EXPECT_EQ(sandbox.ssdtlm({"conformance", "--set=gc.policy=fifo", "--check=stalls"}).status, 0);
}

TEST(ConformanceSuite, RefusesBadUsage) {
  const Sandbox sandbox;
  EXPECT_THAT(sandbox.ssdtlm({"conformance"}).err, HasSubstr("say what to test"));
  EXPECT_THAT(sandbox.ssdtlm({"conformance", "--ftl=dtfl"}).err, HasSubstr("'dftl'"));
  EXPECT_THAT(sandbox.ssdtlm({"conformance", "--ftl=page", "--check=stall"}).err,
              HasSubstr("did you mean 'stalls'"));
}

}  // namespace
}  // namespace ssdtlm::test
