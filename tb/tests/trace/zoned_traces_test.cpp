// Zone commands and placement handles in traces: how they are read, written and replayed.

#include <gmock/gmock.h>

#include "tb/stimulus/trace/parse/zone_commands.hpp"
#include "tb/tests/support/run.hpp"
#include "tb/tests/trace/replay_support.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

/// Eight zones of 128 sectors, of which 96 can be written. Two may be open, and three active.
DriveShape eight_zones() {
  DriveShape shape = drive_of(8 * 128 * sector_size);
  shape.zones = {.namespaces = 1,
                 .zones = 8,
                 .zone_sectors = 128,
                 .capacity_sectors = 96,
                 .most_open = 2,
                 .most_active = 3};
  return shape;
}

/// A native trace of "write 0 8; reset 128", in sectors.
std::string zoned_csv(std::string_view requests) {
  std::string text = "time_us,op,offset_sectors,size_sectors\n";
  for (const std::string_view request : split(requests, ';')) {
    std::vector<std::string_view> words = split(trim(request), ' ');
    words.resize(3);
    text += fmt::format("0,{},{},{}\n", words[0], words[1], words[2]);
  }
  return text;
}

/// The requests in those words, and then the warnings; or the refusal.
std::string replayed_on(const DriveShape& shape, const std::string& text,
                        const TraceOptions& options = {}) {
  const Sandbox sandbox;
  Settings settings;
  settings.set("trace.file", sandbox.write("t", text));
  for (const auto& [key, value] : options) settings.set(key, value);
  try {
    const auto workload = make_trace_workload(settings, shape);
    std::vector<std::string> parts;
    for (Request r; workload->next(r);) {
      const auto [handle, group] = r.placement.id;
      parts.push_back(
          fmt::format("{} {}{}{}{}{}", operation_name(r.op, r.placement), r.sector,
                      r.sectors == 0 ? "" : fmt::format(" {}", r.sectors), r.fua ? " fua" : "",
                      handle == 0 ? "" : fmt::format(" h{}", handle),
                      group == PlacementId::any_group ? "" : fmt::format(" g{}", group)));
    }
    EXPECT_EQ(parts.size(), workload->requests());
    for (const std::string& warning : workload->warnings()) parts.push_back(warning);
    return join(parts, "; ");
  } catch (const InputError& error) {
    return std::string("refused: ") + error.what();
  }
}

std::string on_zones(std::string_view requests, const TraceOptions& options = {}) {
  return replayed_on(eight_zones(), zoned_csv(requests), options);
}

std::string blkparse_of(const std::vector<std::string>& events) {
  std::string text;
  for (std::size_t i = 0; i < events.size(); ++i)
    text += fmt::format("259,0    1 {0:8}     0.{0:09}  4711  {1}\n", i + 1, events[i]);
  return text;
}

TEST(ZonedBlkparse, TakesTheZoneOfACommandFromItsCompletion) {
  const std::string trace = blkparse_of({
      "C ZRS 896 [0]",  // Of a command from before the capture.
      "Q ZRAS [blkzone]",   "D ZRAS [blkzone]", "C ZRAS 0 [0]",         "Q ZOS [a]",
      "D ZOS [a]",          "C ZOS 128 [0]",    "ZP ZAS [a]",           "D ZAFS 128 + 8 [a]",
      "D FZA 128 + 16 [a]", "D WS 0 + 8 [a]",   "D ZCS (    1234) [a]", "C ZCS 128 (    5678) [0]",
      "D ZRS [a]",          "D ZFS [b]",        "R ZFS 0 [0]",          "D ZFS [b]",
      "D ZRS [c]",          "C ZFS 0 [0]",      "C ZRS 128 [0]",        "C ZRS 256 [0]",
      "D ZR 384 + 0 [a]",   "D ZFS [a]",
  });
  EXPECT_THAT(
      replayed_on(eight_zones(), trace),
      testing::StartsWith("reset_all 0; open 128; append 128 8 fua; flush 0; append 128 16; "
                          "write 0 8; close 128; reset 128; finish 0; reset 256; reset 384; "
                          "1 zone command(s), the first on line 23, are left out"));
  EXPECT_EQ(replayed_on(eight_zones(), trace, {{"trace.blkparse_action", "Q"}}),
            "reset_all 0; open 128");
}

TEST(ZonedBlkparse, SaysWhatACaptureLacks) {
  EXPECT_THAT(replayed_on(eight_zones(), blkparse_of({"D W 0 + 8 [a]", "D ZRS [a]"})),
              HasSubstr("line 2: blkparse names the zone of a command only in its C event"));
  for (const char* older_reset : {"D N [a]", "D WS [a]"}) {
    const std::string said = replayed_on(
        eight_zones(), blkparse_of({"D W 0 + 96 [a]", older_reset, "C N 0 [0]", "D W 0 + 8 [a]"}));
    EXPECT_THAT(said, HasSubstr("line 4: zone 0 is full"));
    EXPECT_THAT(said, HasSubstr("Linux 6.19"));
  }
}

