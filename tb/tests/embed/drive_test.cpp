// The drive as a platform sees it, with the monitors on.

#include <sys/resource.h>
#include <sysc/kernel/sc_spawn.h>

#include <deque>

#include "tb/public/ftl.hpp"
#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using Asked = CommandExtension::Kind;
using sc_core::sc_time;
using sc_core::SC_US;
using testing::HasSubstr;

/// 4096 bytes cross the bus in 20.48 us, so a read takes 100 us and a write 500 us.
const std::string round_times =
    "tiny ideal bus.rate=200MT/s nand.t_read=79.52us nand.t_program=479.52us ";

const std::string two_small_dies =
    "tiny geometry.chips_per_channel=2 geometry.blocks_per_plane=48 geometry.pages_per_block=8 "
    "ftl.spare_factor=0.4 ";

/// Random commands, and what a plain array of bytes says of their responses.
class RandomTraffic {
 public:
  explicit RandomTraffic(std::uint64_t capacity) : content_(capacity, '\0') {}

  Transfer& next() {
    const std::size_t length = 512 * (1 + random_.below(24));
    const std::uint64_t address = 512 * random_.below((content_.size() - length) / 512 + 1);
    const std::uint64_t draw = random_.below(100);
    if (draw < 5) return add(tlm::TLM_WRITE_COMMAND, address + 1, content_.substr(0, length));
    if (draw < 7) return add(tlm::TLM_IGNORE_COMMAND, 0, "").ask_for(Asked::flush);
    if (draw < 35) {
      Transfer& read = add(tlm::TLM_READ_COMMAND, address, std::string(length, '?'));
      expected_.back() = content_.substr(address, length);
      return read;
    }
    const bool trim = draw < 39;
    const std::string bytes = trim ? std::string(length, '\0') : random_bytes(random_, length);
    content_.replace(address, length, bytes);
    if (trim) return add(tlm::TLM_IGNORE_COMMAND, address, bytes).ask_for(Asked::trim);
    Transfer& write = add(tlm::TLM_WRITE_COMMAND, address, bytes);
    return draw < 44 ? write.ask_for(Asked::force_unit_access) : write;
  }

  void expect_right_responses() const {
    for (std::size_t index = 0; index < sent_.size(); ++index) {
      const Transfer& sent = sent_[index];
      ASSERT_EQ(sent.get_response_status(), sent.get_address() % 512 == 0
                                                ? tlm::TLM_OK_RESPONSE
                                                : tlm::TLM_ADDRESS_ERROR_RESPONSE);
      ASSERT_TRUE(sent.bytes == expected_[index]) << "command " << index;
      ASSERT_EQ(sent.get_ref_count(), 1);
    }
  }

  [[nodiscard]] const std::string& content() const { return content_; }

 private:
  Transfer& add(tlm::tlm_command command, std::uint64_t address, const std::string& bytes) {
    expected_.push_back(bytes);
    return sent_.emplace_back(command, address, bytes);
  }

  Random random_{7, "traffic"};
  std::string content_;
  std::deque<Transfer> sent_;
  std::vector<std::string> expected_;
};

void expect_to_store_bytes(const std::string& words) {
  constexpr int commands = 1500;
  Drive drive("drive", checked_settings(two_small_dies + "host.queue_depth=6 " + words));
  PlatformHost host("host", drive.host);
  RandomTraffic traffic(drive.capacity());
  host.run([&] {
    for (int count = 0; count < commands; ++count) {
      if (count % 20 == 19) {
        host.transport(traffic.next());
      } else {
        host.post(traffic.next());
      }
    }
    host.wait_for_responses();
    EXPECT_TRUE(host.read(0, drive.capacity()) == traffic.content());
  });
  traffic.expect_right_responses();
  EXPECT_GT(host.requests_held_back(), 0);
  EXPECT_GT(drive.statistics().at("flash.erases.total"), 0);
  EXPECT_EQ(drive.statistics().at("check.host_transactions"), commands + 1);
}

class EmbeddedScheme : public testing::TestWithParam<std::string> {};

TEST_P(EmbeddedScheme, StoresTheBytesOfBlockingAndNonBlockingTraffic) {
  expect_to_store_bytes("ftl.scheme=" + GetParam());
}

FOR_EVERY_SCHEME(EmbeddedScheme);

