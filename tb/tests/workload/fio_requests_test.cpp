// Which requests a fio job sends. scripts/tests/test_fio.py compares them with the real fio's.

#include <cstdlib>

#include "tb/tests/workload/fio_support.hpp"

namespace ssdtlm::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(FioJobs, CoverTheirFilesOnceUnlessToldOtherwise) {
  EXPECT_EQ(distinct(offsets_kib(play("[a]\nrw=randread\nsize=4m\n"))), 1024);
  EXPECT_EQ(distinct(offsets_kib(play("[a]\nrw=randread\nsize=4m\nrandom_generator=lfsr\n"))),
            1024);
  // 1024 * (1 - 1/e)
  EXPECT_NEAR(distinct(offsets_kib(play("[a]\nrw=randread\nsize=4m\nnorandommap\n"))), 647, 40);
}

TEST_F(FioJobs, HaveTheCountsThatFollowFromTheirOptions) {
  struct Case {
    const char* options;
    double reads, writes, trims, flushes;
  };
  for (const auto& [options, reads, writes, trims, flushes] :
       std::vector<Case>{{"rw=write\nsize=5m\nbs=2m", 0, 2, 0, 0},
                         {"rw=write\nsize=5m\nbs=2m\nfilename=/dev/sdx", 0, 3, 0, 0},
                         {"rw=write\nbs=1m\nloops=2\nfilename=/dev/sdx", 0, 24, 0, 0},
                         {"rw=randwrite\nfilesize=1m", 0, 256, 0, 0},
                         {"size=2Mi", 512, 0, 0, 0},
                         {"size=2MiB\nbs=4KiB\ndirect=0", 500, 0, 0, 0},
                         {"size=2MiB\nbs=4KiB\nkb_base=1000", 512, 0, 0, 0},
                         {"size=(3 * (1m + 4k) / 3)\nbs=$pagesize*2/2", 257, 0, 0, 0},
                         {"size=0x10000\nRW = Read ; a comment\r\nloops=3", 48, 0, 0, 0},
                         {"size=50%\nio_size=10%\nbs=64k", 10, 0, 0, 0},
                         {"rw=write\nsize=64k\nfsync=1", 0, 16, 0, 15},
                         {"rw=write\nsize=64k\nfdatasync=5\nend_fsync=1", 0, 16, 0, 4},
                         {"rw=trimwrite\nsize=1m\nbs=64k", 0, 16, 16, 0},
                         {"rw=trim\nsize=1m\nbs=4k,4k,128k", 0, 0, 8, 0},
                         {"rw=randwrite\nsize=64k\nverify=md5\niodepth=4", 16, 16, 0, 0},
                         {"rw=write\nsize=64k\nverify=md5\nverify_backlog=4", 16, 16, 0, 0},
                         {"rw=write\nsize=64k\nverify_pattern=0xff", 16, 16, 0, 0},
                         {"rw=write\nsize=64k\nverify=md5\ndo_verify=0", 0, 16, 0, 0},
                         {"size=64k\nnumjobs=3\nnumber_ios=5", 15, 0, 0, 0}}) {
    const Result result = play(fmt::format("[a]\n{}\n", options));
    EXPECT_THAT((std::array{result["requests.reads"], result["requests.writes"],
                            result["requests.trims"], result["requests.flushes"]}),
                ElementsAre(reads, writes, trims, flushes))
        << options;
    EXPECT_EQ(result["requests.unmapped_reads"], 0) << options;
  }
}

TEST_F(FioJobs, GoToTheAddressesThatFollowFromTheirOptions) {
  const auto offsets = [&](const std::string& options) {
    return offsets_kib(play("[a]\n" + options));
  };
  // 13% of 12 MiB is 1597.44 KiB.
  EXPECT_THAT(offsets("filename=/dev/sdx\noffset=13%\nsize=32k\nbs=16k"), ElementsAre(1600, 1616));
  EXPECT_THAT(offsets("filename=/dev/sdx\noffset_increment=25%\nsize=4k\nnumjobs=3"),
              ElementsAre(0, 3072, 6144));
  EXPECT_THAT(offsets("size=8k\nnumjobs=2"), ElementsAre(0, 8, 4, 12));
  EXPECT_THAT(offsets("size=16k\nnrfiles=2"), ElementsAre(0, 8, 4, 12));
  EXPECT_THAT(offsets("size=16k\nrw=read:-8k"), ElementsAre(0, 8, 4, 0));
  EXPECT_THAT(offsets("size=1m\nzonesize=8k\nzoneskip=16k\nnumber_ios=5"),
              ElementsAre(0, 4, 24, 28, 48));
  EXPECT_THAT(offsets("size=1m\nrw=randread\nrandom_distribution=sequence:2,0,1\nrandom_sequence_"
                      "stride=1\nnumber_ios=5"),
              ElementsAre(8, 0, 4, 20, 12));
  // Bytes 0 to 1299 lie in three sectors, and 1300 to 2599 in four.
  const Result odd = play("[a]\nrw=write\ndirect=0\nbs=1300\nsize=2600\n");
  EXPECT_THAT(column(odd, "offset"), ElementsAre(0, 1024));
  EXPECT_THAT(column(odd, "size"), ElementsAre(1536, 2048));
  EXPECT_TRUE(odd.says("no page cache"));
}

