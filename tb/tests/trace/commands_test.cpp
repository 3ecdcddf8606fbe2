#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <nlohmann/json.hpp>

#include "tb/app/cli/command.hpp"
#include "tb/tests/trace/replay_support.hpp"

namespace ssdtlm::test {
namespace {

const std::string every_kind_of_request =
    "time_ns,device,op,offset,size,fua\n0,0,write,0,8192,1\n1000,0,read,8192,8192,0\n"
    "2000,5,write,4096,8192,0\n3000,5,trim,0,65536,0\n2000000000,0,flush,0,0,0\n";

nlohmann::json stats_of(std::vector<std::string> words) {
  words.insert(words.begin(), {"trace", "stats", "--json"});
  const Outcome outcome = Sandbox().ssdtlm(words);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

TEST(TraceCommands, StatsDescribeATrace) {
  const Sandbox sandbox;
  const std::string path = sandbox.write("t", every_kind_of_request);
  const nlohmann::json stats = stats_of({path});
  const auto expected = nlohmann::json::parse(R"({
      "format": "native", "requests": 5, "reads": 1, "writes": 2, "trims": 1, "flushes": 1,
      "bytes_read": 8192, "bytes_written": 16384, "duration_s": 2, "devices": 2, "iops": 2.5,
      "footprint_bytes": 24576, "sizes": [{"up_to": 8192, "requests": 3}]})");
  for (const auto& item : expected.items())
    EXPECT_EQ(stats[item.key()], item.value()) << item.key();
  for (const char* share : {"sequential_fraction", "unaligned_fraction", "across_page_fraction"}) {
    EXPECT_DOUBLE_EQ(stats[share].get<double>(), 1.0 / 3) << share;
  }
  EXPECT_EQ(stats["arrivals"]["requests"].front(), 4);
  EXPECT_EQ(stats["arrivals"]["requests"].back(), 1);
  EXPECT_EQ(stats_of({path, "--page-size", "4KiB"})["unaligned_fraction"], 0);
  EXPECT_TRUE(mentions(sandbox.ssdtlm({"trace", "stats", path}).out, "24 KiB on 2 device(s)"));
}

TEST(TraceCommands, ARangeOfTimeSelectsTheSameRequestsEverywhere) {
  const Sandbox sandbox;
  // Four requests a second, which are spread to its quarters.
  std::string text = "version,time,op,size,lbn\n";
  for (int i = 0; i < 12; ++i) text += fmt::format("1,{},28,512,{}\n", 100 + i / 4, i);
  const std::string path = sandbox.write("t", text);
  EXPECT_EQ(stats_of({path, "--set", "trace.from=500ms"})["requests"], 10);
  EXPECT_EQ(stats_of({path, "--set", "trace.until=1250ms"})["requests"], 5);
  for (const char* depth : {"open", "2"}) {
    EXPECT_EQ(replay_file(path, {{"from", "500ms"}, {"queue_depth", depth}}).requests.size(), 10U);
  }
}

TEST(TraceCommands, AMissingLastLineEndIsDescribedWithoutAWarning) {
  const std::string text = "time_ns,op,offset,size\n0,read,0,5120\n1000,read,0,512";
  const Replay cut = replay_text(text);
  EXPECT_TRUE(mentions(cut.notes, "Its last line, 3, has no line end"));
  EXPECT_EQ(cut.warnings, "");
  for (const char* rest : {"0\n", "0\r\n", "0\n# the end"}) {
    EXPECT_FALSE(mentions(replay_text(text + rest).notes, "no line end"));
  }
}

TEST(TraceCommands, APipeIsReadAsOftenAsNeeded) {
  const Outcome outcome = Sandbox().in_child([] {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0 || dup2(ends[0], STDIN_FILENO) < 0) return 1;
    if (write(ends[1], every_kind_of_request.data(), every_kind_of_request.size()) < 0) return 1;
    close(ends[1]);
    fmt::print("{} {}", replay_file("-").requests.size(),
               replay_file("-", {{"repeat", "3"}}).requests.size());
    return 0;
  });
  EXPECT_EQ(outcome.out, "5 15") << outcome.err;
}

TEST(TraceCommands, ConvertingThereAndBackKeepsEveryRequest) {
  const Sandbox sandbox;
  const std::string source = SSDTLM_SOURCE_DIR "/traces/synthetic-oltp.spc";
  for (const char* format : {"native", "spc", "msr", "five-column", "fio"}) {
    EXPECT_EQ(sandbox.ssdtlm({"trace", "convert", source, "there", "--to", format}).status, 0);
    EXPECT_EQ(stats_of({sandbox.path("there")})["format"], format);
    EXPECT_EQ(sandbox.ssdtlm({"trace", "convert", "there", "back", "--to", "spc"}).status, 0);
    EXPECT_TRUE(replay_file(sandbox.path("back")).text() == replay_file(source).text()) << format;
  }
}

TEST(TraceCommands, ConvertCountsWhatAFormatCannotHold) {
  const Sandbox sandbox;
  sandbox.write("t", every_kind_of_request);
  EXPECT_EQ(sandbox.ssdtlm({"trace", "convert", "t", "-"}).out, every_kind_of_request);
  EXPECT_TRUE(
      mentions(sandbox.ssdtlm({"trace", "convert", "t", "a.spc", "--drop=trims,flushes,fua"}).err,
               "written as spc"));
  EXPECT_TRUE(mentions(sandbox.ssdtlm({"trace", "convert", "t", "a.gz"}).err, "plain text"));
  const Outcome lossy = sandbox.ssdtlm(
      {"trace", "convert", "t", "out", "--to", "five-column", "--drop", "trims,flushes,fua"});
  EXPECT_EQ(sandbox.read("out"), "0 0 0 16 0\n1000 0 16 16 1\n2000 5 8 16 0\n");
  EXPECT_TRUE(mentions(lossy.err, "2 trim(s) and flush(es)"));
  EXPECT_TRUE(mentions(lossy.err, "1 request(s) lose their FUA"));
}

TEST(TraceCommands, AFailedConversionLeavesFilesAlone) {
  const Sandbox sandbox;
  sandbox.write("t", every_kind_of_request + "9,0,read\n");
  sandbox.write("out", "earlier");
  EXPECT_EQ(sandbox.ssdtlm({"trace", "convert", "t", "out"}).status, exit_bad_input);
  EXPECT_EQ(sandbox.read("out"), "earlier");
  EXPECT_TRUE(mentions(sandbox.ssdtlm({"trace", "convert", "t", "./t"}).err, "would replace"));
}

TEST(TraceCommands, FioAndTheSimulatorReadEachOthersLogs) {
  const Sandbox sandbox;
  const auto fio = [&](const std::string& options) {
    return sandbox.in_child([&] {
      execlp("sh", "sh", "-c", ("fio --name=job --output-format=json " + options).c_str(), nullptr);
      return 127;
    });
  };
  const Outcome recorded = fio("--filename=device0.img --size=64k --rw=write --write_iolog=log");
  if (recorded.status == 127) GTEST_SKIP() << "fio is not installed";
  EXPECT_EQ(replay_file(sandbox.path("log")).requests.size(), 16U);

  sandbox.write("t", "time_us,op,offset,size\n0,w,0,8192\n10,flush,0,0\n20,r,4096,512\n");
  ASSERT_EQ(sandbox.ssdtlm({"trace", "convert", "t", "ours", "--to", "fio"}).status, 0);
  const Outcome replayed = fio("--read_iolog=ours");
  ASSERT_EQ(replayed.status, 0) << replayed.err;
  const auto job = nlohmann::json::parse(replayed.out)["jobs"][0];
  EXPECT_EQ(job["write"]["io_bytes"], 8192);
  EXPECT_EQ(job["read"]["io_bytes"], 512);
  EXPECT_FALSE(mentions(sandbox.read("ours"), "3.34"));

  sandbox.write("t", "time_us,op,offset,size\n0,trim,0,512\n1,trim,512,512\n2,w,0,4096\n");
  const Outcome trims = sandbox.ssdtlm({"trace", "convert", "t", "trims", "--to", "fio"});
  EXPECT_TRUE(mentions(trims.err, "2 trim(s) need fio 3.34"));
  EXPECT_TRUE(mentions(sandbox.read("trims"), "trim 0 512 # trims need fio 3.34 or later\n"));
  EXPECT_EQ(replay_file(sandbox.path("trims")).text(),
            "trim 0+1 @0; trim 1+1 @1000; write 0+8 @2000");
  // An older fio passes over the trims, but every version must be able to parse their lines.
  const Outcome with_trims = fio("--read_iolog=trims --ioengine=null");
  EXPECT_EQ(with_trims.status, 0);
  EXPECT_FALSE(mentions(with_trims.out + with_trims.err, "bad iolog"));
}

/// Published traces, which may not be redistributed, with figures that were counted apart.
class PublishedTraces : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("SSDTLM_TRACE_DIR") == nullptr) GTEST_SKIP() << "SSDTLM_TRACE_DIR is not set";
  }
  static std::string path_of(const std::string& name) {
    return fmt::format("{}/{}", std::getenv("SSDTLM_TRACE_DIR"), name);
  }
};

