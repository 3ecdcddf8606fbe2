// When a fio job sends its requests, and the figures that it gets.

#include "tb/tests/workload/fio_support.hpp"

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(FioJobs, SendAtTheTimesThatFollowFromTheirOptions) {
  const auto sent = [&](const std::string& options) {
    return sent_us(play("[a]\nsize=20k\n" + options));
  };
  EXPECT_THAT(sent("iodepth=2"), ElementsAre(0, 0, 100, 200, 300));
  EXPECT_THAT(sent("iodepth=2\nioengine=psync"), ElementsAre(0, 100, 200, 300, 400));
  EXPECT_THAT(sent("iodepth=3\niodepth_low=1"), ElementsAre(0, 0, 0, 200, 200));
  EXPECT_THAT(sent("iodepth=2\niodepth_batch_complete=2"), ElementsAre(0, 0, 200, 200, 400));
  EXPECT_THAT(sent("thinktime=50\nthinktime_blocks=2"), ElementsAre(0, 100, 250, 350, 500));
  EXPECT_THAT(sent("thinktime=1ms\nthinktime_iotime=250us"), ElementsAre(0, 100, 200, 1300, 1400));
  EXPECT_THAT(sent("startdelay=2ms\nnumber_ios=2"), ElementsAre(2000, 2100));
  EXPECT_THAT(sent("rate_iops=1000"), ElementsAre(0, 1000, 2000, 3000, 4000));
  EXPECT_THAT(sent("rate=4000k"), ElementsAre(0, 1000, 2000, 3000, 4000));
  // The thread waits for its request, and then sleeps the pause that it had found before.
  EXPECT_THAT(sent("rate_iops=1000\niodepth=4"), ElementsAre(0, 1100, 2100, 3100, 4100));
  EXPECT_THAT(sent("rate_iops=20000\niodepth=4\nio_submit_mode=offload"),
              ElementsAre(0, 50, 100, 150, 200));
  EXPECT_THAT(sent("rw=randwrite:8\nrw_sequencer=identical\niodepth=4\nserialize_overlap=1"),
              ElementsAre(0, 500, 1000, 1500, 2000));
}

TEST_F(FioJobs, EndWithTheirSizeOrTheirRuntime) {
  const auto reads = [&](const std::string& options) {
    const Result result = play("[a]\nrw=randread\nsize=400k\n" + options);
    EXPECT_EQ(result["requests.unmapped_reads"], 0);
    return result["requests.reads"];
  };
  EXPECT_EQ(reads("runtime=1\n"), 100);
  EXPECT_EQ(reads("runtime=2ms\n"), 20);
  EXPECT_EQ(reads("runtime=(10 * 3ms)\ntime_based\n"), 300);
  EXPECT_EQ(reads("timeout=1\ntime_based\nrate_iops=50\n"), 50);
  EXPECT_NEAR(reads("runtime=1\ntime_based\nrate_iops=1000\nrate_process=poisson\n"), 1000, 100);
  // The first three samples of a second are alike.
  EXPECT_NEAR(reads("runtime=60\ntime_based\nrate_iops=100\nss=iops:2%\nss_dur=3\nss_ramp=1\n"),
              400, 1);
  EXPECT_NEAR(reads("runtime=60\ntime_based\nrate_iops=100\nss=bw_slope:1k\nss_dur=2\n"), 200, 1);
}

TEST_F(FioJobs, HaveARateForEachDirection) {
  const std::string job =
      "[a]\nrw=randrw\nrwmixread=90\nsize=4m\niodepth=8\ntime_based\nruntime=500ms\n";
  const Result both = play(job + "rate_iops=400\n");
  EXPECT_NEAR(both["requests.reads"], 200, 1);
  EXPECT_NEAR(both["requests.writes"], 200, 1);
  const Result each = play(job + "rate_iops=1000,100\n");
  EXPECT_NEAR(each["requests.reads"], 500, 1);
  EXPECT_NEAR(each["requests.writes"], 50, 1);
  EXPECT_EQ(each["requests.unmapped_reads"], 0);
}