TEST_F(FioJobs, GiveEachDirectionItsSizesAndAlignment) {
  const Result result = play("[a]\nrw=randrw\nbs=4k,32k\nsize=8m\nnorandommap\n");
  for (const Row& row : result.rows) {
    ASSERT_EQ(static_cast<int>(row.at("offset")) % static_cast<int>(row.at("size")), 0);
  }
  EXPECT_EQ(result["requests.bytes_written"], 32768 * result["requests.writes"]);
  // 4 KiB takes the 20% that is left, so the mean is 6.4 KiB.
  const Result split = play("[a]\nrw=randread\nbssplit=4k/60:16k/20\nsize=8m\nnorandommap\n");
  EXPECT_NEAR(split["requests.reads"], 1280, 80);
  EXPECT_EQ(distinct(column(play("[a]\nbsrange=16k-4k\nsize=1m\n"), "size")), 4);
}

TEST_F(FioJobs, FollowTheirZones) {
  const auto offsets = offsets_kib(
      play("[a]\nrw=randread\nsize=10m\nrandom_distribution=zoned:60/10:25/20:15/70\n"));
  const auto below = [&](double kib) {
    return static_cast<double>(
               std::ranges::count_if(offsets, [&](double at) { return at < kib; })) /
           2560;
  };
  EXPECT_NEAR(below(1024), 0.6, 0.04);
  EXPECT_NEAR(below(3072), 0.85, 0.03);
}

TEST_F(FioJobs, TakeEachDeviceForANamespace) {
  const std::string jobs = "bs=1m\n[a]\nfilename=/dev/nvme0n1\n[b]\nfilename=/dev/nvme0n2\n";
  const Result result = play(jobs, "nvme.namespaces=2");
  EXPECT_EQ(distinct(offsets_kib(result)), 12);
  EXPECT_EQ(result["flows.1.namespace"], 2);
  EXPECT_TRUE(attempt(*this, drive).says("nvme.namespaces"));
}

TEST_F(FioJobs, ReadIncludesAndVariables) {
  setenv("SSDTLM_TEST_SIZE", "64k", 1);
  write("sizes.fio", "bs=16k\nsize=${SSDTLM_TEST_SIZE}\n");
  EXPECT_EQ(play("[a]\ninclude sizes.fio\nfilename=${SSDTLM_TEST_UNSET}\n")["requests.reads"], 4);
  EXPECT_THAT(ssdtlm({"config", "jobs", "job.fio"}).out, HasSubstr("[a]\nbs=16k\nsize=64k\n"));
}

TEST_F(FioJobs, ThatCannotBePlayedAreRefusedWithTheCause) {
  write("loop.fio", "include loop.fio\n");
  for (const auto& [job, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "it has no job"},
           {"rw=read\n", "job.fio: line 1"},
           {"[a]\nsize=${SSDTLM_TEST_UNSET}\n", "no variable 'SSDTLM_TEST_UNSET'"},
           {"[a]\ninclude b.fio\n", "line 2: 'b.fio'"},
           {"[a]\ninclude loop.fio\n", "in a circle"},
           {"[a]\nbs=4KiB\ndirect=1\n", "fio reads it as 4000 bytes"},
           {"[a]\nsize=1.5m\n", "line 2: 'size': '1.5m' is no whole number"},
           {"[a]\nruntime=10min\n", "'min' is none of fio's units"},
           {"[a]\nsize=(1/0)\n", "no expression"},
           {"[a]\niodpeth=4\n", "did you mean 'iodepth'"},
           {"[a]\nioengine=net\n", "'net' is none of the engines"},
           {"[a]\nread_iolog=a.log\n", "'read_iolog': it is not played"},
           {"[a]\nzonemode=zbd\n", "line 2: 'zonemode': in job 'a', the namespace has no zones"},
           {"[a]\nrw=rw\nrwmixread=101\n", "above 100"},
           {"[a]\nrate=1m\nrate_iops=5\n", "exclude each other"},
           {"[a]\nrandom_distribution=zoned:60/10\n", "add up to 60%"},
           {"[a]\nnumjobs=2000\n", "numjobs"},
           {"[a]\nwait_for=b\n[b]\n", "no job above"},
           {"[a]\nsize=1k\n", "less than a request"},
           {"[a]\nsize=64k\nramp_time=5\n", "ramp_time: no request arrives after it"},
           {"[a]\nsize=1g\n", "more than the drive's"}}) {
    write("job.fio", job);
    const Result result = attempt(*this, drive);
    EXPECT_EQ(result.status, 2) << job;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_TRUE(attempt(*this, "tiny --fio=missing.fio").says("missing.fio"));
  EXPECT_TRUE(attempt(*this, "tiny --fio=job.fio flows.0.name=b").says("cannot be combined"));
  EXPECT_THAT(play("[a]\nsize=4k\nnice=3\nfdp=0\nwrite_bw_log\n").json["warnings"],
              Each(testing::Not(HasSubstr("fio"))));
}

}  // namespace
}  // namespace ssdtlm::test