TEST(EmbeddedDrive, KeepsItsBytesThroughPowerCuts) {
  Drive drive("drive", checked_settings(two_small_dies +
                                        "ftl.scheme=dftl precondition.mode=full power.max_cuts=20 "
                                        "power.spacing=random power.cut_at_operation=1000"));
  PlatformHost host("host", drive.host);
  Random random(3, "bytes");
  std::string content(drive.capacity(), '\0');
  std::deque<Transfer> posted;
  host.run([&] {
    for (int count = 0; count < 1000; ++count) {
      const std::uint64_t address = 512 * random.below(content.size() / 512 - 16);
      const std::string bytes = random_bytes(random, 512 * (1 + random.below(16)));
      content.replace(address, bytes.size(), bytes);
      Transfer& write = posted.emplace_back(tlm::TLM_WRITE_COMMAND, address, bytes);
      if (count % 8 == 0) {
        host.transport(write);
      } else {
        host.post(write);
      }
    }
    host.wait_for_responses();
    EXPECT_TRUE(host.read(0, drive.capacity()) == content);
  });
  EXPECT_EQ(drive.statistics().at("power.cuts"), 20);
  EXPECT_GT(drive.statistics().at("power.torn_pages"), 0);
}

TEST(EmbeddedDrive, StoresBytesBehindSataAndABuffer) {
  expect_to_store_bytes("host.interface=sata sata.tags=4 buffer.size=128KiB");
}

TEST(EmbeddedDrive, StoresBytesWithInterruptsSmallUnitsAndAWornStart) {
  expect_to_store_bytes(
      "nvme.interrupts=true nvme.coalesce_count=3 ftl.mapping_unit=1KiB precondition.mode=steady");
}

TEST(EmbeddedDrive, TakesBothKindsOfTransportInTheOrderOfTheirAnnotatedTimes) {
  Drive drive("drive", checked_settings(round_times));
  PlatformHost host("host", drive.host);
  host.run([&] {
    Transfer late(tlm::TLM_WRITE_COMMAND, 0, std::string(4096, 'b'));
    sc_core::sc_spawn(
        [&] { EXPECT_EQ(host.write(0, std::string(4096, 'a')), sc_time(500, SC_US)); });
    host.post(late.ask_for(Asked::none), sc_time(5000, SC_US));
    host.wait_for_responses();
    EXPECT_EQ(host.read(0, 4096), late.bytes);
  });
}

TEST(EmbeddedDrive, AThreadMayBeResetInABlockingCall) {
  Drive drive("drive", checked_settings(round_times));
  PlatformHost host("host", drive.host);
  Transfer write(tlm::TLM_WRITE_COMMAND, 0, std::string(4096, 'a'));
  host.run([&] {
    sc_core::sc_process_handle writer = sc_core::sc_spawn([&] { host.transport(write); });
    sc_core::wait(100, SC_US);
    writer.reset();
    sc_core::wait(writer.terminated_event());
    EXPECT_EQ(sc_core::sc_time_stamp(), sc_time(1000, SC_US));  // Behind its first write.
  });
  EXPECT_THAT(drive.warnings(), testing::Not(testing::Contains(HasSubstr("stuck"))));
}

TEST(EmbeddedDrive, SaysWhenItIsStuck) {
  struct Stuck final : Ftl {
    explicit Stuck(FirmwareContext& /*context*/) {}
    void read(Task& task, std::span<Piece> /*pieces*/) override {
      task.wait_until(Stage::map_miss, "a miracle", [] { return false; });
    }
    void write(Task& /*task*/, std::span<Piece> /*pieces*/) override {}
    void trim(Task& /*task*/, LogicalUnit /*first*/, std::uint32_t /*units*/) override {}
  };
  Registry<FtlFactory>::add({"stuck", "", FtlFactory::construct<Stuck>});
  Drive drive("drive", checked_settings("tiny ftl.scheme=stuck"));
  PlatformHost host("host", drive.host);
  Transfer read(tlm::TLM_READ_COMMAND, 0, std::string(512, '?'));
  host.start([&] { host.transport(read); });
  sc_core::sc_start();
  EXPECT_THAT(drive.warnings(), testing::Contains(HasSubstr("a miracle")));
}

