// Random drives under random loads: whatever is drawn, all data must come back right.

#include <algorithm>

#include "firmware/space/gc/victim_policy.hpp"
#include "hw/base/random.hpp"
#include "hw/channel/arbiter.hpp"
#include "hw/flash_controller/scheduler.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

class RandomDrive : public testing::TestWithParam<int> {
 protected:
  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return least + random_.below(most - least + 1);
  }
  std::string any(const std::vector<std::string>& choices) {
    return choices[random_.below(choices.size())];
  }

  std::string draw_drive() {
    const std::uint64_t unit = 512 * between(1, 8);
    page_ = unit * between(1, 4);
    return fmt::format(
        "{} geometry.channels={} geometry.chips_per_channel={} geometry.dies_per_chip={} "
        "geometry.planes_per_die={} "
        "geometry.blocks_per_plane={} geometry.pages_per_block={} geometry.page_size={}B "
        "ftl.mapping_unit={}B ftl.spare_factor=0.{} "
        "gc.batch_pages={} gc.threshold={} controller.cores={} "
        "controller.command_slots={} controller.max_transfer={}KiB "
        "bus.commands_first={} nand.t_read=20us,70us precondition.mode={} trace.queue_depth={} "
        "seed={}",
        any({"default", "ideal", "mqsim"}), between(1, 3), between(1, 2), between(1, 2),
        between(1, 3), between(20, 28), between(5, 12), page_, unit, between(42, 55), between(1, 9),
        any({"0", "0.2"}), between(1, 4), any({"3", "256"}), any({"4", "2048"}),
        any({"true", "false"}), any({"none", "footprint", "full", "steady"}), between(1, 64),
        GetParam());
  }

  /// Turns each mechanism on or off at random.
  std::string draw_mechanisms() {
    const std::vector<std::string> flag{"true", "false"};
    const std::vector<std::pair<std::string, std::vector<std::string>>> choices{
        {"flash.scheduler", Registry<SchedulerFactory>::names()},
        {"flash.multi_plane", flag},
        {"flash.cache_read", flag},
        {"flash.cache_program", flag},
        {"flash.suspend", {"none", "erase", "program", "both"}},
        {"flash.max_suspends", {"1", "8"}},
        {"flash.max_overtakes", {"1", "16"}},
        {"flash.status_polling", {"off", "off", "150us"}},
        {"bus.arbiter", Registry<ArbiterFactory>::names()},
        {"bus.rate", {"40MT/s", "1600MT/s"}},
        {"onfi.mode", {"sdr-1", "nv-ddr2", "nv-lpddr4"}},
        {"ecc.codeword", {"512B"}},
        {"ecc.correctable_bits", {"4"}},
        {"ecc.max_read_retries", {"1", "7"}},
        {"nand.bit_error_rate", {"0", "0", "3e-4"}},
        {"nand.factory_bad_blocks", {"0", "0.04"}},
        {"nand.program_failure_rate", {"0", "0.005"}},
        {"nand.erase_failure_rate", {"0", "0.02"}},
        {"nand.copy_back_limit", {"1", "4"}},
        {"gc.policy", Registry<VictimPolicyFactory>::names()},
        {"gc.copy_back", flag},
        {"gc.idle_threshold", {"0", "0.3"}},
        {"controller.idle_time", {"1us"}},
        {"wear.dynamic", flag},
        {"wear.static_gap", {"off", "2"}},
        {"ftl.allocation", {"dynamic", "static"}},
        {"ftl.allocation_order", {"cwdp", "pdwc", "dcpw"}},
        {"buffer.size", {"0B", "32KiB", "256KiB"}},
        {"host.interface", {"nvme", "nvme", "sata"}},
        {"nvme.interrupts", flag},
        {"nvme.coalesce_count", {"1", "5"}},
        {"memory.tables", {"dram", "sram"}},
    };
    std::string words;
    for (const auto& [key, values] : choices) words += fmt::format(" {}={}", key, any(values));
    return words;
  }

  char draw_op() {
    const std::string_view mix = "rrrrrrrwwwwwwwwwwutf";  // With FUA, trim and flush.
    return mix[random_.below(mix.size())];
  }

  /// Unaligned, and half of it crowded into a few pages, so that commands overlap.
  std::vector<Io> draw_load(std::uint64_t capacity) {
    const std::uint64_t sectors = capacity / 512;
    const std::uint64_t page = page_ / 512;
    std::vector<Io> load(1500 + 6 * sectors / page);
    for (Io& io : load) {
      const std::uint64_t first = random_.below(random_.chance(0.5) ? sectors : 6 * page);
      const std::uint64_t count =
          std::min(between(1, random_.chance(0.05) ? 20 * page : 2 * page), sectors - first);
      io = {0, draw_op(), first * 512, count * 512};
    }
    return load;
  }

 private:
  Random random_{static_cast<std::uint64_t>(GetParam()), "property"};
  std::uint64_t page_ = 0;
};

TEST_P(RandomDrive, ReturnsWhatWasWrittenAndRepeatsItself) {
  std::string drive = draw_drive();
  drive += draw_mechanisms();
  const auto capacity =
      static_cast<std::uint64_t>(simulate(drive, {{0, 'r', 0, 512}})["drive.capacity_bytes"]);
  const std::vector<Io> load = draw_load(capacity);
  const Result result = simulate(drive, load);
  EXPECT_EQ(result["requests.completed"], load.size());
  EXPECT_EQ(result["check.sectors_checked"] * 512, result["requests.bytes_read"]);
  EXPECT_GT(result["flash.erases.gc"], 0) << drive;
  EXPECT_EQ(result["trace.requests_moved"], 0);

  const Result again = simulate(drive, load);
  EXPECT_EQ(again.comparable(), result.comparable());
  EXPECT_TRUE(again.rows == result.rows);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomDrive, testing::Range(0, 60));

}  // namespace
}  // namespace ssdtlm::test
