// The firmware knows of bad blocks only what the dies tell it.

#include "firmware/core/factory_bad_blocks.hpp"

#include <gtest/gtest.h>

#include "firmware/page_mapped/map_design.hpp"
#include "hw/base/nand_limits.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

/// `page`, with figures on what the first boot has found, and on the reads that it took.
std::unique_ptr<Ftl> make_boot_watcher(FirmwareContext& context) {
  context.factory_bad.when_known([&context] {
    Statistics& statistics = context.statistics;
    std::uint64_t agreeing = 0;
    for (std::uint32_t plane = 0; plane < context.geometry.planes; ++plane) {
      const auto made = factory_bad_blocks(context.settings, context.geometry, PlaneId{plane});
      agreeing += context.factory_bad.of(PlaneId{plane}) == made ? 1 : 0;
    }
    statistics.constant("boot.planes_agreeing", "", agreeing);
    statistics.constant("boot.reads", "", statistics.counter("flash.reads.total", ""));
  });
  return compose_page_mapped(context, {});
}

TEST(FactoryBadBlocks, AreReadFromTheDiesUnlessTheDatasheetAllowsNone) {
  Registry<FtlFactory>::add({"watcher", "", make_boot_watcher});
  const std::string drive = "tiny geometry.channels=3 ftl.scheme=watcher workload.requests=10 ";
  const Result marked = simulate(drive + "nand.factory_bad_blocks=0.1");
  EXPECT_EQ(marked["boot.planes_agreeing"], 3);
  EXPECT_EQ(marked["boot.reads"], 3 * 64);
  EXPECT_EQ(simulate(drive)["boot.reads"], 0);
}

}  // namespace
}  // namespace ssdtlm::test