TEST_F(PublishedTraces, GiveTheirKnownFiguresAndFitADrive) {
  struct Known {
    const char* file;
    const char* time_unit;
    std::size_t requests;
    double write_percent, mean_kib, seconds;
    int devices;
    double across_percent;
  };
  for (const Known& known : std::initializer_list<Known>{
           {"financial1-head.spc", "auto", 949, 80.72, 2.65, 28.4, 16, 18.4},
           {"financial1-10k.ascii", "auto", 10'000, 59.23, 5.40, 259.6, 22, 44.5},
           {"websearch-25k.ascii", "auto", 24'783, 0.02, 15.06, 60.1, 6, 0.0},
           {"tpcc-7k.ascii", "auto", 6999, 37.41, 8.33, 0.1365, 16, 84.3},
           {"dtrs-127k-us.ascii", "us", 127'043, 10.96, 55.33, 300.0, 1, 0.5},
           {"disksim-100k.ascii", "auto", 100'000, 20.37, 5.08, 1532.9, 14, 30.1},
           {"msr-rsrch_1.csv", "auto", 13'780, 99.70, 12.17, 576'557.6, 1, 4.0},
           {"msr-hm_0-head.csv", "auto", 1000, 49.20, 9.46, 127.2, 1, 7.0},
           {"systor17-head.csv", "auto", 999, 17.32, 38.24, 2.4, 1, 27.7},
           {"exchange-head.etw.csv", "auto", 892, 86.43, 24.21, 1.9, 9, 34.8},
           {"cloudphysics-114k.csv", "auto", 113'872, 58.75, 36.07, 7200, 1, 27.2}}) {
    SCOPED_TRACE(known.file);
    const nlohmann::json stats = stats_of({path_of(known.file), "--time-unit", known.time_unit});
    EXPECT_EQ(stats["requests"], known.requests);
    EXPECT_NEAR(100 * stats["writes"].get<double>() / known.requests, known.write_percent, 0.005);
    EXPECT_NEAR(stats["mean_size"].get<double>() / 1024, known.mean_kib, 0.005);
    EXPECT_NEAR(stats["duration_s"].get<double>(), known.seconds, 0.05);
    EXPECT_EQ(stats["devices"], known.devices);
    EXPECT_NEAR(100 * stats["across_page_fraction"].get<double>(), known.across_percent, 0.05);

    const Replay replay =
        replay_file(path_of(known.file), {{"time_unit", known.time_unit}}, 16ULL << 30U);
    EXPECT_EQ(replay.requests.size(), known.requests);
    EXPECT_TRUE(std::ranges::is_sorted(replay.requests, {}, &Request::arrival));
  }
}

TEST_F(PublishedTraces, BlkparseGivesEitherAction) {
  const std::string path = path_of("blkparse-head.txt");
  EXPECT_EQ(replay_file(path).requests.size(), 84U);
  EXPECT_EQ(replay_file(path, {{"blkparse_action", "Q"}}).requests.size(), 2952U);
}

TEST_F(PublishedTraces, TwoFormatsOfFinancial1Agree) {
  const Replay spc = replay_file(path_of("financial1-head.spc"));
  const Replay ascii = replay_file(path_of("financial1-10k.ascii"), {{"requests", "949"}});
  ASSERT_EQ(spc.requests.size(), ascii.requests.size());
  for (std::size_t i = 0; i < spc.requests.size(); ++i) {
    const Request& a = spc.requests[i];
    const Request& b = ascii.requests[i];
    ASSERT_TRUE(a.op == b.op && a.sector == b.sector && a.sectors == b.sectors) << i;
    ASSERT_NEAR(to_us(a.arrival), to_us(b.arrival), 2) << i;
  }
}

}  // namespace
}  // namespace ssdtlm::test
