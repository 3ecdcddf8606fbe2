// Loads that come from fio, and the generator's own output as a trace.

#include <cmath>
#include <cstdlib>
#include <set>

#include <gmock/gmock.h>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

struct FioJobs : testing::Test, Sandbox {
  Result play(const std::string& job, const std::string& words = "") const {
    write("job.fio", job);
    return simulate(*this, "tiny --fio=job.fio --requests-csv " + words);
  }
};

TEST_F(FioJobs, BecomeFlowsOnFilesOfTheirOwn) {
  const Result result = play(R"(; Two readers beside a paced writer.
[global]
direct=1
ioengine=libaio
size=2m

[readers]
rw=randread
blocksize=8k  # 256 requests each
iodepth=3
numjobs=2
random_distribution=zipf:1.2

[log]
rw=write
bs=4k,16k
rate_iops=200
verify=crc32c
)");
  EXPECT_EQ(result["flows.1.requests.reads"], 256);
  EXPECT_EQ(result["flows.2.requests.writes"], 128);
  EXPECT_DOUBLE_EQ(result["flows.2.throughput.offered_iops"], 200);
  EXPECT_EQ(result.json["flows"][2]["name"], "log");
  EXPECT_THAT(result.out, HasSubstr("at depth 3"));
  EXPECT_THAT(result.out, HasSubstr("theta 1.2"));
  for (const Row& row : result.rows) {
    ASSERT_EQ(static_cast<int>(row.at("offset")) >> 21, row.at("flow"));
  }
  EXPECT_EQ(result.json["warnings"][0], "fio job 'log': not modelled: 'verify=crc32c'.");
}

TEST_F(FioJobs, MixesAndSplitsHaveTheirShares) {
  const Result result = play(
      "[mix]\r\nrw=randrw\r\nrwmixread=70%\r\nbssplit=4k/50:8k/:16k/\r\nsize=50%\r\n"
      "io_size=24m\r\nfsync=10\r\nioengine=psync\r\niodepth=8\r\n");
  const double transfers = result["requests.reads"] + result["requests.writes"];
  EXPECT_EQ(result["requests.completed"], std::round(3072 * 1.03));
  EXPECT_NEAR(result["requests.reads"] / transfers, 0.7, 0.03);
  EXPECT_NEAR(result["requests.flushes"] / result["requests.writes"], 0.1, 0.03);
  EXPECT_NEAR((result["requests.bytes_read"] + result["requests.bytes_written"]) / transfers, 8192,
              300);
  EXPECT_THAT(result.out, HasSubstr("over 6 MiB, at depth 1."));
  EXPECT_TRUE(result.says("'iodepth=8'"));
  EXPECT_TRUE(result.says("no page cache"));
}

TEST_F(FioJobs, StonewallsMakePhases) {
  const Result result = play(
      "[global]\nfilename=${DISK}\nsize=1m\nstonewall\n[fill]\nrw=write\nbs=64k\n"
      "[check]\nrw=randread\ntime_based\nruntime=5ms\n",
      "ideal nand.t_read=79.52us bus.rate=200MT/s precondition.mode=none");
  EXPECT_EQ(result["requests.writes"], 16);
  EXPECT_EQ(result["requests.reads"], 50);  // Each takes 100 us.
  EXPECT_EQ(result["requests.unmapped_reads"], 0);
}

TEST_F(FioJobs, EndWithTheirSizeOrTheirRuntime) {
  const auto reads = [&](const std::string& options) {
    const Result result =
        play("[a]\nRW=RandRead\n" + options, "ideal nand.t_read=79.52us bus.rate=200MT/s");
    EXPECT_EQ(result["requests.unmapped_reads"], 0);
    return result["requests.reads"];
  };
  EXPECT_EQ(reads("size=400k\nruntime=1\n"), 100);
  EXPECT_EQ(reads("size=400k\nruntime=2ms\n"), 20);
  EXPECT_EQ(reads("size=400k\nruntime=30ms\ntime_based\n"), 300);
  EXPECT_EQ(reads("size=400k\nruntime=1\ntime_based\nrate_iops=200\n"), 200);
  EXPECT_TRUE(play("[a]\n", "workload.requests=50").says("no fixed length"));
}

TEST_F(FioJobs, WithoutAnEngineAreSynchronous) {
  const Result result = play("[a]\nsize=64k\niodepth=8\n");
  EXPECT_THAT(result.out, HasSubstr("at depth 1."));
  EXPECT_TRUE(result.says("'iodepth=8'"));
}

