#include <string>

#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/ram_map.hpp"
#include "tb/tests/snapshot/snapshot_support.hpp"
#include "tb/tests/superblocks/superblock_support.hpp"
#include "tb/tests/support/amplification.hpp"

namespace ssdtlm::test {
namespace {

const std::string computed_steady = "precondition.mode=steady precondition.method=computed ";
const std::string eight_planes =
    "tiny geometry.channels=2 geometry.dies_per_chip=2 geometry.planes_per_die=2 "
    "geometry.blocks_per_plane=40 geometry.pages_per_block=12 ftl.spare_factor=0.4 ";
const std::string striped_flash = four_dies + "buffer.size=256KiB flash.one_shot=on ";

class ComputedDrive : public testing::TestWithParam<std::string> {
 protected:
  static std::string drive(const char* mode) {
    return fmt::format("{} precondition.method=computed precondition.mode={} ", GetParam(), mode);
  }
  const std::string busy_load_ =
      "workload.pattern=randrw workload.requests=2500 workload.request_size=3KiB "
      "workload.alignment=1KiB workload.trim_fraction=0.03 workload.flush_fraction=0.01 ";
};

TEST_P(ComputedDrive, HoldsEveryUnitOnceAndReadsItBack) {
  for (const char* mode : {"full", "steady"}) {
    const double bytes = simulate(drive(mode) + "workload.requests=1")["drive.capacity_bytes"];
    const Result run = simulate(
        fmt::format("{}workload.pattern=read workload.requests={}", drive(mode), bytes / 4096));
    EXPECT_EQ(run["check.sectors_checked"], bytes / 512);
    EXPECT_EQ(run["requests.unmapped_reads"], 0);
    EXPECT_EQ(run["flash.programs.total"], 0) << "a drive at rest stays so";
  }
}

TEST_P(ComputedDrive, KeepsItsDataThroughGcAndPowerCuts) {
  for (const char* mode : {"full", "steady"}) {
    const Result run =
        simulate(drive(mode) + busy_load_ + "power.cut_at_operation=700 power.max_cuts=3");
    EXPECT_TRUE(run["gc.victims"] > 0 || mode == std::string("full"));
    EXPECT_EQ(run["power.cuts"], 3);
  }
  EXPECT_EQ(simulate(drive("steady") + busy_load_ +
                     "power.cut_at_operation=1 power.max_cuts=1")["power.cuts"],
            1);
}

TEST_P(ComputedDrive, RunsTheSameFromASnapshot) {
  const Sandbox sandbox;
  for (const char* mode : {"steady", "workload"}) {
    const std::string words = drive(mode) + busy_load_;
    save_drive(sandbox, words);
    EXPECT_EQ(simulate(sandbox, words + "--snapshot=aged").comparable(),
              simulate(sandbox, words).comparable());
  }
}

INSTANTIATE_TEST_SUITE_P(
    Kind, ComputedDrive,
    testing::Values(
        eight_planes + "gc.policy=fifo ftl.allocation=static ftl.allocation_order=pcwd",
        eight_planes + "ftl.mapping_unit=1KiB buffer.size=64KiB nand.factory_bad_blocks=0.05 "
                       "nand.program_failure_rate=0.001 wear.dynamic=true wear.static_gap=3",
        eight_planes + "ftl.scheme=dftl ftl.map_cache=1KiB gc.copy_back=true "
                       "power.directory_interval=256KiB ftl.recovery=on",
        eight_planes +
            "ftl.scheme=s-ftl ftl.map_cache=8KiB gc.threshold=0.06 gc.stop_threshold=0.1",
        striped_flash +
            "ftl.parity_stripe=4 nand.factory_bad_blocks=0.03 slc.cache=on slc.fixed=0.05",
        striped_flash + "ftl.scheme=parallel-dftl ftl.map_cache=1KiB ftl.parity_stripe=8",
        striped_flash + "ftl.superblock_dies=2 nvme.namespaces=2 ftl.reserved_namespaces=1 "
                        "ftl.mapping_unit=2KiB"),
    [](const auto& each) { return std::to_string(each.index); });

TEST(ComputedState, TheFullOneIsThatOfTheWrites) {
  for (const char* allocation : {"dynamic", "static"}) {
    const std::string words =
        eight_planes +
        "precondition.mode=full precondition.fill=0.93 workload.pattern=randrw "
        "workload.requests=3000 ftl.allocation=" +
        allocation + " precondition.method=";
    nlohmann::json computed = simulate(words + "computed").comparable();
    nlohmann::json written = simulate(words + "writes").comparable();
    computed.erase("config");
    written.erase("config");
    EXPECT_EQ(nlohmann::json::diff(computed, written), nlohmann::json::array()) << allocation;
  }
}

TEST(ComputedState, AmplifiesAsTheFormulaSaysFromTheStart) {
  // Each run writes a twentieth of the capacity. Two blocks are free, and two are half full.
  const std::string words =
      "tiny ideal geometry.channels=4 geometry.blocks_per_plane=2048 "
      "ftl.spare_factor=0.2 workload.pattern=randwrite workload.requests=20000 " +
      computed_steady;
  const double a = (2048 - 3) / (2048 * 0.8);
  const double c = 1 + 1 / 128.0;
  EXPECT_NEAR(simulate(words + "gc.policy=fifo")["write_amplification"] / fifo_amplification(a), 1,
              0.02);
  EXPECT_NEAR(simulate(words)["write_amplification"] / (fifo_amplification(c * a) / c), 1, 0.02);
}

TEST(ComputedState, AllowsForThePaddingOfShortSuperblocks) {
  const std::string words = striped_flash + computed_steady +
                            "geometry.blocks_per_plane=600 ftl.spare_factor=0.2 "
                            "check.protocol=false workload.pattern=randwrite ";
  const double at_first =
      simulate(words + "warmup.requests=500 workload.requests=10000")["write_amplification"];
  const double at_last =
      simulate(words + "warmup.requests=60000 workload.requests=80000")["write_amplification"];
  EXPECT_NEAR(at_first / at_last, 1, 0.02);
}

TEST(ComputedState, HasTheWearOfTenCapacities) {
  const Result run = simulate(
      "tiny geometry.blocks_per_plane=512 ftl.spare_factor=0.2 gc.policy=fifo "
      "workload.requests=1 " +
      computed_steady);
  EXPECT_NEAR(run["wear.erase_counts.mean"], 10 * 0.8 * fifo_amplification(510 / (512 * 0.8)), 0.3);
  EXPECT_EQ(run["wear.erase_counts.max"] - run["wear.erase_counts.min"], 1);
}

TEST(ComputedState, ParityRebuildsWhatItHasOnAFailedDie) {
  const Result run = simulate(
      striped_flash + computed_steady +
      "ftl.parity_stripe=4 nand.failed_die=1.0.0 workload.pattern=randread workload.requests=4000");
  EXPECT_NEAR(run["parity.slots_rebuilt"], 1000, 100);
  EXPECT_EQ(run["check.sectors_lost"], 0);
}

TEST(ComputedState, YieldsToWritesWhereItDoesNotHoldAndIsRefusedIfAskedFor) {
  for (const char* cause :
       {"gc.policy=random", "ftl.scheme=across", "ftl.mapping_unit=1KiB", "gc.threshold=0.45"}) {
    const std::string words =
        eight_planes + "precondition.mode=steady workload.requests=10 " + cause;
    EXPECT_GT(simulate(words)["wear.erase_counts.mean"], 1) << cause;
    const Result refused = attempt(words + " precondition.method=computed");
    EXPECT_EQ(refused.status, 2);
    EXPECT_TRUE(refused.says("precondition.method: this drive's state cannot be computed"))
        << cause;
  }
}

TEST(ComputedState, CostsNoMemoryForTheUnitsOfALargeDrive) {
  const Result run =
      simulate("enterprise-4tb defaults=modern workload.requests=2000 " + computed_steady);
  EXPECT_EQ(run["check.sectors_checked"], 2000 * 8);
  EXPECT_LT(run["simulator.peak_memory_bytes"], 500 << 20);
}

/// Its first copy is of a slot that the computed state has, and it only claims to have followed it.
class LosesAMove final : public RamMap {
 public:
  using RamMap::RamMap;
  bool move(Task& task, MapKey unit, SlotId from, SlotId to) override {
    return !std::exchange(has_lost_, true) || RamMap::move(task, unit, from, to);
  }

 private:
  bool has_lost_ = false;
};

TEST(ComputedState, APlantedFaultInGcIsCaught) {
  Registry<MapStoreFactory>::add(
      {"loses-a-move", "",
       [](FirmwareContext& context, const MapDesign& /*design*/, std::uint32_t extra) {
         return std::make_unique<LosesAMove>(context, extra);
       }});
  const Result run = attempt(eight_planes + computed_steady +
                             "ftl.map_store=loses-a-move workload.pattern=randrw "
                             "workload.read_fraction=0.98 workload.requests=50000");
  EXPECT_EQ(run.status, 3);
  EXPECT_TRUE(run.says("wrong data")) << run.err;
}

}  // namespace
}  // namespace ssdtlm::test