TEST(ZonedReplay, SendsWhatKeepsTheRules) {
  for (const char* requests : {
           "write 0 8; append 0 8; write 16 80; read 90 100; reset 0; write 0 96; report 0",
           "write 40 8; write 170 8; write 48 48; write 256 8; write 384 8",  // It begins in zones.
           "write 0 8; write 128 8; write 256 8; finish 128; write 384 8; reset_all 0; write 512 8",
           "open 0; open 128; close 0; write 256 8; finish_all 0; open 384; open 512",
       }) {
    EXPECT_EQ(on_zones(requests), requests);
  }
}

TEST(ZonedReplay, RefusesWhatTheDriveWouldAndNamesTheLine) {
  for (const auto& [requests, cause] : std::vector<std::pair<std::string, std::string>>{
           {"write 0 8; write 16 8",
            "line 3: the write begins at byte 8192 of zone 0, whose pointer is at 4096"},
           {"write 0 8; write 0 8", "host_log.enabled=true"},
           {"reset_all; write 136 8", "line 3: the write begins at byte 4096 of zone 1"},
           {"write 90 8", "line 2: the write ends at byte 50176 of zone 0, which holds 49152"},
           {"finish 0; append 0 8", "line 3: zone 0 is full"},
           {"append 8 8", "line 2: the append names byte 4096, where no zone of 64 KiB begins"},
           {"reset 32; reset 96", "multiples of 16KiB apart"},
           {"reset 0 128", "line 2: a zone command acts on one zone"},
           {"trim 0 8", "line 2: a zone takes no trim"},
           {"write 0 8; write 128 8; write 256 8; write 384 96", "line 5: 4 zones are active"},
           // The last was active while the others were.
           {"write 0 8; write 128 8; write 256 8; reset 0; write 392 8",
            "line 6: 4 zones are active"},
           {"open 0; close 0; write 128 8; write 256 8; open 384", "line 6: 4 zones are active"},
           {"open 0; open 128; write 256 8", "line 4: 3 zones are open"},
           {"read 0 1100", "uses 9 zone(s)"},
       }) {
    EXPECT_THAT(on_zones(requests), HasSubstr(cause)) << requests;
  }
  EXPECT_THAT(on_zones("write 8 8", {{"precondition.mode", "none"}}),
              HasSubstr("line 2: the trace begins in the middle"));
  EXPECT_THAT(
      replayed_on(eight_zones(), "time_us,device,op,offset,size\n0,a,reset,0,\n0,b,reset,0,\n"),
      HasSubstr("trace.devices"));
  EXPECT_THAT(replayed_on(drive_of(1U << 30U), zoned_csv("write 0 8; append 0 8")),
              HasSubstr("line 3: this is a command for zones"));
  EXPECT_EQ(on_zones("write 8 8; write 0 8; reset 1", {{"trace.send_invalid", "true"}}),
            "write 8 8; write 0 8; reset 1");
}

TEST(ZonedReplay, RepeatsOnlyWhatFindsItsZonesAgain) {
  const TraceOptions twice{{"trace.repeat", "2"}};
  EXPECT_EQ(on_zones("reset 0; append 0 8", twice), "reset 0; append 0 8; reset 0; append 0 8");
  EXPECT_THAT(on_zones("reset 0; append 128 8", twice), HasSubstr("line 3: the trace writes this"));
}

TEST(ZonedReplay, KeepsAddressesInTheirZones) {
  EXPECT_THAT(on_zones("write 12800 8; read 1290 8; reset 12800"),
              testing::StartsWith(
                  "write 128 8; read 10 8; reset 128; The trace's zones go up to number 100"));
  EXPECT_THAT(on_zones("write 12800 8", {{"trace.address_policy", "wrap"}}),
              HasSubstr("trace.address_policy=compact"));
  DriveShape worn = eight_zones();
  worn.zones.read_only = 1;
  EXPECT_THAT(replayed_on(worn, zoned_csv("write 896 8")), testing::StartsWith("write 0 8; "));

  // Larger zones with the same capacity, and smaller ones, which the drive's must not outlast.
  EXPECT_EQ(on_zones("write 1024 96; read 2056 8; reset 1024", {{"trace.zone_size", "512KiB"}}),
            "write 128 96; read 264 8; reset 128");
  EXPECT_THAT(
      on_zones("append 64 24; append 64 24; write 128 8",
               {{"trace.zone_size", "32KiB"}, {"trace.zone_capacity", "24KiB"}}),
      testing::StartsWith(
          "append 128 24; append 128 24; finish 128; write 256 8; The trace's zones hold 24KiB"));
  EXPECT_THAT(on_zones("read 60 8", {{"trace.zone_size", "32KiB"}}), HasSubstr("passes the end"));
}

