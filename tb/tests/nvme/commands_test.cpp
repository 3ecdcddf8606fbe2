// The controller's commands, with the offsets and statuses of the specifications.

#include <bit>

#include "hw/base/random.hpp"
#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/nvme/driver.hpp"
#include "tb/tests/support/refusal.hpp"

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// `tiny` exports 48 blocks of 64 pages of 4 KiB.
constexpr std::uint64_t tiny_sectors = 48 * 64 * 8;

std::string dsm_range(std::uint64_t lba, std::uint32_t blocks) {
  return little_endian(0, 4) + little_endian(blocks, 4) + little_endian(lba, 8);
}

TEST(NvmeCommands, IdentifyDescribesTheControllerAndItsNamespaces) {
  NvmeHost host("host", "tiny nvme.namespaces=3");
  host.run([&] {
    const Cqe controller = host.identify(1);
    EXPECT_EQ(controller.data.substr(24, 40), "ssdtlm" + std::string(34, ' '));
    EXPECT_EQ(controller.at(77, 1), 8);  // 1 MiB
    EXPECT_EQ(controller.at(80, 4), host.get(8));
    EXPECT_EQ(controller.at(280, 8), tiny_sectors * 512);
    EXPECT_EQ(controller.at(512, 2), 0x4466);
    EXPECT_EQ(controller.at(516, 4), 3);
    EXPECT_EQ(controller.at(520, 2) & 0xf, 0xc);  // Deallocate and write zeroes, but no compare.
    EXPECT_EQ(controller.at(525, 1), 7);
    EXPECT_EQ(controller.data.substr(768, 32), "nqn.2014-08.org.nvmexpress:uuid:");
    EXPECT_EQ(controller.data.find('\0', 768), 768 + 32 + 36);

    const Cqe space = host.identify(0, 3);
    EXPECT_EQ(space.at(0, 8), tiny_sectors / 3);
    EXPECT_EQ(space.at(8, 8), tiny_sectors / 3);
    EXPECT_EQ(space.at(25, 2), 0);  // One format, which is in use.
    EXPECT_EQ(space.at(33, 1), 1);
    EXPECT_EQ(space.at(64, 2), 7);
    EXPECT_EQ(space.at(128, 4), 9 << 16);
    EXPECT_EQ(host.identify(2, 1).data.substr(0, 12), little_endian(3ULL << 32U | 2, 12));
    const Cqe names = host.identify(3, 1);
    EXPECT_EQ(names.at(0, 2), 0x1003);
    EXPECT_EQ(names.at(20, 8), 0x104);
    EXPECT_NE(names.data.substr(4, 16), host.identify(3, 2).data.substr(4, 16));
    EXPECT_EQ(host.identify(8, 1).at(14, 1), 1);
    EXPECT_EQ(host.identify(0x1c).at(0, 8), 1);
    EXPECT_EQ(host.identify(6).data, std::string(4096, '\0'));

    for (const std::uint32_t nsid : {0U, 4U, ~0U}) EXPECT_EQ(host.identify(0, nsid).status, 0xb);
    EXPECT_EQ(host.identify(2, ~1U).status, 0xb);
    EXPECT_EQ(host.identify(6, 0, 2).status, 2);
    EXPECT_EQ(host.identify(0x55).status, 2);
  });
}