TEST(EmbeddedDrive, BlocksForTheCommandsLatencyAfterItsAnnotatedDelay) {
  Drive drive("drive", checked_settings(round_times));
  PlatformHost host("host", drive.host);
  host.run([&] {
    EXPECT_EQ(host.write(0, std::string(4096, 'a')), sc_time(500, SC_US));
    Transfer read(tlm::TLM_READ_COMMAND, 0, std::string(4096, '?'));
    sc_time delay(30, SC_US);
    host.socket->b_transport(read, delay);
    EXPECT_EQ(sc_core::sc_time_stamp() + delay, sc_time(630, SC_US));
  });
}

TEST(EmbeddedDrive, FlushAndForcedAccessWaitForTheFlash) {
  Drive drive("drive", checked_settings(round_times + "buffer.size=1MiB"));
  PlatformHost host("host", drive.host);
  host.run([&] {
    EXPECT_EQ(host.write(0, std::string(4096, 'a')), sc_core::SC_ZERO_TIME);
    Transfer flush(tlm::TLM_IGNORE_COMMAND, 0, "");
    EXPECT_EQ(host.transport(flush.ask_for(Asked::flush)), sc_time(500, SC_US));
    Transfer forced(tlm::TLM_WRITE_COMMAND, 4096, std::string(4096, 'b'));
    EXPECT_EQ(host.transport(forced.ask_for(Asked::force_unit_access)), sc_time(500, SC_US));
  });
}

struct BadPayload {
  tlm::tlm_response_status response;
  std::function<void(Transfer&)> spoil;
};

std::vector<BadPayload> bad_payloads(std::uint64_t capacity) {
  static unsigned char enable = TLM_BYTE_DISABLED;
  return {
      {tlm::TLM_ADDRESS_ERROR_RESPONSE, [](Transfer& t) { t.set_address(100); }},
      {tlm::TLM_ADDRESS_ERROR_RESPONSE, [=](Transfer& t) { t.set_address(capacity - 512); }},
      {tlm::TLM_ADDRESS_ERROR_RESPONSE, [](Transfer& t) { t.set_address(~std::uint64_t{511}); }},
      {tlm::TLM_BURST_ERROR_RESPONSE, [](Transfer& t) { t.set_data_length(1000); }},
      {tlm::TLM_BURST_ERROR_RESPONSE, [](Transfer& t) { t.set_streaming_width(512); }},
      {tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE,
       [](Transfer& t) {
         t.set_byte_enable_ptr(&enable);
         t.set_byte_enable_length(1);
       }},
      {tlm::TLM_COMMAND_ERROR_RESPONSE,
       [](Transfer& t) { t.set_command(tlm::TLM_IGNORE_COMMAND); }},
      {tlm::TLM_COMMAND_ERROR_RESPONSE, [](Transfer& t) { t.ask_for(Asked::trim); }},
      {tlm::TLM_COMMAND_ERROR_RESPONSE,
       [](Transfer& t) { t.ask_for(Asked::force_unit_access).set_read(); }},
      {tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE,
       [](Transfer& t) {
         t.ask_for(Asked::trim).set_command(tlm::TLM_IGNORE_COMMAND);
         t.set_byte_enable_ptr(&enable);
         t.set_byte_enable_length(1);
       }},
  };
}

/// Tries each with both kinds of transport.
void expect_refusals(Drive& drive, const std::vector<BadPayload>& payloads) {
  PlatformHost host("host", drive.host);
  host.run([&] {
    for (const auto& [response, spoil] : payloads) {
      for (const bool blocking : {true, false}) {
        Transfer transfer(tlm::TLM_WRITE_COMMAND, 0, std::string(1024, 'x'));
        spoil(transfer);
        if (blocking) host.transport(transfer);
        if (!blocking) host.post(transfer);
        host.wait_for_responses();
        EXPECT_EQ(transfer.get_response_status(), response) << transfer.get_response_string();
      }
    }
    EXPECT_EQ(host.read(0, 2048), std::string(2048, '\0'));
  });
  EXPECT_EQ(drive.statistics().at("ftl.bytes_written"), 0);
}

TEST(EmbeddedDrive, GivesTheStandardErrorResponses) {
  Drive drive("drive", checked_settings("tiny"));
  expect_refusals(drive, bad_payloads(drive.capacity()));
}

