// fio's `zonemode=zbd` and its placement options. What is expected follows from zbd.c and
// dataplacement.c; scripts/dev/compare-fio has the real fio judge the reads and writes.

#include <cerrno>
#include <deque>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/fio/thread.hpp"
#include "tb/stimulus/trace/parse/zone_commands.hpp"
#include "tb/stimulus/workload/rehearsal.hpp"
#include "tb/tests/workload/fio_support.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

/// Four zones of 64 KiB, which hold 40 KiB. Three may be open.
const DriveShape four_zones{.capacity = 256U << 10U,
                            .zones = {.namespaces = 1,
                                      .zones = 4,
                                      .zone_sectors = 128,
                                      .capacity_sectors = 80,
                                      .most_open = 3,
                                      .most_active = 3}};
const DriveShape no_zones{.capacity = 256U << 10U};
const DriveShape six_placements{.capacity = 256U << 10U, .fdp = {.handles = 3, .groups = 2}};

/// "write 0+16; finish 0", in KiB and with the handle and group after "@"; or the refusal. The
/// job's first line is the second of its file.
std::string sent_by(const std::string& job, const std::vector<DriveShape>& namespaces,
                    const std::string& scheme = "") {
  const auto read = [&](const std::string& path) { return path == "j" ? "[a]\n" + job : scheme; };
  const auto crew = std::make_shared<FioCrew>();
  std::deque<FioThread> threads;
  std::vector<Submitter*> submitters;
  try {
    for (const FioThreadPlan& plan : plan_fio_file("j", read, {namespaces}).threads)
      submitters.push_back(&threads.emplace_back(plan, crew));
  } catch (const InputError& error) {
    return error.what();
  }
  Rehearsal rehearsal(submitters, std::chrono::microseconds(100));
  std::vector<std::string> parts;
  while (const auto sent = rehearsal.next()) {
    const Request& r = sent->request;
    const PlacementId id = r.placement.id;
    parts.push_back(
        fmt::format("{} {}{}{}", operation_name(r.op, r.placement), r.sector / 2,
                    r.sectors == 0 ? "" : fmt::format("+{}", r.sectors / 2),
                    id == PlacementId{} ? "" : fmt::format("@{}.{}", id.handle, id.group)));
  }
  return join(parts, "; ");
}

const std::string zbd = "zonemode=zbd\ndirect=1\n";

TEST(FioZbd, SendsWhatZbdCDoes) {
  for (const auto& [job, requests] : std::vector<std::pair<std::string, std::string>>{
           {"rw=write\nbs=20k\nsize=2z", "write 0+20; write 20+20; write 64+20; write 84+20"},
           {"rw=write\nbs=40k\noffset=1z\nsize=1z\nloops=2", "write 64+40; reset 64; write 64+40"},
           {"rw=write\nbs=40k\noffset=4k\nsize=150k", "write 64+40"},
           {"rw=write\nbs=32k\nsize=2z", "write 0+32; finish 0; write 64+32; finish 64"},
           {"rw=write\nbs=32k\nsize=2z\nwrite_zone_remainder=1",
            "write 0+32; write 32+8; write 64+32; write 96+8"},
           {"rw=write\nbs=40k\nsize=1z\nnumjobs=2\noffset_increment=2z",
            "write 0+40; write 128+40"},
           // Two writes make 16 KiB, the threshold; then every second write resets.
           {"rw=write\nbs=8k\nsize=1z\nnumber_ios=5\nzone_reset_threshold=0.25\nzone_reset_"
            "frequency=0.5",
            "write 0+8; write 8+8; write 16+8; reset 0; write 0+8; write 8+8"},
           {"rw=write\nbs=40k\nsize=2z\nloops=2\nverify=md5",
            "write 0+40; write 64+40; read 0+40; read 64+40; reset 0; reset 64; write 0+40; "
            "write 64+40; read 0+40; read 64+40"},
           // What a reset would destroy is verified first.
           {"rw=write\nbs=8k\nsize=1z\nio_size=32k\nzone_reset_frequency=0.3\nverify=md5",
            "write 0+8; write 8+8; read 0+8; read 8+8; reset 0; write 0+8; read 0+8; reset 0; "
            "write 0+8; read 0+8"},
           {"rw=write\nbs=40k\nzoneskip=1z\nnumber_ios=2", "write 0+40; write 128+40"},
           {"rw=write\nbs=20k\nsize=2z\nioengine=io_uring_cmd\nwrite_mode=zone_append",
            "append 0+20; append 0+20; append 64+20; append 64+20"},
           {"bs=16k\nsize=2z", "read 0+16; read 16+16; read 64+16; read 80+16"},
           {"bs=32k\nsize=1z\nread_beyond_wp=1", "read 0+32; read 32+32"},
           {"bs=40k\nzoneskip=1z\nnumber_ios=2", "read 0+40; read 128+40"},
           {"rw=trim\nbs=64k\nsize=2z\ntime_based\nruntime=1", "reset 0; reset 64"},
           {"rw=write\nbs=8k\noffset=2z\nio_size=8k\n[b]\nstonewall\nrw=randtrim\nbs=64k\n" + zbd,
            "write 128+8; reset 128"},
       }) {
    EXPECT_EQ(sent_by(zbd + job, {four_zones}), requests) << job;
  }
  EXPECT_EQ(sent_by(zbd + "rw=write\nbs=32k\nzonesize=64k\nzonecapacity=40k\nsize=2z\nloops=2",
                    {no_zones}),
            "write 0+32; write 64+32; write 0+32; write 64+32");
  // The device gets the namespace that has zones.
  EXPECT_EQ(sent_by(zbd + "rw=write\nbs=40k\nsize=1z\nfilename=/dev/b", {no_zones, four_zones}),
            "write 0+40");
}

