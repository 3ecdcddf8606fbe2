// Registers, queues, DMA and interrupts; and what a fabric needs of the controller.

#include <sysc/kernel/sc_spawn.h>

#include <deque>

#include <gmock/gmock.h>

#include "hw/nvme/controller.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/nvme/driver.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t no_memory = std::uint64_t{1} << 40U;
constexpr Sqe get_queue_count{0xa, 0, 7};
constexpr Sqe event_request{0xc};

void pause_us(double us) { sc_core::wait(us, sc_core::SC_US); }

/// The nanoseconds from the doorbell to the interrupt, and those that `ssdtlm run` gives.
std::pair<double, double> time_lone_read(const std::string& drive, double memory_ns) {
  const std::string words = drive + " geometry.blocks_per_plane=64 precondition.mode=full";
  const Result run = simulate(words + " trace.address_policy=error", {Io{.offset = 40960}});
  NvmeHost host("host", words);
  host.memory_latency = sc_core::sc_time(memory_ns, sc_core::SC_NS);
  double taken = 0;
  host.run([&] {
    pause_us(1);
    const double start = sc_core::sc_time_stamp().to_seconds();
    host.submit(1, {2, 1, 80, 0, 7}, std::string(4096, '?'));
    sc_core::wait(host.lines[0].posedge_event());
    taken = (sc_core::sc_time_stamp().to_seconds() - start) * 1e9;
    EXPECT_EQ(host.poll(1).value().status, 0);
  });
  EXPECT_EQ(host.drive.statistics().at("flash.reads.host"), 1);
  return {taken, run.rows.at(0).at("latency_ns")};
}

TEST(NvmePcie, ALoneReadTakesTheTimeOfARun) {
  const auto [taken, of_run] = time_lone_read("tiny", 0);
  EXPECT_NEAR(taken, of_run, 1e-3);
}

TEST(NvmePcie, TheMemoryAddsThreeAccessesToALoneRead) {
  const auto [taken, of_run] = time_lone_read("tiny geometry.channels=2 defaults=modern", 100);
  EXPECT_NEAR(taken, of_run + 300, 1e-3);
  EXPECT_NEAR(taken, of_run, 0.02 * of_run);
}