TEST(EmbeddedDrive, WithoutAMonitorAlsoRefusesWhatTheProtocolForbids) {
  Drive drive("drive", read_settings({"tiny"}));
  expect_refusals(
      drive, {{tlm::TLM_BURST_ERROR_RESPONSE, [](Transfer& t) { t.set_data_length(0); }},
              {tlm::TLM_BURST_ERROR_RESPONSE, [](Transfer& t) { t.set_streaming_width(0); }},
              {tlm::TLM_GENERIC_ERROR_RESPONSE, [](Transfer& t) { t.set_data_ptr(nullptr); }}});
}

TEST(EmbeddedDrive, OffersNeitherDirectNorDebugAccess) {
  Drive drive("drive", checked_settings("tiny"));
  PlatformHost host("host", drive.host);
  host.run([&] {
    Transfer read(tlm::TLM_READ_COMMAND, 0, std::string(512, '?'));
    tlm::tlm_dmi access;
    EXPECT_FALSE(host.socket->get_direct_mem_ptr(read, access));
    EXPECT_GE(access.get_end_address(), drive.capacity());
    EXPECT_EQ(host.socket->transport_dbg(read), 0);
  });
}

TEST(EmbeddedDrive, StopsAHostThatEndsAResponseThatHasNotBegun) {
  Drive drive("drive", read_settings({"tiny"}));
  PlatformHost host("host", drive.host);
  host.run([&] {
    Transfer read(tlm::TLM_READ_COMMAND, 0, std::string(512, '?'));
    tlm::tlm_phase phase = tlm::END_RESP;
    sc_time delay;
    EXPECT_THROW(host.socket->nb_transport_fw(read, phase, delay), Fault);
  });
}