TEST_F(FioJobs, CannotPassTheirDepthToKeepARate) {
  const Result result = play("[a]\nsize=4m\niodepth=2\nrate_iops=50000\n");
  EXPECT_NEAR(result["throughput.iops"], 10'000, 10);
  EXPECT_NEAR(result["latency_us.all.max"], 200, 1);
  EXPECT_TRUE(result.says("could not keep its rate at depth 2"));
}

TEST_F(FioJobs, EndWhereFioWouldStopThem) {
  const Result slow = play("[a]\nsize=4m\niodepth=2\nmax_latency=150us\n");
  EXPECT_EQ(slow["requests.reads"], 3);
  EXPECT_TRUE(slow.says("above max_latency"));
  const Result starved = play("[a]\nsize=4m\nthinktime=99900\nrate_iops_min=20\n");
  EXPECT_NEAR(starved["requests.reads"], 31, 1);
  EXPECT_TRUE(starved.says("below rate_iops_min=20"));
}

TEST_F(FioJobs, SeekTheDepthThatKeepsALatencyTarget) {
  // A request waits for all the others on the one die.
  const Result result = play(
      "[a]\nsize=4m\ntime_based\nruntime=1\niodepth=32\nlatency_target=550\nlatency_window=10ms\n");
  EXPECT_NEAR(result["phases.0.latency_us.all.p50"], 500, 2);
  EXPECT_NEAR(result["phases.0.requests.reads"], 100, 6);
}

TEST_F(FioJobs, RunInGroupsAndWaitForEachOther) {
  const std::string each = "filename=f\nsize=8k\n";
  EXPECT_THAT(column(play(each + "[a]\n[b]\nstonewall\n[c]\n[d]\nstonewall\n"), "flow"),
              ElementsAre(0, 0, 1, 2, 1, 2, 3, 3));
  EXPECT_THAT(
      column(play(each + "[a]\nnumjobs=2\nnumber_ios=1\n[b]\nwait_for=a\n"), "arrival_ns", 1e3),
      ElementsAre(0, 0, 200, 300));
  const Result together =
      play("filename=f\nexitall\n[short]\nsize=40k\n[long]\nsize=4m\n[next]\nstonewall\nsize=4k\n");
  EXPECT_NEAR(together["phases.1.requests.reads"], 10, 1);
  EXPECT_EQ(together["phases.2.requests.reads"], 1);
  const Result shared =
      play("filename=f\nsize=4m\ntime_based\nruntime=90ms\n[a]\nflow=1\n[b]\nflow=8\n");
  EXPECT_NEAR(shared["phases.0.requests.reads"], 100, 2);
  EXPECT_NEAR(shared["phases.1.requests.reads"], 800, 2);
}

TEST_F(FioJobs, HaveFiguresOfTheirOwnWithoutTheirRamps) {
  const Result result = play(
      "filename=f\nsize=1m\nstonewall\ntime_based\nramp_time=5ms\nruntime=10ms\n"
      "[reads]\nnumjobs=2\n[writes]\nrw=write\n");
  EXPECT_EQ(result.json["phases"][1]["name"], "writes");
  EXPECT_NEAR(result["phases.0.requests.reads"], 100, 1);
  EXPECT_NEAR(result["phases.0.latency_us.read.mean"], 200, 1);
  EXPECT_EQ(result["phases.1.requests.issued"], 20);
  EXPECT_DOUBLE_EQ(result["phases.1.throughput.iops"], 2000);
  EXPECT_NEAR(result["warmup.requests"], 50, 1);
  EXPECT_TRUE(result.json["fairness"].is_null());
  EXPECT_THAT(result.out, testing::ContainsRegex("writes +20 +10 ms +2,000"));
}

TEST_F(FioJobs, CountALastPauseAsRuntime) {
  const Result result =
      play("[a]\nsize=4m\ntime_based\nruntime=2\nthinktime=1s\nthinktime_blocks=100\n");
  EXPECT_DOUBLE_EQ(result["phases.0.throughput.iops"], 100);
}

TEST_F(FioJobs, NeedOnlyWhatTheyCanReachPreconditioned) {
  // Neither a drive of 476 GiB nor a billion loops could be gone through.
  write("job.fio",
        "[global]\nrw=randread\nexitall\n[a]\nfilename=/dev/sdx\ntime_based\nruntime=2ms\n"
        "ioengine=libaio\niodepth=64\n[b]\nfilename=/dev/sdx\nsize=1m\nloops=1000000000\n");
  const Result result = simulate(*this, "--fio=job.fio");
  EXPECT_GT(result["phases.0.requests.reads"], 100);
  EXPECT_EQ(result["requests.unmapped_reads"], 0);
}

TEST_F(FioJobs, PrintTheirFiguresAsFioDoes) {
  const Result result =
      play("[a]\nsize=1m\ntime_based\nruntime=1100ms\nrate_iops=1000\n", "--output-format=json");
  const nlohmann::json reads = nlohmann::json::parse(result.out)["jobs"][0]["read"];
  EXPECT_EQ(reads["total_ios"], 1100);
  EXPECT_EQ(reads["bw"], 4000);
  EXPECT_EQ(nlohmann::json::parse(result.out)["jobs"][0]["latency_us"]["250"], 100);
  EXPECT_EQ(reads["clat_ns"]["percentile"]["99.900000"], 100'000);
  EXPECT_EQ(reads["iops_samples"], 2);
  EXPECT_EQ(reads["iops_min"], 1000);
}

TEST(ListedPhases, HaveFiguresOfTheirOwn) {
  const Result result = simulate(
      "tiny ideal nand.t_read=79.52us bus.rate=200MT/s phases.0.name=lone "
      "phases.0.workload.queue_depth=1 "
      "phases.0.workload.requests=10 phases.1.workload.queue_depth=2 phases.1.workload.requests=40 "
      "--output-format=json");
  EXPECT_EQ(result.json["phases"][0]["name"], "lone");
  EXPECT_DOUBLE_EQ(result["phases.0.latency_us.all.mean"], 100);
  EXPECT_DOUBLE_EQ(result["phases.1.throughput.time_us"], 4000);
  EXPECT_EQ(result["phases.1.requests.issued"], 40);
  EXPECT_THAT(result.out, HasSubstr("\"jobname\": \"1\""));
  const Result nested =
      simulate("tiny workload.requests=5 flows.0.name=a flows.1.name=b flows.1.phases.0.name=c");
  EXPECT_EQ(nested.json["phases"][0]["flow"], "b");
  EXPECT_EQ(nested.json["phases"][0]["name"], "c");
}

}  // namespace
}  // namespace ssdtlm::test
