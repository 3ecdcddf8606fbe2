// A run from a snapshot equals the run without one: its results, its requests and its waveform.

#include <filesystem>

#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/page_mapped_ftl.hpp"
#include "firmware/space/gc/candidate_set.hpp"
#include "tb/tests/snapshot/snapshot_support.hpp"
#include "tb/tests/support/every_scheme.hpp"

namespace ssdtlm::test {
namespace {

/// Empty, or the first output that differs.
std::string snapshot_difference(const std::string& words) {
  const Sandbox sandbox;
  const std::string run = words + " --requests-csv --vcd=wave.vcd";
  const Result plain = simulate(sandbox, run);
  const std::string requests = sandbox.read("out/requests.csv");
  const std::string waveform = sandbox.read("wave.vcd");
  save_drive(sandbox, words);
  const Result restored = simulate(sandbox, run + " --snapshot=aged");
  EXPECT_EQ(restored.json["simulator"]["snapshot"]["file"], "aged");
  EXPECT_GT(restored["check.sectors_checked"], 0);
  const auto patch = nlohmann::json::diff(plain.comparable(), restored.comparable());
  if (!patch.empty()) return patch.front().dump();
  if (sandbox.read("out/requests.csv") != requests) return "requests.csv";
  return sandbox.read("wave.vcd") == waveform ? "" : "the waveform";
}

const std::string failing_flash =
    "nand.factory_bad_blocks=0.03 nand.grown_bad_blocks=0.06 nand.program_failure_rate=0.001 "
    "nand.erase_failure_rate=0.005 geometry.blocks_per_plane=48 ";

class SnapshotOfScheme : public testing::TestWithParam<std::string> {};

TEST_P(SnapshotOfScheme, GivesTheSameRun) {
  EXPECT_EQ(snapshot_difference(small_aged_drive + failing_flash + "ftl.scheme=" + GetParam()), "");
}

FOR_EVERY_SCHEME(SnapshotOfScheme);

class SnapshotOfScene : public testing::TestWithParam<std::string> {};

TEST_P(SnapshotOfScene, GivesTheSameRun) {
  EXPECT_EQ(snapshot_difference(small_aged_drive + GetParam()), "");
}

INSTANTIATE_TEST_SUITE_P(
    Seed, SnapshotOfScene,
    testing::Values(
        "ftl.scheme=dftl ftl.map_cache=512B power.cut_at_operation=90 power.max_cuts=3 "
        "power.directory_interval=64KiB buffer.size=16KiB",
        "nvme.namespaces=2 nvme.arbitration=weighted controller.command_slots=2 flows.0.weight=3 "
        "flows.1.name=b precondition.mode=footprint",
        "host.interface=sata flows.1.workload.pattern=randrw",
        "gc.copy_back=true wear.dynamic=true wear.static_gap=2 gc.policy=cost-benefit "
        "nand.bit_error_rate=0.012 nand.endurance=20",
        "ftl.scheme=across power.cut_after=3ms buffer.size=16KiB ftl.mapping_unit=1KiB",
        "ftl.scheme=s-ftl ftl.map_cache=2KiB power.cut_at_operation=120 gc.policy=fifo",
        "ftl.scheme=asa asa.sample_size=8 gc.policy=d-choices ftl.mapping_unit=512B",
        "gc.policy=random ftl.allocation=static buffer.size=32KiB workload.trim_fraction=0.1",
        "ftl.superblock_dies=2 ftl.parity_stripe=2 gc.pace=paced ftl.spare_factor=0.7",
        "ftl.superblock_dies=2 gc.pace=paced nand.bits_per_cell=2 flash.one_shot=on slc.cache=on "
        "slc.fixed=0.05 ftl.scheme=dftl ftl.map_cache=512B power.cut_at_operation=400 "
        "ftl.spare_factor=0.5 buffer.size=16KiB",
        "gc.pace=paced gc.batch_pages=1", "precondition.mode=none",
        "precondition.mode=full precondition.fill=0.7 ftl.scheme=vpi",
        "ftl.scheme=vpi vbp.stripe_width=1 precondition.fill=0.7 vpi.reused_share=1",
        "precondition.mode=aged ftl.scheme=combined", "precondition.mode=aged ftl.scheme=last",
        "host.interface=sata warmup.requests=20 gc.idle_threshold=0.3 workload.arrivals=poisson "
        "workload.iops=100"));

TEST(SnapshotOfFittedDrive, GivesTheSameRun) {
  EXPECT_EQ(snapshot_difference("tiny geometry.fit=trace trace.requests=200 ftl.scheme=dftl "
                                "trace.file=" SSDTLM_SOURCE_DIR "/traces/synthetic-oltp.spc"),
            "");
}

/// It takes the candidates in turn, and can be told to leave its turn out of a snapshot.
template <bool Forgets>
class TakesTurns final : public CandidateSet {
 public:
  std::uint32_t choose(std::uint64_t& examined) override {
    ++examined;
    return candidates()[turn_++ % candidates().size()];
  }
  void persist(Archive& archive) override {
    CandidateSet::persist(archive);
    if (!Forgets) archive(turn_);
  }