TEST(FioPlacement, ChoosesIdentifiersAsFioDoes) {
  const std::string job = "rw=write\nioengine=io_uring_cmd\nfdp=1\nsize=16k\n";
  const auto with_ids = [](const std::array<std::string, 4>& ids) {
    return fmt::format("write 0+4@{}; write 4+4@{}; write 8+4@{}; write 12+4@{}", ids[0], ids[1],
                       ids[2], ids[3]);
  };
  EXPECT_EQ(sent_by(job, {six_placements}), with_ids({"0.0", "0.1", "1.0", "1.1"}));
  EXPECT_EQ(sent_by(job + "fdp_pli=5,1-2", {six_placements}),
            with_ids({"0.1", "1.0", "2.1", "0.1"}));
  EXPECT_EQ(sent_by(job + "plid_select=scheme\ndp_scheme=s", {six_placements},
                    "4096, 8192, 4\n0,12288,3\n"),
            with_ids({"1.1", "2.0", "1.1", "0.0"}));
  const std::string drawn =
      sent_by(job + "size=256k\nplids=2,4\nplid_select=random", {six_placements});
  const auto count = [&](const std::string& id) {
    return std::ranges::count_if(split(drawn, ';'), [&](auto part) { return part.ends_with(id); });
  };
  EXPECT_EQ(count("@1.0") + count("@2.0"), 64);
  EXPECT_NEAR(count("@1.0"), 32, 14);
}

TEST(FioPlacement, RefusesAJobThatCannotSuitItsNamespace) {
  const std::string fdp = "ioengine=xnvme\ndataplacement=fdp\n";
  struct Case {
    DriveShape space;
    std::string job;
    std::string line;
    std::string cause;
  };
  for (const auto& [space, job, line, cause] : std::vector<Case>{
           {four_zones, "rw=randwrite", "2: 'rw'", "need zonemode=zbd"},
           {four_zones, "zonemode=zbd\nrw=write", "2: 'zonemode'", "direct=1"},
           {four_zones, zbd + "zonesize=32k", "4: 'zonesize'", "have 65536 bytes"},
           {four_zones, zbd + "filename=data", "4: 'filename'", "holds no files"},
           {four_zones, zbd + "max_open_zones=4", "4: 'max_open_zones'", "allows 3"},
           {four_zones, zbd + "max_open_zones=2\n[b]\n" + zbd + "max_open_zones=1",
            "8: 'max_open_zones'", "is 2 for job 'a'"},
           {four_zones, zbd + "rw=write\nbs=48k", "5: 'bs'", "holds only 40960"},
           {four_zones, zbd + "rw=trim\nbs=4k", "5: 'bs'", "must be 65536"},
           {four_zones, zbd + "zoneskip=4k", "4: 'zoneskip'", "multiple"},
           {four_zones, zbd + "rw=write\nsize=60k", "5: 'size'", "no whole zone"},
           {four_zones,
            zbd + "rw=write\nsize=1z\nnumjobs=2\noffset_increment=1z\nzone_reset_threshold=0.5",
            "8: 'zone_reset_threshold'", "the same zones"},
           {no_zones, zbd, "2: 'zonemode'", "needs a zonesize"},
           {no_zones, zbd + "zonesize=4k\nzonecapacity=8k", "5: 'zonecapacity'", "up to zonesize"},
           {no_zones, zbd + "zonesize=4k\nrw=write\njob_max_open_zones=1",
            "6: 'job_max_open_zones'", "needs max_open_zones"},
           {no_zones, zbd + "zonesize=4k\nioengine=io_uring_cmd\nwrite_mode=zone_append",
            "6: 'write_mode'", "a zoned namespace"},
           {no_zones, "size=2z", "2: 'size'", "need a zonemode"},
           {no_zones, fdp, "3: 'dataplacement'", "no placement handles"},
           {six_placements, "fdp=1", "2: 'fdp'", "io_uring_cmd"},
           {six_placements, "dataplacement=streams", "2: 'dataplacement'", "no streams"},
           {six_placements, fdp + "plids=6", "4: 'plids'", "which make 0 to 5"},
           {six_placements, fdp + "plid_select=scheme", "4: 'plid_select'", "needs a dp_scheme"},
           {six_placements, fdp + "plid_select=scheme\ndp_scheme=s", "5: 'dp_scheme'",
            "s, line 2: '8k' is no whole number"},
       }) {
    const std::string said = sent_by(job, {space}, "0,1,1\n1,8k,1\n");
    EXPECT_THAT(said, HasSubstr("j: line " + line)) << job;
    EXPECT_THAT(said, HasSubstr(cause)) << job;
  }
}