TEST(NvmePcie, HasTheRegistersOfTheSpecification) {
  NvmeHost host("host", "tiny host.queue_depth=31");
  host.run_disabled([&] {
    const std::uint64_t cap = host.get(0, 8);
    EXPECT_EQ(cap, host.get(4) << 32U | host.get(0));
    EXPECT_EQ(cap & 0x7'ffffU, 0x1'001f);    // MQES, CQR, and round robin only.
    EXPECT_EQ(cap >> 32U & 0x1fffU, 0x820);  // DSTRD and CSS.
    EXPECT_EQ(cap >> 48U & 0xffU, 0x40);     // Pages of 4 to 64 KiB.
    EXPECT_EQ(host.get(8), 0x2'0000);
    for (const std::uint64_t offset : {0x00, 0x08, 0x1c, 0x20, 0x38, 0xffc, 0x1000, 0x3ffc}) {
      const std::uint64_t before = host.get(offset);
      host.set(offset, 0xffff'ffff);
      EXPECT_EQ(host.get(offset), before) << offset;
    }
    host.set(0x28, ~0ULL, 8);
    EXPECT_EQ(host.get(0x28, 8), ~0xfffULL);
    std::uint64_t value = 0;
    EXPECT_EQ(host.access(tlm::TLM_READ_COMMAND, 0, value, 2), tlm::TLM_BURST_ERROR_RESPONSE);
    for (const std::uint64_t offset : {0x14ULL, 0x4000ULL, 0x1'0000'0000ULL}) {
      EXPECT_EQ(host.access(tlm::TLM_WRITE_COMMAND, offset, value, 8),
                tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }

    host.set(0x14, NvmeHost::usual_cc);  // The admin queues have no size.
    EXPECT_EQ(host.get(0x1c) & 2U, 2);
    host.disable();
    host.set(0x24, 0x1'0001);
    for (const std::uint32_t bad : {0x11U, 5U << 7U | 1U, 0x801U}) {  // CSS, MPS, AMS
      host.set(0x14, bad);
      EXPECT_EQ(host.get(0x1c), 2);
      host.disable();
    }
    host.enable(NvmeHost::usual_cc | 2U << 7U);
    host.create_pair(1, 2);
    host.data_offset = 12'000;
    Random random(1, "bytes");
    const std::string data = random_bytes(random, 65536);
    host.write(1, 0, data);
    host.data_offset = 0;
    EXPECT_TRUE(host.read(1, 0, 128).data == data);
  });
}

TEST(NvmePcie, RefusesBadQueues) {
  NvmeHost host("host", "tiny host.queue_depth=15", {.io_queues = 3, .interrupts = 2});
  const auto status = [&](std::uint8_t opcode, std::uint32_t d10, std::uint32_t d11 = 1,
                          std::uint64_t base = 0) {
    return host.admin({.opcode = opcode, .d10 = d10, .d11 = d11, .prp1 = base}).status;
  };
  host.run([&] {
    for (const std::uint8_t create : {1, 5}) {
      for (const std::uint32_t id : {0, 1, 4}) EXPECT_EQ(status(create, 0x3'0000 + id), 0x101);
      for (const std::uint32_t size : {0, 16}) EXPECT_EQ(status(create, size << 16U | 2), 0x102);
      EXPECT_EQ(status(create, 0x3'0002, 0x1'0000), 2);
      EXPECT_EQ(status(create, 0x3'0002, 0x1'0001, 64), 0x13);
    }
    EXPECT_EQ(status(5, 0x3'0002, 0x2'0003), 0x108);
    EXPECT_EQ(status(1, 0x3'0002, 0x2'0001), 0x100);
    EXPECT_EQ(status(1, 0x3'0002, 0x0'0001), 0x101);
    EXPECT_THAT((std::vector{status(4, 1), status(0, 0), status(0, 2), status(4, 0), status(0, 1),
                             status(4, 1), status(4, 1)}),
                ElementsAre(0x10c, 0x101, 0x101, 0x101, 0, 0, 0x101));
  });
}

TEST(NvmePcie, NeverOverrunsACompletionQueue) {
  NvmeHost host("host", "tiny");
  host.run([&] {
    host.create_pair(2, 4);
    std::deque<unsigned> ids;
    for (int count = 0; count < 6; ++count) {
      ids.push_back(host.submit(2, {0, 1}));
      pause_us(100);
    }
    for (const unsigned sq_head : {1, 2, 3, 2, 2, 2}) {
      const Cqe completion = host.poll(2, false).value();
      EXPECT_THAT((std::vector{completion.id, completion.sq_id, completion.sq_head}),
                  ElementsAre(ids.front(), 2, sq_head));
      ids.pop_front();
      if (ids.size() != 3) continue;
      EXPECT_FALSE(host.poll(2));
      host.acknowledge(2);
      pause_us(1);
    }
  });
}

TEST(NvmePcie, ReportsBadDoorbellsAsEvents) {
  NvmeHost host("host", "tiny");
  host.run([&] {
    host.submit(0, event_request);
    host.set(0x1010, 1);
    EXPECT_EQ(host.reap(0).result, 0x1'0000);
    host.submit(0, event_request);
    host.set(0x100c, 1);  // It acknowledges a completion that is not there.
    pause_us(1);
    EXPECT_FALSE(host.poll(0));  // Masked, until the log is read.
    const Cqe errors = host.log(1, 64);
    EXPECT_EQ(errors.at(0, 8), 2);
    EXPECT_EQ(errors.at(8, 4), 0xffff'ffff);
    EXPECT_EQ(host.io({0, 1}).status, 0);

    host.set(0x1008, 64);
    EXPECT_EQ(host.reap(0).result, 0x1'0100);
    host.submit(1, {0, 1});
    pause_us(1000);
    EXPECT_FALSE(host.poll(1));
    host.admin({0, 0, 1});
    host.admin({4, 0, 1});
    host.create_pair(1, 4);
    EXPECT_EQ(host.io({0, 1}).status, 0);
  });
}

TEST(NvmePcie, EventRequestsWaitAndCanBeAborted) {
  NvmeHost host("host", "tiny");
  host.run([&] {
    std::vector<unsigned> ids(4);
    for (unsigned& id : ids) id = host.submit(0, event_request);
    EXPECT_EQ(host.admin(event_request).status, 0x105);
    host.submit(0, {8, 0, ids[1] << 16U});
    const Cqe aborted = host.reap(0);
    EXPECT_EQ(aborted.id, ids[1]);
    EXPECT_EQ(aborted.status, 7);
    EXPECT_EQ(host.reap(0).result, 0);
    EXPECT_EQ(host.admin({8, 0, ids[1] << 16U}).result, 1);

    host.admin({9, 0, 0xb, 2});
    host.submit(0, {9, 0, 4, 299});
    host.reap(0);
    EXPECT_EQ(host.reap(0).result, 0x2'0101);
    EXPECT_EQ(host.log(2, 512).at(0, 1), 2);
  });
}

TEST(NvmePcie, AbortsOnlyWhatTheDriveHasNotSeen) {
  NvmeHost host("host", "tiny host.queue_depth=1 buffer.size=0B");
  host.run([&] {
    std::vector<unsigned> ids;
    for (std::uint64_t lba = 0; lba < 3; ++lba) {
      ids.push_back(host.submit(1, {1, 1, lba}, std::string(512, 'x')));
      pause_us(1);
    }
    EXPECT_EQ(host.admin({8, 0, ids[0] << 16U | 1}).result, 1);
    EXPECT_EQ(host.admin({8, 0, ids[2] << 16U | 1}).result, 0);
    EXPECT_THAT((std::vector{host.reap(1).status, host.reap(1).status, host.reap(1).status}),
                ElementsAre(7, 0, 0));
    EXPECT_EQ(host.read(1, 1, 2).data, std::string(512, 'x') + std::string(512, '\0'));
  });
}

TEST(NvmePcie, AnAbortedCommandCompletesBeforeItsAbort) {
  NvmeHost host("host", "tiny host.queue_depth=1 buffer.size=0B");
  host.memory_latency = sc_core::sc_time(100, sc_core::SC_NS);
  host.run([&] {
    host.io({0, 1});  // In round robin, the admin queue would be next.
    unsigned last = 0;
    for (std::uint64_t lba = 0; lba < 3; ++lba) {
      last = host.submit(1, {1, 1, lba}, std::string(512, 'x'));
      pause_us(1);
    }
    EXPECT_EQ(host.admin({8, 0, last << 16U | 1}).result, 0);
    EXPECT_EQ(host.poll(1).value_or(Cqe{}).status, 7);
  });
}

TEST(NvmePcie, BadPrpsFailTheirCommandAlone) {
  NvmeHost host("host", "tiny");
  host.run([&] {
    const std::uint64_t page = host.new_pages(4096);
    const std::uint64_t list = host.new_pages(4096);
    host.memory.replace(page, 4096, std::string(4096, 'x'));
    const auto status = [&](std::uint32_t pages, std::uint64_t prp1, std::uint64_t prp2) {
      Sqe command{.opcode = 1, .nsid = 1, .d12 = 8 * pages - 1, .prp1 = prp1, .prp2 = prp2};
      const unsigned of_write = host.io(command).status;
      command.opcode = 2;
      command.d10 = 1000;
      EXPECT_EQ(host.io(command).status, of_write);
      return of_write;
    };
    EXPECT_EQ(status(1, page + 2, page), 0x13);
    EXPECT_EQ(status(2, page, page + 8), 0x13);
    EXPECT_EQ(status(3, page, list + 4), 0x13);
    host.memory.replace(list, 16, little_endian(page, 8) + little_endian(page + 512, 8));
    EXPECT_EQ(status(3, page, list), 0x13);
    host.memory.replace(list + 4088, 8,
                        little_endian(list + 4088, 8));  // A list that is its own next.
    EXPECT_EQ(status(3, page, list + 4088), 0x13);
    EXPECT_EQ(status(1, no_memory, 0), 4);
    EXPECT_EQ(status(2, page, ~0xfffULL), 4);
    EXPECT_EQ(status(3, page, no_memory), 4);
    EXPECT_EQ(host.io({.opcode = 2, .nsid = 1, .flags = 0x40}).status, 2);  // An SGL.
    EXPECT_EQ(host.drive.statistics().at("ftl.bytes_written"), 0);
    EXPECT_EQ(host.get(0x1c), 1);
  });
}

TEST(NvmePcie, AQueueOutsideTheMemoryIsFatalUntilAReset) {
  NvmeHost host("host", "tiny");
  host.run([&] {
    for (const bool completions_lost : {false, true}) {
      host.admin({.opcode = 5, .d10 = 0x3'0002, .d11 = 1, .prp1 = no_memory});
      host.admin({.opcode = 1,
                  .d10 = 0x3'0002,
                  .d11 = 0x2'0001,
                  .prp1 = completions_lost ? host.new_pages(1) : no_memory});
      EXPECT_EQ(host.get(0x1c), 1);
      host.set(0x1010, 1);
      host.await_status(2, 2);
      host.submit(0, get_queue_count);
      pause_us(100);
      EXPECT_FALSE(host.poll(0));
      host.disable();
      host.enable();
    }
    EXPECT_EQ(host.admin(get_queue_count).status, 0);
  });
}

TEST(NvmePcie, NothingReachesTheMemoryAfterAResetOrADeletion) {
  NvmeHost host("host", "tiny precondition.mode=full");
  host.memory_latency = sc_core::sc_time(10, sc_core::SC_US);
  host.run([&] {
    // From before the fetch until after the completion.
    for (int step = 0; step < 40; ++step) {
      host.submit(1, {2, 1, 0, 0, 15}, std::string(8192, '?'));
      pause_us(8.0 * step);
      if (step % 2 == 0) {
        EXPECT_EQ(host.admin({0, 0, 1}).status, 0);
      } else {
        host.disable();
      }
      const std::string before = host.memory;
      const double reads = host.drive.statistics().at("flash.reads.total");
      pause_us(1000);
      EXPECT_TRUE(host.memory == before) << step;
      EXPECT_EQ(host.drive.statistics().at("flash.reads.total"), reads) << step;
      host.disable();
      host.enable();
      host.create_pair(1, 4);
    }
  });
}

TEST(NvmePcie, InterruptsAreLevelsThatCanBeMaskedAndCoalesced) {
  NvmeHost host("host", "tiny", {.interrupts = 3});
  const auto levels_after = [&](double us) {
    pause_us(us);
    return host.lines[0].read() + 2 * host.lines[1].read() + 4 * host.lines[2].read();
  };
  const auto drain = [&] {
    while (host.poll(2)) continue;
    EXPECT_EQ(levels_after(1), 0);
  };
  host.run([&] {
    host.create_pair(2, 8, 2);
    host.submit(2, {0, 1});
    EXPECT_EQ(levels_after(50), 4);
    host.set(0xc, 4);
    EXPECT_EQ(host.get(0x10), 4);
    EXPECT_EQ(levels_after(1), 0);
    host.set(0x10, 4);
    EXPECT_EQ(levels_after(1), 4);
    drain();

    host.admin({9, 0, 8, 0x0502});  // Three completions, or 500 us.
    for (const int level : {0, 0, 4}) {
      host.submit(2, {0, 1});
      EXPECT_EQ(levels_after(50), level);
    }
    drain();
    host.submit(2, {0, 1});
    EXPECT_EQ(levels_after(490), 0);
    EXPECT_EQ(levels_after(60), 4);
    drain();
    host.admin({9, 0, 9, 0x1'0002});
    host.submit(2, {0, 1});
    host.submit(0, get_queue_count);
    EXPECT_EQ(levels_after(50), 5);
    host.disable();
    EXPECT_EQ(levels_after(1), 0);
  });
}

TEST(NvmePcie, SurvivesRandomCommandsAndRegisterWrites) {
  NvmeHost host("host",
                "tiny geometry.channels=2 geometry.pages_per_block=8 ftl.superblock_dies=2 "
                "nvme.namespaces=2 zns.namespaces=1 fdp.handles=2 ftl.spare_factor=0.5");
  host.memory_latency = sc_core::sc_time(1, sc_core::SC_US);
  Random random(5, "nonsense");
  const auto number = [&]() -> std::uint32_t {
    if (random.chance(0.5)) return random.below(2);
    if (random.chance(0.1)) return random.next();
    return random.below(4) << (8 * random.below(4)) | random.below(36);
  };
  const std::vector<std::uint8_t> opcodes{0,   1,    2,    4,    5,    6,    8,    9,   0xa,
                                          0xc, 0x12, 0x19, 0x1a, 0x1d, 0x79, 0x7a, 0x7d};
  host.run([&] {
    for (int round = 0; round < 200; ++round) {
      for (int count = 0; count < 40; ++count) {
        const std::uint64_t page = host.new_pages(1);
        Sqe command{opcodes[random.below(opcodes.size())],
                    number(),
                    number(),
                    number(),
                    number(),
                    number(),
                    0,
                    0,
                    page,
                    random.chance(0.9) ? page : number()};
        if (random.chance(0.8)) command.nsid = 1 + random.below(2);
        if (random.chance(0.7)) command.d11 = 0;
        host.submit(random.below(2), command);
        if (random.chance(0.02))
          host.set(4 * random.below(16) + 0x1000 * random.below(2), number());
        pause_us(static_cast<double>(5 + random.below(30)));
        while (host.poll(0) || host.poll(1)) continue;
      }
      host.disable();
      host.enable();
      host.create_pair(1, 64);
    }
    host.block_bytes = 4096;
    host.write(1, 0, std::string(4096, 'x'));
    EXPECT_EQ(host.read(1, 0, 1).data, std::string(4096, 'x'));
    EXPECT_GT(host.drive.statistics().at("ftl.bytes_written"), 10 * 4096);
  });
  EXPECT_THAT(host.drive.warnings(), testing::Each(testing::Not(testing::HasSubstr("stuck"))));
}

TEST(NvmePcie, HasImagesAndRecordsResultsAsAnyDrive) {
  const Sandbox sandbox;
  NvmeHost host("host", "tiny");
  host.drive.load_image(sandbox.write("image", std::string(512, 'i')), 1024);
  host.drive.record({.out = sandbox.path("out"), .vcd = sandbox.path("waves.vcd")});
  host.run([&] {
    EXPECT_EQ(host.read(1, 2, 1).data, std::string(512, 'i'));
    host.write(1, 8, std::string(8192, 'x'));
  });
  host.drive.write_results();
  const auto requests = nlohmann::json::parse(sandbox.read("out/results.json"))["requests"];
  EXPECT_EQ(requests["bytes_read"], 512);
  EXPECT_EQ(requests["bytes_written"], 8192);
}

/// A controller on a fabric of function calls.
struct Association : nvme::Transport {
  Association(nvme::Subsystem& subsystem, std::uint16_t id)
      : controller(subsystem, *this,
                   {.nqn = "nqn.test",
                    .controller_id = id,
                    .io_queues = 2,
                    .queue_entries = 128,
                    .fabric = nvme::Fabric{10, 5000, 0x10'0001, 64 + 8192}}) {}

  void complete(std::uint64_t /*tag*/, const nvme::Completion& completion,
                std::span<const std::byte> data) override {
    answers.push_back({.result = completion.result,
                       .status = static_cast<unsigned>(completion.status()),
                       .data = {reinterpret_cast<const char*>(data.data()), data.size()}});
  }
  void reset() override {}

  Cqe ask(std::uint16_t queue, const nvme::Command& command, const std::string& data = "") {
    answers.clear();
    controller.submit(queue, command, std::as_bytes(std::span(data)), 0);
    return answers.empty() ? Cqe{.status = ~0U} : answers.back();
  }

  nvme::Controller controller;
  std::vector<Cqe> answers;
};

TEST(NvmeFabric, ControllersComeAndGoAndShareTheDrive) {
  DriveModel model("model", checked_settings("tiny buffer.size=0B"));
  nvme::Subsystem subsystem("subsystem", model.hardware(), model.namespaces());
  subsystem.drive.bind(model.host);
  sc_core::sc_start();
  const nvme::Command identify{.opcode = 6, .cdw10 = 1};
  auto first = std::make_unique<Association>(subsystem, 7);
  EXPECT_EQ(first->ask(0, identify).status, 0xc);
  first->controller.set_property(0x14, NvmeHost::usual_cc);
  const Cqe own = first->ask(0, identify);
  EXPECT_THAT((std::vector{own.at(76, 1), own.at(78, 2), own.at(320, 2), own.at(514, 2),
                           own.at(536, 4), own.at(1792, 4), own.at(1796, 4)}),
              ElementsAre(2, 7, 10, 128, 0x10'0001, 516, 1));
  EXPECT_STREQ(&own.data[768], "nqn.test");
  EXPECT_EQ(first->ask(0, {.opcode = 0x18}).status, 0);
  EXPECT_EQ(first->ask(0, {.opcode = 0xa, .cdw10 = 0xf}).result, 5000);
  EXPECT_EQ(first->ask(0, {.opcode = 5}).status, 1);
  EXPECT_EQ(first->ask(1, {.opcode = 1, .nsid = 1}, "short").status, 0xf);

  Association second(subsystem, 8);
  second.controller.set_property(0x14, NvmeHost::usual_cc);
  first->ask(1, {.opcode = 1, .nsid = 1}, std::string(512, 'x'));
  first.reset();
  Association third(subsystem, 9);
  third.controller.set_property(0x14, NvmeHost::usual_cc);
  EXPECT_TRUE(second.controller.ready());
  EXPECT_FALSE(third.controller.ready());
  sc_core::sc_start();
  EXPECT_TRUE(subsystem.idle());
  for (Association* other : {&second, &third}) other->ask(2, {.opcode = 2, .nsid = 1});
  sc_core::sc_start();
  for (Association* other : {&second, &third})
    EXPECT_EQ(other->answers.at(0).data, std::string(512, 'x'));
}

}  // namespace
}  // namespace ssdtlm::test