 private:
  std::uint64_t turn_ = 0;
};

TEST(SnapshotOfPlugin, StateThatIsLeftOutIsCaught) {
  using Policy = VictimPolicyFactory;
  Registry<Policy>::add({"careful", "", Policy::construct<TakesTurns<false>>});
  Registry<Policy>::add({"forgetful", "", Policy::construct<TakesTurns<true>>});
  EXPECT_EQ(snapshot_difference(small_aged_drive + "gc.policy=careful"), "");
  EXPECT_NE(snapshot_difference(small_aged_drive + "gc.policy=forgetful"), "");
}

class UnsavedPolicy final : public VictimPolicy {
  void add(std::uint32_t /*block*/) override { throw Fault("it was aged in vain"); }
  void remove(std::uint32_t /*block*/) override {}
  std::uint32_t choose(std::uint64_t& /*examined*/) override { return 0; }
};

class UnsavedScheme final : public Ftl {
  void read(Task& /*task*/, std::span<Piece> /*pieces*/) override {}
  void write(Task& /*task*/, std::span<Piece> /*pieces*/) override {}
  void trim(Task& /*task*/, LogicalUnit /*first*/, std::uint32_t /*units*/) override {}
};

class UnsavedLayout final : public PageMappedFtl {
 public:
  UnsavedLayout(FirmwareContext& context, const MakeMapStore& make_map)
      : PageMappedFtl(context, make_map()) {}
};

TEST(SnapshotOfPlugin, APartWithoutPersistIsRefusedBeforeTheAgeing) {
  Registry<VictimPolicyFactory>::add(
      {"unsaved", "", VictimPolicyFactory::construct<UnsavedPolicy>});
  Registry<FtlFactory>::add({"unsaved", "", FtlFactory::construct<UnsavedScheme>});
  Registry<LayoutFactory>::add({"unsaved", "", LayoutFactory::construct<UnsavedLayout>});
  const Sandbox sandbox;
  for (const auto& [words, name] :
       std::map<std::string, std::string>{{"gc.policy=unsaved", "UnsavedPolicy"},
                                          {"ftl.scheme=unsaved buffer.size=16KiB", "UnsavedScheme"},
                                          {"ftl.layout=unsaved", "UnsavedLayout"}}) {
    const Outcome refused =
        with_settings(sandbox, {"snapshot", "save", "aged"}, small_aged_drive + words);
    EXPECT_EQ(refused.status, 2) << words;
    EXPECT_NE(refused.err.find(name + ", has no persist()"), std::string::npos) << refused.err;
    EXPECT_FALSE(std::filesystem::exists(sandbox.path("aged")));
  }
}

TEST(SnapshotAndExplain, TellsTheSameStoryWithTheFileOrWithout) {
  const Sandbox sandbox;
  const std::vector<std::string> explain{"explain", "out", "--slowest"};
  simulate(sandbox, small_aged_drive);
  const Outcome plain = sandbox.ssdtlm(explain);
  save_drive(sandbox, small_aged_drive);
  simulate(sandbox, small_aged_drive + "--snapshot=aged");
  for (int round = 0; round < 2; ++round) {
    const Outcome told = sandbox.ssdtlm(explain);
    EXPECT_EQ(told.status, 0);
    EXPECT_EQ(told.out + told.err, plain.out + plain.err);
    std::filesystem::remove(sandbox.path("aged"));
  }
}

}  // namespace
}  // namespace ssdtlm::test