struct FioOnZones : FioJobs {
  /// Zones of 256 KiB, which hold 192 KiB.
  Result play_zoned(const std::string& job, const std::string& words = "") const {
    write("job.fio", "[global]\nioengine=libaio\nzonemode=zbd\ndirect=1\n" + job);
    return simulate(*this,
                    "tiny ftl.superblock_dies=1 zns.namespaces=1 zns.zone_capacity=192KiB "
                    "zns.max_open=3 --fio=job.fio " +
                        words);
  }
};

TEST_F(FioOnZones, ThreadsThatShareZonesBreakNoRule) {
  Random random(1, "fio on zones");
  const auto any = [&](std::vector<const char*> choices) {
    return choices[random.below(choices.size())];
  };
  for (int round = 0; round < 10; ++round) {
    std::string job = fmt::format("size=5z\nio_size=1m\nmax_open_zones={}\n", any({"1", "2", "3"}));
    for (const char* name : {"a", "b", "c"}) {
      job += fmt::format(
          "[{}]\nrw={}\n{}\niodepth={}\n{}\n", name,
          *name == 'a' ? any({"write", "randwrite"})
                       : any({"write", "randwrite", "randrw", "randread", "read"}),
          any({"bs=16k", "bs=20k", "bsrange=8k-64k"}), any({"1", "8"}),
          any({"", "", "verify=md5", "zone_reset_frequency=0.1", "job_max_open_zones=1",
               "write_zone_remainder=1", "ioengine=io_uring_cmd\nwrite_mode=zone_append"}));
    }
    const Result result =
        play_zoned(job, std::string("precondition.mode=") + any({"footprint", "full"}));
    EXPECT_EQ(result["requests.refused"], 0) << job;
    EXPECT_GT(result["requests.writes"], 0) << job;
  }
}

TEST_F(FioOnZones, KnowWhatPreconditioningHasFilled) {
  const std::string writer = "[w]\nrw=write\nbs=64k\nsize=4z\n";
  EXPECT_EQ(play_zoned(writer)["requests.zone_commands"], 0);
  EXPECT_EQ(play_zoned(writer, "precondition.mode=full")["requests.zone_actions.reset"], 4);
  const std::string reader = "[r]\nstonewall\nrw=randread\nsize=4z\n";
  const Result alone = play_zoned(reader);
  EXPECT_EQ(alone["requests.reads"], 256);
  EXPECT_EQ(alone["requests.unmapped_reads"], 0);
  EXPECT_EQ(play_zoned(writer + reader)["requests.zone_commands"], 0);
  EXPECT_TRUE(play_zoned(reader + "[w]\nrw=write\noffset=5z\nsize=1z\n", "precondition.mode=none")
                  .says("its zones are empty"));
}

TEST_F(FioOnZones, GoOnAfterPowerCuts) {
  const Result result =
      play_zoned("[a]\nrw=randwrite\nbs=16k\nsize=8z\niodepth=4\nnumjobs=2\nloops=2\n",
                 "buffer.size=256KiB power.cut_at_operation=150 power.max_cuts=8");
  EXPECT_GT(result["requests.refused"], 0);
  EXPECT_GT(result["requests.zone_actions.report"], 0);
  EXPECT_EQ(result["requests.writes"], 2 * 2 * 128);
  EXPECT_FALSE(result.says("ended early"));
}

TEST_F(FioOnZones, ReportResetsTrimsAndErrorsInJson) {
  const auto jobs = [&](const std::string& job, const std::string& words) {
    return nlohmann::json::parse(play_zoned(job, words + " --output-format=json").out)["jobs"];
  };
  const auto both =
      jobs("[w]\nrw=write\nbs=64k\nsize=2z\nloops=2\n[t]\nstonewall\nrw=trim\nbs=256k\nsize=3z\n",
           "precondition.mode=none");
  EXPECT_EQ(both[0]["zone_resets"], 2);
  EXPECT_EQ(both[0]["write"]["total_ios"], 12);
  EXPECT_EQ(both[0]["trim"]["total_ios"], 0);
  EXPECT_EQ(both[1]["zone_resets"], 2);
  EXPECT_EQ(both[1]["trim"]["total_ios"], 3);
  EXPECT_EQ(both[1]["trim"]["io_kbytes"], 3 * 256);
  EXPECT_EQ(jobs("[a]\nrw=randwrite\nignore_zone_limits=1\n", "")[0]["error"], EOVERFLOW);
}

TEST_F(FioJobs, WriteThroughTheHandlesThatTheyName) {
  const Result result = play("[a]\nioengine=io_uring_cmd\nrw=write\nsize=64k\nfdp=1\nplids=2\n",
                             "ftl.superblock_dies=1 fdp.handles=3 precondition.mode=none");
  EXPECT_EQ(result["fdp.handles.2.host_bytes_written"], 64 << 10);
}

}  // namespace
}  // namespace ssdtlm::test