TEST_F(FioJobs, ThreadsPlayedAsOneKeepTheirFootprint) {
  for (const auto& [files, pages] : {std::pair{"filename=d.img\noffset_increment=1m\n", 1024U},
                                     {"filename=d.img\n", 256U},
                                     {"", 1024U}}) {
    const Result result =
        play(fmt::format("[a]\nrw=write\nsize=1m\nnumjobs=4\n{}[b]\nstonewall\nsize=4k\n", files));
    std::set<double> offsets;
    for (const Row& row : result.rows) offsets.insert(row.at("offset"));
    EXPECT_EQ(result["requests.writes"], 1024) << files;
    // The second job reads one page, of a file of its own.
    EXPECT_EQ(offsets.size(), pages + 1) << files;
  }
}

TEST_F(FioJobs, MakeTheRequestsThatFioMakes) {
  if (std::system("command -v fio >/dev/null") != 0) GTEST_SKIP() << "fio is not installed";
  const Result ours = play(
      "[a]\nioengine=null\nfilename=disk\nrw=write\nbs=24k\noffset=1m\nsize=480k\nloops=2\n"
      "write_iolog=fio.log\n");
  ASSERT_EQ(in_child([] { return std::system("fio job.fio") == 0 ? 0 : 1; }).status, 0);
  const Result theirs =
      simulate(*this, "tiny --trace=fio.log trace.address_policy=error --requests-csv");
  ASSERT_EQ(ours.rows.size(), theirs.rows.size());
  for (std::size_t i = 0; i < ours.rows.size(); ++i) {
    EXPECT_EQ(ours.rows[i].at("offset"), theirs.rows[i].at("offset"));
    EXPECT_EQ(ours.rows[i].at("size"), theirs.rows[i].at("size"));
  }
}

TEST_F(FioJobs, ThatCannotBeReadAreRefusedWithTheCause) {
  for (const auto& [job, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "it has no job"},
           {"rw=read\n", "job.fio: line 1"},
           {"[a]\nsize=${SIZE}\n", "size: the variable"},
           {"[a]\ninclude b.fio\n", "line 2"},
           {"[a]\nbs=4KiB\n", "fio reads '4kib' as 4000 bytes"},
           {"[a]\nsize=1x\n", "size: '1x'"},
           {"[a]\nrw=trimwrite\n", "'trimwrite' is not known"},
           {"[a]\nrw=rw\nrwmixread=101\n", "above 100"},
           {"[a]\nbssplit=4k/60:8k/60\n", "more than 100"},
           {"[a]\nnumjobs=1000\n", "numjobs"},
           {"[a]\nsize=1g\n", "more than the drive's"},
           {"[a]\n[b]\n[c]\nstonewall\n", "stonewall"}}) {
    write("job.fio", job);
    const Result result = attempt(*this, "tiny --fio=job.fio");
    EXPECT_EQ(result.status, 2) << job;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_TRUE(attempt(*this, "tiny --fio=missing.fio").says("missing.fio"));
  write("job.fio", "[a]\n");
  EXPECT_TRUE(attempt(*this, "tiny --fio=job.fio flows.0.name=b").says("cannot be combined"));
}

TEST(TraceGenerate, WritesTheRequestsThatARunMakes) {
  const Sandbox sandbox;
  sandbox.write("load.json", R"({
    "workload": {"pattern": "randrw", "sizes": "512B-8KiB", "arrivals": "poisson", "iops": 500,
                 "requests": 200, "trim_fraction": 0.1, "flush_fraction": 0.1},
    "flows": [{}, {"workload.distribution": "zipf"}]})");
  const Outcome made =
      sandbox.ssdtlm({"trace", "generate", "t.csv", "-c", "tiny", "-c", "load.json"});
  ASSERT_EQ(made.status, 0) << made.err;
  const Result direct = simulate(sandbox, "tiny load.json --requests-csv");
  const Result replayed =
      simulate(sandbox, "tiny --trace=t.csv trace.address_policy=error --requests-csv");
  ASSERT_EQ(replayed.rows.size(), 400);
  for (std::size_t i = 0; i < 400; ++i) {
    for (const char* column : {"offset", "size", "arrival_ns"}) {
      ASSERT_NEAR(replayed.rows[i].at(column), direct.rows[i].at(column), 1) << i << column;
    }
  }
  EXPECT_EQ(replayed.json["requests"]["trims"], direct.json["requests"]["trims"]);
}

TEST(TraceGenerate, SaysThatAClosedLoopHasNoTimes) {
  const Outcome made = Sandbox().ssdtlm({"trace", "generate", "-", "--to", "five-column", "--set",
                                         "workload.pattern=write", "--set", "workload.requests=2"});
  EXPECT_EQ(made.out, "0 0 0 8 0\n100000 0 8 8 0\n");
  EXPECT_THAT(made.err, HasSubstr("trace.queue_depth=32"));
}

}  // namespace
}  // namespace ssdtlm::test