const std::string placed_csv =
    "time_ns,device,op,offset,size,fua,handle,group\n"
    "0,0,write,0,4096,0,2,\n1,0,read,0,4096,0,,\n2,0,write,4096,4096,1,1,3\n";

TEST(PlacedTraces, NeedTheirHandles) {
  DriveShape shape = drive_of(1U << 30U);
  EXPECT_THAT(replayed_on(shape, placed_csv), HasSubstr("line 2: the write names handle 2"));
  EXPECT_EQ(replayed_on(shape, placed_csv, {{"trace.use_handles", "false"}}),
            "write 0 8; read 0 8; write 8 8 fua");
  shape.fdp = {.handles = 3, .groups = 3};
  EXPECT_THAT(replayed_on(shape, placed_csv),
              HasSubstr("line 4: the write names handle 1 in group 3"));
  shape.fdp.groups = 4;
  EXPECT_EQ(replayed_on(shape, placed_csv), "write 0 8 h2; read 0 8; write 8 8 fua h1 g3");
}

TEST(ZonedTraceCommands, ConvertKeepsAllOrSaysWhatIsLost) {
  const Sandbox sandbox;
  const std::string zoned =
      "time_ns,device,op,offset,size,fua\n0,0,reset_all,0,0,0\n0,0,append,65536,4096,0\n"
      "0,0,finish,65536,0,0\n0,0,read,65536,4096,0\n";
  for (const auto& [text, word] : {std::pair{zoned, "zones"}, {placed_csv, "handles"}}) {
    sandbox.write("t", text);
    EXPECT_EQ(sandbox.ssdtlm({"trace", "convert", "t", "-"}).out, text);
    EXPECT_THAT(
        sandbox.ssdtlm({"trace", "convert", "t", "a.spc"}).err,
        HasSubstr(fmt::format("line 2; give --to native to keep everything, or --drop {}", word)));
    const Outcome dropped =
        sandbox.ssdtlm({"trace", "convert", "t", "a.spc", "--drop=fua", "--drop", word});
    EXPECT_EQ(dropped.status, 0);
    EXPECT_THAT(dropped.err, HasSubstr(text == zoned ? "3 zone command(s)" : "2 write(s) lose"));
  }
}

TEST(ZonedTraceCommands, StatsAndModelsSeeAppendsOneAfterAnother) {
  const Sandbox sandbox;
  sandbox.write("t",
                zoned_csv("append 128 8; append 128 8; append 128 8; reset 128; append 128 8"));
  const auto stats = nlohmann::json::parse(sandbox.ssdtlm({"trace", "stats", "t", "--json"}).out);
  EXPECT_EQ(stats["zone_commands"], (nlohmann::json{{"append", 4}, {"reset", 1}}));
  EXPECT_EQ(stats["footprint_bytes"], 3 * 4096);
  EXPECT_EQ(stats["sequential_fraction"], 0.5);
  const std::string model = sandbox.ssdtlm({"trace", "model", "t"}).out;
  EXPECT_THAT(model, HasSubstr("\"requests\": 4"));
  EXPECT_THAT(model, HasSubstr("\"sequential_writes\": 0.5"));
  sandbox.write("t", placed_csv);
  EXPECT_EQ(
      nlohmann::json::parse(sandbox.ssdtlm({"trace", "stats", "t", "--json"}).out)["by_handle"][1],
      (nlohmann::json{{"handle", 2}, {"writes", 1}, {"bytes_written", 4096}}));
}

TEST(ZonedReplay, FindsItsZonesAsTheTracedDriveHadThem) {
  const Sandbox sandbox;
  sandbox.write("t", zoned_csv("read 0 64; write 64 8; read 512 384; append 1024 8; write 1032 8; "
                               "reset 1536; write 1536 8; finish 0"));
  for (const std::string mode : {"footprint", "full"}) {
    const Result result =
        simulate(sandbox,
                 "tiny ftl.superblock_dies=1 zns.namespaces=1 zns.zone_capacity=192KiB --trace=t "
                 "precondition.mode=" +
                     mode);
    EXPECT_EQ(result["requests.completed"], 8);
    EXPECT_EQ(result["requests.refused"] + result["requests.unmapped_reads"], 0);
  }
}

}  // namespace
}  // namespace ssdtlm::test