TEST(NvmeCommands, TheEffectsLogNamesExactlyTheOpcodesThatAreNotInvalid) {
  NvmeHost host("host", beside_zones);
  host.run([&] {
    for (const std::uint32_t nsid : {1U, 2U}) {
      const Cqe effects = host.admin({.opcode = 2, .d10 = 0x3ff'0005, .d14 = (nsid - 1) << 25U},
                                     std::string(4096, '?'));
      std::vector<unsigned> known;
      for (unsigned opcode = 0; opcode < 256; ++opcode) {
        const Sqe command{static_cast<std::uint8_t>(opcode), nsid};
        const bool valid = host.io(command, std::string(4096, '\0')).status != 1;
        EXPECT_EQ(effects.at(1024 + 4 * opcode, 4) % 2 == 1, valid) << opcode;
        if (valid) known.push_back(opcode);
        if (opcode == 0xc) continue;  // It would wait for an event.
        EXPECT_EQ(effects.at(4 * opcode, 4) == 1,
                  host.admin(command, std::string(4096, '\0')).status != 1)
            << opcode;
      }
      EXPECT_EQ(known, (nsid == 1 ? std::vector<unsigned>{0, 1, 2, 8, 9}
                                  : std::vector<unsigned>{0, 1, 2, 8, 0x79, 0x7a, 0x7d}));
      EXPECT_EQ(effects.at(1024 + 4, 4), 3);  // A write changes blocks.
    }
  });
}

TEST(NvmeCommands, FeaturesKeepTheirValuesUntilAReset) {
  NvmeHost host("host", "tiny nvme.arbitration_burst=8");
  const auto get = [&](std::uint32_t d10, std::uint32_t d11 = 0) {
    return host.admin({0xa, 0, d10, d11});
  };
  const auto set = [&](std::uint32_t d10, std::uint32_t d11, std::uint32_t nsid = 0) {
    return host.admin({9, nsid, d10, d11});
  };
  host.run_disabled([&] {
    host.enable();
    EXPECT_EQ(set(7, 0x9'0001).result, 0x3'0001);
    EXPECT_EQ(set(7, 0xffff).status, 2);
    host.create_pair(2, 4);
    EXPECT_EQ(set(7, 0).status, 0xc);
    EXPECT_EQ(set(6, 0).status, 0);
    EXPECT_THAT((std::vector{get(6).result, get(0x106).result, get(0x306).result}),
                ElementsAre(0, 1, 4));  // Current, default, changeable.
    EXPECT_EQ(set(0x8000'0006, 0).status, 0x10d);
    EXPECT_EQ(set(6, 0, 1).status, 0x10f);
    EXPECT_EQ(get(1).result, 3);
    EXPECT_EQ(set(1, 0).status, 0x10e);
    EXPECT_EQ(set(2, 1).status, 2);
    EXPECT_EQ(set(0x19, 1).status, 0x12b);
    EXPECT_EQ(get(4, 1 << 16).status, 2);
    for (const std::uint32_t missing : {0x03, 0x0c, 0x0f, 0x1d}) EXPECT_EQ(get(missing).status, 2);
    EXPECT_EQ(host.admin({9, 0, 0xe}, little_endian(5000, 8)).status, 0);
    sc_core::wait(7, sc_core::SC_MS);
    EXPECT_EQ(host.admin({0xa, 0, 0xe}, "????????").at(0, 8), (2ULL << 48U) + 5007);
    EXPECT_EQ(host.log(0x12, 1024).at(4 * 6, 4), 0x20'0001);
    host.disable();
    host.enable();
    EXPECT_EQ(host.admin({0xa, 0, 0xe}, "????????").at(0, 8), 0);
    EXPECT_EQ(get(6).result, 1);
    EXPECT_EQ(get(7).result, 0x3'0003);
  });
}

TEST(NvmeCommands, LogsCountWhatTheHostDid) {
  NvmeHost host("host", "tiny buffer.size=0B nand.endurance=1000 nand.initial_erases=250");
  host.run([&] {
    for (int count = 0; count < 3; ++count) host.write(1, 512 * count, std::string(512 * 512, 'x'));
    host.read(1, 0, 1000);
    const Cqe refused = host.read(1, tiny_sectors - 1, 2);
    EXPECT_EQ(refused.status, 0x80);
    EXPECT_TRUE(refused.do_not_retry);
    EXPECT_EQ(refused.data, std::string(1024, '?'));

    const Cqe health = host.log(2, 512);
    EXPECT_EQ(health.data.substr(0, 6), std::string("\0\x2c\x01\x64\x0a\x19", 6));
    std::vector<std::uint64_t> counts;
    for (std::size_t offset = 32; offset <= 176; offset += 16)
      counts.push_back(health.at(offset, 8));
    EXPECT_THAT(counts, ElementsAre(1, 2, 1, 3, 0, 1, 0, 0, 0, 1));
    const Cqe errors = host.log(1, 128);
    EXPECT_THAT((std::vector{errors.at(0, 8), errors.at(8, 2), errors.at(10, 2),
                             errors.at(12, 2) >> 1U & 0x7ffU, errors.at(16, 8), errors.at(24, 4),
                             errors.at(64, 8)}),
                ElementsAre(1, 1, refused.id, 0x80, tiny_sectors - 1, 1, 0));
    EXPECT_EQ(host.log(3, 512).data.substr(8, 8), host.identify(1).data.substr(64, 8));
    const Cqe group = host.log(9, 512, 1);
    EXPECT_EQ(group.at(32, 8), 17);  // 16 MiB a thousand times, in billions.
    EXPECT_EQ(group.at(80, 8), 1);
    EXPECT_EQ(group.at(112, 8), 3);
    EXPECT_EQ(host.log(0xc0, 512).at(0, 8), 3 * 512 * 512);

    EXPECT_EQ(host.admin({2, 0, 0x1'0002, 0, 80}, "????????").at(0, 8), 3);  // From an offset.
    EXPECT_EQ(host.admin({2, 0, 2, 0, 516}, "????").status, 2);
    EXPECT_EQ(host.admin({2, 1, 2}, "????").status, 2);
    EXPECT_EQ(host.log(9, 512, 2).status, 2);
    const Cqe supported = host.log(0, 1024);
    for (std::uint32_t page = 0; page < 256; ++page)
      EXPECT_EQ(host.log(page, 4, 1).status, supported.at(4 * page, 4) == 1 ? 0 : 0x109) << page;
    EXPECT_EQ(host.log(1, 4096).at(63 * 64, 8), host.log(2, 512).at(176, 8) - 63);
  });
}

TEST(NvmeCommands, LogsClaimNothingThatIsNotSo) {
  NvmeHost host("host", "tiny");
  host.run([&] {
    // Bit 5 of LPA promises the log of NVMe-MI's commands, among others.
    EXPECT_EQ((host.identify(1).at(261, 1) & 0x20U) != 0, host.log(0x13, 4096).status == 0);
    EXPECT_EQ(host.io({9, 1, 0, 4}, dsm_range(tiny_sectors, 1)).status, 0x80);
    EXPECT_EQ(host.log(1, 64).at(16, 8), 0);  // Its dwords 10 and 11 are no LBA.
  });
}

TEST(NvmeCommands, LogsShowWearAndRetiredBlocks) {
  // The one plane may lose 4 of its 64 blocks.
  NvmeHost host("host",
                "tiny nand.initial_erases=250 nand.grown_bad_blocks=0.0625 "
                "nand.erase_failure_rate=1");
  host.run([&] {
    for (int count = 0; count < 100; ++count) host.write(1, 0, std::string(256 << 10, 'x'));
    const auto figures = host.drive.statistics();
    EXPECT_EQ(figures.at("bad_blocks.retired"), 4);
    const Cqe health = host.log(2, 512);
    EXPECT_THAT((std::vector{health.at(0, 1), health.at(3, 1), health.at(6, 1)}),
                ElementsAre(1, 0, 1));
    const Cqe extended = host.log(0xc0, 512);
    EXPECT_EQ(extended.at(32, 8), 4);
    EXPECT_EQ(extended.at(88, 4), 250 + figures.at("wear.erase_counts.max"));
    EXPECT_EQ(extended.at(92, 4), 250 + figures.at("wear.erase_counts.min"));
    EXPECT_EQ(extended.data.substr(496),
              "\xc5\xaf\x10\x28\xea\xbf\xf2\xa4\x9c\x4f\x6f\x7c\xc9\x14\xd5\xaf");
  });
}

TEST(NvmeCommands, AnUnreadableBlockIsAMediaError) {
  NvmeHost host("host", "tiny buffer.size=0B nand.bit_error_rate=0.2 ecc.max_read_retries=0");
  host.run([&] {
    host.write(1, 0, std::string(4096, 'x'));
    EXPECT_EQ(host.read(1, 0, 8).status, 0x281);
    EXPECT_EQ(host.log(2, 512).at(160, 8), 1);
  });
}

TEST(NvmeCommands, CountsPowerCutsAndKeepsWhatWasForcedOut) {
  NvmeHost host("host", "tiny buffer.size=64KiB power.cut_at_operation=5");
  host.run([&] {
    for (int page = 0; page < 8; ++page) host.write(1, 8 * page, std::string(4096, 'x'), 1U << 30U);
    EXPECT_EQ(host.read(1, 0, 64).data, std::string(8 * 4096, 'x'));
    const Cqe health = host.log(2, 512);
    EXPECT_EQ(health.at(112, 8), 2);
    EXPECT_EQ(health.at(144, 8), 1);
  });
}

TEST(NvmeCommands, FuaFlushShutdownAndADisabledCacheReachTheFlash) {
  NvmeHost host("host", "tiny buffer.size=1MiB");
  const auto programs = [&] { return host.drive.statistics().at("flash.programs.host"); };
  const std::string page(4096, 'x');
  host.run([&] {
    host.write(1, 0, page, 1U << 30U);
    EXPECT_EQ(programs(), 1);
    host.write(1, 8, page);
    EXPECT_EQ(programs(), 1);
    EXPECT_EQ(host.io({0, ~0U}).status, 0);
    EXPECT_EQ(programs(), 2);
    host.admin({9, 0, 6, 0});
    host.write(1, 16, page);
    EXPECT_EQ(programs(), 3);
    host.admin({9, 0, 6, 1});
    host.write(1, 24, page);
    host.set(0x14, NvmeHost::usual_cc | 1U << 14U);
    EXPECT_EQ(host.get(0x1c), 0b0101);
    host.await_status(0b1100, 0b1000);
    EXPECT_EQ(programs(), 4);
  });
}

TEST(NvmeCommands, AShutdownLeavesNoWriteInTheBuffer) {
  NvmeHost host("host", "tiny buffer.size=1MiB pcie.lanes=1 pcie.lane_rate=100MB/s");
  host.run([&] {
    host.submit(1, {1, 1, 0, 0, 511}, std::string(256 << 10, 'x'));
    sc_core::wait(1, sc_core::SC_US);
    host.set(0x14, NvmeHost::usual_cc | 2U << 14U);  // Abrupt, with the write under way.
    const Cqe late = host.write(1, 512, std::string(4096, 'y'));
    EXPECT_EQ(late.status, 5);
    EXPECT_FALSE(late.do_not_retry);
    host.await_status(0b1100, 0b1000);
    EXPECT_EQ(host.drive.statistics().at("flash.programs.host"), 64);
    EXPECT_EQ(host.reap(1).status, 0);

    host.set(0x14, host.get(0x14) - 1);  // A reset also ends the notification.
    host.await_status(0b1111, 0);
    EXPECT_EQ(host.get(0x14), 0);
  });
}

TEST(NvmeCommands, WriteZeroesMovesNothingOverTheLink) {
  NvmeHost host("host", "tiny buffer.size=1MiB pcie.lanes=1 pcie.lane_rate=10MB/s");
  host.run([&] {
    const double start = sc_core::sc_time_stamp().to_seconds();
    EXPECT_EQ(host.io({8, 1, 0, 0, 127}).status, 0);
    EXPECT_LT(sc_core::sc_time_stamp().to_seconds() - start, 65536 / 10e6 / 10);
  });
}

TEST(NvmeCommands, RefusesWhatIsOutOfBoundsAndChangesNothing) {
  NvmeHost host("host", "tiny nvme.namespaces=2");
  const std::string block(512, 'x');
  host.run([&] {
    host.write(1, 0, block);
    for (const std::uint32_t nsid : {0U, 3U, ~0U})
      EXPECT_EQ(host.write(nsid, 0, block).status, 0xb);
    for (const std::uint64_t lba : {tiny_sectors / 2, ~std::uint64_t{0}})
      EXPECT_EQ(host.write(1, lba, block).status, 0x80);
    EXPECT_EQ(host.read(1, 0, 2048).status, 0);
    EXPECT_EQ(host.read(1, 0, 2049).status, 2);
    EXPECT_EQ(host.io({.opcode = 1, .nsid = 2, .flags = 1}, block).status, 2);  // Fused.
    EXPECT_EQ(host.io({9, 1, 1, 4}, dsm_range(0, 1) + dsm_range(1, ~0U)).status, 0x80);
    EXPECT_EQ(host.io({9, 1, 0, 3}, dsm_range(0, 1)).status, 0);  // Only hints.
    EXPECT_EQ(host.read(1, 0, 1).data, block);
    EXPECT_EQ(host.read(2, 0, 1).data, std::string(512, '\0'));
  });
}

void expect_to_match_arrays(std::uint32_t block, const std::string& words) {
  NvmeHost host("host", "tiny geometry.pages_per_block=8 nvme.namespaces=2 " + words);
  host.block_bytes = block;
  Random random(3, "commands");
  host.run([&] {
    EXPECT_EQ(host.identify(0, 1).at(130, 1), std::countr_zero(block));
    const std::uint64_t size = host.identify(0, 1).at(0, 8);
    std::vector<std::string> arrays(3, std::string(size * block, '\0'));
    for (int count = 0; count < 500; ++count) {
      const auto nsid = static_cast<std::uint32_t>(1 + random.below(2));
      const auto blocks = static_cast<std::uint32_t>(1 + random.below(24576 / block));
      const std::uint64_t lba = random.below(size - blocks + 1);
      host.data_offset = random.chance(0.5) ? 0 : 4 * random.below(1024);
      host.list_offset = 4096 - 8 * (1 + random.below(8));
      std::string bytes(blocks * block, '\0');
      const std::uint64_t draw = random.below(10);
      if (draw < 3) {
        bytes = arrays[nsid].substr(lba * block, bytes.size());
        EXPECT_TRUE(host.read(nsid, lba, blocks).data == bytes) << count;
      } else if (draw == 3) {
        host.io({8, nsid, lba, 0, blocks - 1});
      } else if (draw == 4) {
        host.io({9, nsid, 1, 4}, dsm_range(lba, 1) + dsm_range(lba + 1, blocks - 1));
      } else {
        bytes = random_bytes(random, bytes.size());
        host.write(nsid, lba, bytes);
      }
      arrays[nsid].replace(lba * block, bytes.size(), bytes);
    }
    for (const std::uint32_t nsid : {1U, 2U})
      EXPECT_TRUE(host.read(nsid, 0, size).data == arrays[nsid]);
    EXPECT_EQ(host.log(2, 512).at(176, 8), 0);
  });
  EXPECT_GT(host.drive.statistics().at("flash.programs.gc"), 0);
}

TEST(NvmeCommands, RandomCommandsMatchPlainArrays) { expect_to_match_arrays(512, ""); }

TEST(NvmeCommands, RandomCommandsMatchPlainArraysOfLargeBlocks) {
  expect_to_match_arrays(4096, "nvme.lba_size=4KiB ftl.scheme=dftl host.queue_depth=1");
}

TEST(NvmeCommands, RefusesADriveThatItCannotDescribe) {
  const auto refusal = [](const std::string& words, NvmeOptions options = {}) {
    return refusal_of([&] {
      NvmeDrive(sc_core::sc_gen_unique_name("drive"), checked_settings("tiny " + words), options);
    });
  };
  EXPECT_THAT(refusal("host.interface=sata"), HasSubstr("host.interface"));
  EXPECT_THAT(refusal("nvme.lba_size=1536B"), HasSubstr("power of two"));
  EXPECT_THAT(refusal("nvme.lba_size=4KiB ftl.mapping_unit=2KiB"), HasSubstr("mapping unit"));
  EXPECT_THAT(refusal("", {.io_queues = 0}), HasSubstr("io_queues"));
  EXPECT_THAT(refusal("", {.interrupts = 33}), HasSubstr("interrupts"));
}

}  // namespace
}  // namespace ssdtlm::test
