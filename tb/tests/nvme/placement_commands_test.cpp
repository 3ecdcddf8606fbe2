// The controller's commands for zones and FDP, with the offsets and statuses of the specifications.

#include <bit>

#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/nvme/driver.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;

/// Two reclaim groups, with units of 2 x 16 pages.
const std::string three_handles =
    "tiny geometry.channels=4 geometry.pages_per_block=16 ftl.superblock_dies=2 fdp.handles=3 "
    "fdp.persistent_handles=1 ftl.spare_factor=0.4 ";

TEST(NvmeZones, AreDescribedOnlyToAHostThatEnablesTheirCommandSet) {
  NvmeHost host("host", beside_zones);
  host.run([&] {
    EXPECT_EQ(host.identify(0x1c).at(0, 8), 0b101);
    EXPECT_EQ(host.identify(3, 2).at(24, 1), 2);
    EXPECT_EQ(host.identify(7, 0, 2).at(0, 8), 2);
    EXPECT_EQ(host.identify(0, 2).at(130, 1), 12);
    EXPECT_EQ(host.identify(6, 0, 2).status, 0);
    const Cqe zoned = host.identify(5, 2, 2);
    EXPECT_THAT((std::vector{zoned.at(0, 2), zoned.at(2, 2), zoned.at(4, 4), zoned.at(8, 4),
                             zoned.at(2816, 8)}),
                ElementsAre(0, 1, 2, 1, 16));
    EXPECT_EQ(host.identify(5, 1, 2).status, 2);
    host.disable();
    host.enable(0x46'0001);
    host.create_pair(1, 4);
    EXPECT_EQ(host.identify(2).at(0, 8), 1);
    EXPECT_EQ(host.identify(0, 2).data, std::string(4096, '\0'));
    EXPECT_EQ(host.io({0, 2}).status, 2);
  });
}

TEST(NvmeZones, TakeAppendsAndActionsAndReportThem) {
  NvmeHost host("host", beside_zones + "zns.read_only_zones=2");
  host.block_bytes = 4096;
  const std::string two(8192, 'x');
  const auto send = [&](std::uint64_t lba, std::uint32_t d13) {
    return host.io({0x79, 2, lba, 0, 0, d13}).status;
  };
  const auto report = [&](std::uint64_t lba, std::uint32_t zones, std::uint32_t d13) {
    return host.io({0x7a, 2, lba, 0, 16 * zones + 15, d13}, std::string(64 * zones + 64, '?'));
  };
  host.run([&] {
    const std::uint64_t zones = host.identify(0, 2).at(0, 8) / 16;
    EXPECT_EQ(host.write(2, 16, two).status, 0);
    EXPECT_EQ(host.io({0x7d, 2, 16, 0, 1}, std::string(8192, 'y')).result, 18);
    EXPECT_EQ(host.io({8, 2, 20, 0, 0}).status, 0);
    EXPECT_TRUE(host.read(2, 17, 2).data == std::string(4096, 'x') + std::string(4096, 'y'));
    EXPECT_EQ(host.write(2, 16, two).status, 0x1bc);
    EXPECT_EQ(host.io({8, 2, 21, 0, 7}).status, 0x1b8);
    EXPECT_EQ(host.io({0x7d, 2, 17, 0, 1}, two).status, 2);
    host.write(2, 48, two);
    EXPECT_THAT((std::vector{send(48, 1), send(32, 3), send(64, 2), send(16 * (zones - 1), 5)}),
                testing::Each(0));
    EXPECT_EQ(host.write(2, 64, two).status, 0x1b9);
    EXPECT_EQ(host.write(2, 80, two).status, 0x1bd);
    EXPECT_THAT(
        (std::vector{send(0, 0), send(0, 0x10), send(1, 4), send(16 * zones, 4), send(0, 1)}),
        ElementsAre(2, 2, 2, 0x80, 0x1bf));

    const Cqe first = report(0, 5, 0);
    EXPECT_EQ(first.at(0, 8), zones);
    const std::vector<std::uint64_t> states{0x10, 0x20, 0x30, 0x40, 0xe0};
    const std::vector<std::uint64_t> pointers{0, 21, 32, 50, 76};
    for (std::size_t zone = 0, at = 64; zone < 5; ++zone, at += 64) {
      EXPECT_THAT((std::vector{first.at(at, 1), first.at(at + 1, 1), first.at(at + 8, 8),
                               first.at(at + 16, 8), first.at(at + 24, 8)}),
                  ElementsAre(2, states[zone], 12, 16 * zone, pointers[zone]));
      EXPECT_EQ(report(0, 1, (zone + 1) << 8U).data.substr(64), first.data.substr(at, 64));
    }
    EXPECT_EQ(report(0, 1, 0x600).at(65, 1), 0xd0);
    EXPECT_EQ(report(0, 1, 0x700).at(65, 1), 0xf0);
    EXPECT_EQ(report(17, 2, 0x1'0000).at(0, 8), 2);  // A partial report counts what it holds.
    EXPECT_EQ(report(17, 0, 0x100).at(0, 8), zones - 7);
    EXPECT_EQ(report(16 * (zones - 1), 3, 0x1'0000).at(0, 8), 1);
    EXPECT_EQ(report(0, 1, 1).status, 2);
    EXPECT_EQ(report(0, 1, 0x800).status, 2);
    EXPECT_EQ(send(~0ULL, 0x104), 0);
    EXPECT_EQ(report(0, 0, 0x100).at(0, 8), zones - 2);
  });
}

TEST(NvmeZones, TakeImagesThatEndWithinABlock) {
  const Sandbox sandbox;
  NvmeHost host("host", beside_zones);
  host.block_bytes = 4096;
  const std::uint64_t first = host.drive.namespaces().first_sector(2) * 512;
  host.drive.load_image(sandbox.write("short", std::string(512, 'i')), first);
  host.drive.load_image(sandbox.write("long", std::string(11 * 4096 + 1, 'i')), first + 16 * 4096);
  host.run([&] {
    const std::string block(4096, 'x');
    EXPECT_EQ(host.io({0x7d, 2}, block).result, 1);
    EXPECT_TRUE(host.read(2, 0, 2).data == std::string(512, 'i') + std::string(3584, '\0') + block);
    EXPECT_EQ(host.io({0x7d, 2, 16}, block).status, 0x1b9);
  });
}

TEST(NvmeFdp, IsDescribedInFeaturesLogsAndDirectives) {
  NvmeHost host("host", three_handles);
  host.run([&] {
    EXPECT_EQ(host.identify(1).at(96, 4), 1 << 19 | 1 << 4);
    EXPECT_EQ(host.identify(0, 1).at(102, 2), 1);
    EXPECT_EQ(host.admin({0xa, 0, 0x1d, 1}).result, 1);
    EXPECT_EQ(host.admin({9, 0, 0x1d, 1}).status, 0xc);
    const Cqe log = host.log(0x20, 96, 1);
    EXPECT_THAT((std::vector{log.at(0, 2), log.at(4, 4), log.at(16, 2), log.at(18, 1),
                             log.at(20, 4), log.at(24, 2), log.at(26, 2), log.at(32, 8),
                             log.at(80, 4), log.at(84, 4), log.at(88, 4)}),
                ElementsAre(0, 96, 80, 0x91, 2, 3, 5, 128 << 10, 1, 1, 2));
    EXPECT_EQ(host.log(0x21, 32, 1).at(0, 2), 3);
    const auto directives = [&] { return host.admin({0x1a, 1, 1023, 1}, std::string(4096, '?')); };
    EXPECT_EQ(directives().at(0, 1), 0b101);
    EXPECT_EQ(directives().at(32, 1), 0b101);
    EXPECT_EQ(host.admin({0x19, 1, 0, 1, 0x101}).status, 2);  // Streams.
    EXPECT_EQ(host.admin({0x19, 1, 0, 1, 0x200}).status, 0);
    EXPECT_EQ(directives().at(32, 1), 0b001);
    EXPECT_EQ(host.write(1, 0, std::string(512, 'x'), 2 << 20, 9 << 16).status, 0);
  });
}

TEST(NvmeFdp, AWriteFillsTheReclaimUnitThatItNames) {
  NvmeHost host("host", three_handles);
  const std::string data(16384, 'x');
  const auto blocks_left = [&] {
    const Cqe status = host.io({0x12, 1, 1, 51}, std::string(16 + 6 * 32, '?'));
    std::map<std::uint64_t, std::uint64_t> left;
    for (std::size_t at = 16; at < 16 + 32 * status.at(14, 2); at += 32) {
      EXPECT_EQ(status.at(at + 2, 2), status.at(at, 2) % 0x8000);
      left[status.at(at, 2)] = status.at(at + 8, 8);
    }
    return left;
  };
  host.run([&] {
    const auto fresh = blocks_left();
    EXPECT_THAT(fresh,
                testing::AllOf(testing::SizeIs(6), testing::Each(testing::Pair(testing::_, 256))));
    for (const std::uint32_t handle : {0, 2})
      EXPECT_EQ(host.admin({9, 1, 0x1e, 2 << 16 | handle, 1}, std::string("\0\3", 2)).status, 0);
    EXPECT_EQ(host.admin({0xa, 1, 0x1e, 0x2'0002}, "????").at(0, 4), 0x0103'0100);

    EXPECT_EQ(host.write(1, 0, data, 2 << 20, 0x8002U << 16U).status, 0);
    EXPECT_EQ(host.write(1, 0, std::string(512, 'y'), 2 << 20, 3 << 16).status, 2);
    EXPECT_EQ(host.write(1, 0, std::string(512, 'y'), 1 << 20).status, 2);
    host.io({0, 1});
    auto expected = fresh;
    expected[0x8002] -= 32;
    EXPECT_EQ(blocks_left(), expected);
    const Cqe statistics = host.log(0x22, 64, 1);
    EXPECT_EQ(statistics.at(0, 8), data.size());
    EXPECT_EQ(statistics.at(16, 8), data.size());

    EXPECT_EQ(host.io({0x1d, 1, 1}, little_endian(0x8002, 2)).status, 0);
    EXPECT_EQ(blocks_left(), fresh);
    EXPECT_TRUE(host.read(1, 0, 32).data == data);
    const Cqe events = host.log(0x123, 4096, 1);
    EXPECT_THAT(
        (std::vector{events.at(0, 4), events.at(64, 1), events.at(66, 2), events.at(128, 1),
                     events.at(130, 2), events.at(140, 4), events.at(160, 2), events.at(162, 1)}),
        ElementsAre(2, 3, 3, 0, 0x8002, 1, 1, 2));
    EXPECT_EQ(host.io({0x1d, 1, 1}, little_endian(3, 2)).status, 2);
  });
}

}  // namespace
}  // namespace ssdtlm::test