TEST(EmbeddedDrive, HasItsImagesAtTimeZeroWithCountersAtZero) {
  const Sandbox sandbox;
  Random random(1, "image");
  const std::string large = random_bytes(random, 300'000);
  Drive drive("drive", checked_settings(round_times + "buffer.size=1MiB"));
  drive.load_image(sandbox.write("large", large), 4096);
  drive.load_image(sandbox.write("patch", "patch"), 4096 + 512);
  PlatformHost host("host", drive.host);
  host.run([&] {
    EXPECT_EQ(host.read(8192, 4096), large.substr(4096, 4096));
    EXPECT_EQ(sc_core::sc_time_stamp(), sc_time(100, SC_US));  // From flash, not from the buffer.
    std::string expected = std::string(4096, '\0') + large;
    expected.replace(4096 + 512, 512, "patch" + std::string(507, '\0'));
    expected.resize(400 * 1024);
    EXPECT_TRUE(host.read(0, expected.size()) == expected);
  });
  EXPECT_EQ(drive.statistics().at("flash.programs.total"), 0);
  EXPECT_THAT(refusal_of([&] { drive.load_image(sandbox.path("patch")); }), HasSubstr("started"));
}

TEST(EmbeddedDrive, ReportsAnImageThatHasShrunkByTheStart) {
  const Sandbox sandbox;
  Drive drive("drive", read_settings({"tiny"}));
  drive.load_image(sandbox.write("image", std::string(4096, 'x')));
  const PlatformHost host("host", drive.host);
  sandbox.write("image", "x");
  EXPECT_THAT([] { sc_core::sc_start(); },
              testing::ThrowsMessage<sc_core::sc_report>(HasSubstr("cannot read the image")));
}

TEST(EmbeddedDrive, RefusesAnImageThatItCannotLoad) {
  const Sandbox sandbox;
  Drive drive("drive", read_settings({"tiny"}));
  const auto refusal = [&](const std::string& name, std::uint64_t address) {
    return refusal_of([&] { drive.load_image(sandbox.path(name), address); });
  };
  sandbox.write("image", std::string(513, 'x'));
  EXPECT_THAT(refusal("missing", 0), HasSubstr("missing': No such file"));
  EXPECT_THAT(refusal(".", 0), HasSubstr("directory"));
  EXPECT_THAT(refusal("image", 100), HasSubstr("multiple of 512"));
  EXPECT_THAT(refusal("image", drive.capacity() - 512), HasSubstr("do not fit"));
  EXPECT_THAT(refusal("image", ~std::uint64_t{511}), HasSubstr("do not fit"));
}

TEST(EmbeddedDrive, APlatformCanGoOnAfterSettingsWereRefused) {
  EXPECT_THAT(
      refusal_of([] { const Drive bad("bad", checked_settings("tiny ftl.spare_factor=0")); }),
      HasSubstr("ftl.spare_factor"));
  Drive drive("drive", checked_settings(round_times));
  PlatformHost host("host", drive.host);
  host.run([&] { EXPECT_EQ(host.write(0, std::string(4096, 'a')), sc_time(500, SC_US)); });
}

/// Each drive must behave as `ssdtlm run` does with it alone.
TEST(EmbeddedDrive, SeveralShareNothingAndMatchTheCommand) {
  const std::string worn = two_small_dies + "precondition.mode=steady ";
  const std::vector<std::string> designs{worn + "gc.policy=d-choices", worn + "gc.policy=d-choices",
                                         worn + "ftl.scheme=dftl ftl.map_cache=1KiB",
                                         worn + "ftl.scheme=vpi precondition.mode=full"};
  std::vector<Io> trace;
  Random random(1, "trace");
  for (int count = 0; count < 300; ++count)
    trace.push_back({.op = random.chance(0.7) ? 'w' : 'r', .offset = 4096 * random.below(400)});
  std::vector<Result> alone;
  alone.reserve(designs.size());
  for (const std::string& words : designs)
    alone.push_back(simulate(words + " trace.queue_depth=1 trace.address_policy=error", trace));

  std::deque<Drive> drives;
  std::deque<PlatformHost> hosts;
  for (std::size_t index = 0; index < designs.size(); ++index) {
    drives.emplace_back(sc_core::sc_gen_unique_name("drive"), checked_settings(designs[index]));
    PlatformHost& host =
        hosts.emplace_back(sc_core::sc_gen_unique_name("host"), drives.back().host);
    host.start([&, index] {
      for (std::size_t row = 0; row < trace.size(); ++row) {
        Transfer transfer(trace[row].op == 'w' ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND,
                          trace[row].offset, std::string(4096, static_cast<char>('a' + index)));
        ASSERT_NEAR(host.transport(transfer).to_seconds() * 1e9,
                    alone[index].rows[row].at("latency_ns"), 1e-4)
            << designs[index] << ", request " << row;
      }
      EXPECT_EQ(host.read(0, 400 * 4096).find_first_not_of({'\0', static_cast<char>('a' + index)}),
                std::string::npos);
    });
  }
  sc_core::sc_start();
  for (std::size_t index = 0; index < designs.size(); ++index) {
    EXPECT_TRUE(hosts[index].finished());
    EXPECT_GT(drives[index].statistics().at("flash.erases.total"), 0);
  }
}

TEST(EmbeddedDrive, WarnsOfWhatHadNoEffectOnItAlone) {
  Settings settings = checked_settings("tiny ftl.scheme=dftl ftl.map_cache=4KiB");
  const Drive cached("cached", settings);
  settings.set("ftl.scheme", "page");
  const Drive plain("plain", settings);
  EXPECT_THAT(cached.warnings(), testing::Not(testing::Contains(HasSubstr("ftl.map_cache"))));
  EXPECT_THAT(plain.warnings(), testing::Contains(HasSubstr("ftl.map_cache")));
}

TEST(EmbeddedDrive, NeedsNoMemoryForWhatWasNotWritten) {
  constexpr std::uint64_t mib = 1024 * 1024;
  const auto peak = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
  };
  const std::uint64_t without_drive = peak();
  Drive drive("drive", checked_settings("enterprise-4tb buffer.size=0B"));
  PlatformHost host("host", drive.host);
  Random random(1, "bytes");
  const auto growth_by_64_mib = [&] {
    const std::uint64_t before = peak();
    for (int count = 0; count < 512; ++count)
      host.write(4096 * random.below(drive.capacity() / 4096 - 32), random_bytes(random, mib / 8));
    return peak() - before;
  };
  host.run([&] {
    const std::uint64_t empty = peak() - without_drive;
    const std::uint64_t first = growth_by_64_mib();
    const std::uint64_t second = growth_by_64_mib();
    RecordProperty("mib", fmt::format("{} {} {}", empty / mib, first / mib, second / mib));
    EXPECT_LT(empty, 32 * mib);
    EXPECT_LT(first, 96 * mib);
    EXPECT_LT(second, 96 * mib);
  });
}

}  // namespace
}  // namespace ssdtlm::test
