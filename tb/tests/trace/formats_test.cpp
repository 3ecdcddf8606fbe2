#include <boost/algorithm/string.hpp>

#include "tb/tests/trace/replay_support.hpp"

namespace ssdtlm::test {
namespace {

struct FormatSample {
  std::string format;
  std::string text;
};

/// Each holds a write of sectors 16 to 23 and, two seconds later, a read of sector 100.
const std::vector<FormatSample> format_samples{
    {"spc", "0, 16, 4096, W, 0.25\n0,100,512,r,2.25,extra\n"},
    {"msr",
     "128166385295514663,hm,0,Write,8192,4096,28\n128166385315514663,hm,0,Read,51200,512,7\n"},
    {"systor",
     "Timestamp,Response,IOType,LUN,Offset,Size\n1456095147.133076001,0.1,R,3,51200,512\n"
     "1456095146.0,,,3,0,512\n1456095145.133076001,0.1,W,3,8192,4096\n"},
    {"systor", "LUN,Offset,Size,IOType,Timestamp,Response\n0,8192,4096,W,1,0\n0,51200,512,R,3,0\n"},
    {"five-column", "5 0 16 8 0\n2000000005 0 100 1 1\n"},
    {"five-column", "0.5\t0\t16\t8\ta\n2000.5\t0\t100\t1\t3\n"},
    {"alibaba", "7,W,8192,4096,1577808000000046\n7,R,51200,512,1577808002000046\n"},
    {"tencent", "1538323199,16,8,1,1\n1538323201,100,1,0,1\n"},
    {"fiu", "7 4892 syslogd 16 8 W 6 0 531e779e\n2000000007 12 nfsd 100 1 R 6 0 a0b1\n"},
    {"cloudphysics", "version,time,op,size,lbn\n1,5633898,2a,4096,16\n1,5633900,28,512,100\n"},
    {"etw",
     "BeginHeader\nDiskRead, TimeStamp, ByteOffset, IOSize, ElapsedTime, DiskNum\nEndHeader\n"
     "DiskWrite, 1100, p (1), 5, 0xff, 0x2000, 0x1000, 100, 2, 0x43\nHardFault, 1200, p (1)\n"
     "DiskRead, 2001700, 0xc800, 0x200, 700, 2\n"},
    {"etw",
     "DiskNum,IOSize,DiskWrite,ElapsedTime,ByteOffset,TimeStamp\n"
     "DiskNum,IOSize,DiskRead,ElapsedTime,ByteOffset,TimeStamp\n"
     "2,4096,DiskWrite,100,8192,1100\n2,512,DiskRead,700,51200,2001700\n"},
    {"native", "time,op,offset,size\nms,,sectors,bytes\n1,write,16,4096\n2001,read,100,512\n"},
    {"blkparse",
     "8,0 1 1 0.5 70 Q WS 16 + 8 [a]\n8,0 1 2 1.0 70 D WS 16 + 8 [a]\n8,0 1 0 1.1 0 m N cfq idle\n"
     "8,0 1 3 2.0 70 D R 36 (12 00 00 00 24 00 ..) [b]\n8,0 1 4 3.0 70 D RA 100 + 1 [a b]\n"
     "CPU1 (8,0):\n Reads Queued: 1, 4KiB\n"},
    {"blkparse", "8,0 1 1 1.0 70 Q W 16 + 8 [a]\n8,0 1 2 3.0 70 Q R 100 + 1 [a]\n"},
    {"fio",
     "fio version 2 iolog\n/f add\n/f open\n/f write 8192 4096\n/f wait 99 0\n/f wait 2000000 0\n"
     "/f read 51200 512\n/f close\n"},
    {"fio", "fio version 3 iolog\n1 a b add\n9 a b write 8192 4096\n2000009 a b read 51200 512\n"},
    {"native", "size,op,Time (ms),offset\n4096,write,1,8192\n512,read,2001,51200\n"}};

const std::string sampled_requests = "write 16+8 @0; read 100+1 @2000000000";

std::string as_utf16(const std::string& ascii, bool big_endian) {
  std::string text = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) text += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return text;
}

TEST(TraceFormats, EachIsDetectedAndRead) {
  for (const auto& [format, text] : format_samples) {
    const Replay replay = replay_text(text);
    EXPECT_EQ(replay.text(), sampled_requests) << text;
    EXPECT_TRUE(mentions(replay.notes, "read as " + format));
  }
}

TEST(TraceFormats, EachIsReadHoweverItWasSaved) {
  using boost::replace_all_copy;
  for (const auto& [format, text] : format_samples) {
    std::vector<std::string> saved{replace_all_copy(text, "\n", "\r\n"),
                                   replace_all_copy(text, "\n", "\r"),
                                   replace_all_copy(text, "\n", " \n\n,,,\n"),
                                   "\xef\xbb\xbf" + text,
                                   "My capture, from Monday\n\n" + text,
                                   text.substr(0, text.size() - 1),
                                   boost::to_upper_copy(text),
                                   as_utf16(text, false),
                                   as_utf16(text, true),
                                   as_utf16(text, false).substr(2),
                                   as_utf16(text, true).substr(2)};
    if (format != "blkparse" && text.find(',') != std::string::npos) {
      saved.push_back(replace_all_copy(replace_all_copy(text, ",", ";"), ".", ","));
      saved.push_back(replace_all_copy(text, ",", "\t"));
      saved.push_back(replace_all_copy(text, ",", " , "));
      saved.push_back('"' + replace_all_copy(replace_all_copy(text, ",", "\",\""), "\n", "\"\n\""));
    }
    for (const std::string& variant : saved) {
      EXPECT_EQ(refusal_of(variant), "accepted: " + sampled_requests) << variant;
    }
  }
}

TEST(TraceFormats, UnclearFilesAreRefusedWithTheCause) {
  EXPECT_TRUE(mentions(refusal_of("1.28E+17,hm,0,Write,8192,4096,28\n"), "spreadsheet"));
  EXPECT_TRUE(mentions(refusal_of("0,\"16,000\",4096,w,0.25\n"), "group thousands"));
  EXPECT_TRUE(mentions(refusal_of("0;16.000;4096;w;0,25\n"), "group thousands"));
  EXPECT_TRUE(mentions(refusal_of("1 0 0 8 0\n#DIV/0! 0 0 8 0\n"), "line 2"));
  EXPECT_TRUE(mentions(refusal_of("time,op,offset,size\n1,read,0,512\n"), "--time-unit"));
  EXPECT_TRUE(mentions(refusal_of("when,offset,size,rw,vol\n1,0,8,1,0\n"), "trace.columns"));
  EXPECT_TRUE(mentions(refusal_of("1,hm,0,Read,0,512,7\n2,hm,0,Read,0,51"), "line 2"));
  EXPECT_TRUE(mentions(replay_text("0 0 4096 4096 0\n").warnings, "trace.size_unit"));
}

TEST(TraceFormats, AHeaderOverridesTheGuessedFormatOrStopsIt) {
  for (const char* text :
       {"disk,op,sector,length,time\n7,W,16,4096,1\n7,R,100,512,2000001\n",
        "time_milliseconds,device,sector,count,flags\n1,0,16,8,0\n2001,0,100,1,1\n",
        "Time (microseconds),op,offset,size\n0,write,8192,4096\n2000000,read,51200,512\n"}) {
    EXPECT_EQ(refusal_of(text), "accepted: " + sampled_requests);
  }
  EXPECT_TRUE(mentions(refusal_of("time,device,sector,count,is_write\n1,0,16,8,1\n2,0,8,1,1\n"),
                       "the heading 'is_write'"));
  EXPECT_TRUE(
      mentions(replay_text("ASU,Where,Size,Op,Time\n0,16,512,w,1\n").warnings, "'Where' as 'lba'"));

  const std::string rows = "),Opcode,Timestamp\n0,16,4,w,1\n";
  EXPECT_EQ(replay_text("ASU,LBA,Size (KiB" + rows).text(), "write 16+8 @0");
  EXPECT_TRUE(mentions(refusal_of("ASU,LBA,Size (KB" + rows), "set trace.size_unit"));
  EXPECT_EQ(replay_text("ASU,LBA,Size (KB" + rows, {{"size_unit", "1KiB"}}).text(),
            "write 16+8 @0");
}

TEST(TraceFormats, AHeaderMayBeAComment) {
  EXPECT_EQ(replay_text("# time_s,op,offset,size\n1,write,8192,4096\n3,read,51200,512\n").text(),
            sampled_requests);
}

TEST(TraceFormats, ADeviceIsTheSameInAnyLetterCaseUnlessItIsAFile) {
  const Replay disks =
      replay_text("time_s,device,op,offset,size\n0,sda,read,0,512\n1,SDA,read,0,512\n");
  EXPECT_EQ(disks.requests[0].sector, disks.requests[1].sector);
  EXPECT_TRUE(mentions(disks.warnings, "line 3, has 'SDA' for 'sda'"));
  const Replay files = replay_text("fio version 3 iolog\n1 a read 0 512\n2 A read 0 512\n");
  EXPECT_NE(files.requests[0].sector, files.requests[1].sector);
}

TEST(TraceFormats, WhatASpreadsheetHasRoundedQuietlyGetsAWarning) {
  std::string fifteen_digits;
  std::string whole_seconds;
  for (int i = 0; i < 200; ++i) {
    fifteen_digits += fmt::format("{}000,hm,0,Read,0,512,7\n", 128166385295514 + i);
    whole_seconds += fmt::format("0,0,512,r,{}\n", i / 10);
  }
  EXPECT_TRUE(mentions(replay_text(fifteen_digits).warnings, "15th digit"));
  EXPECT_TRUE(mentions(replay_text(whole_seconds).warnings, "rounds times to whole seconds"));
}

TEST(TraceFormats, DamageIsNotTakenForAHeaderOrASummary) {
  EXPECT_TRUE(mentions(refusal_of("time_s,op,offset\n1,read,0\n"), "lacks the column 'size'"));
  EXPECT_TRUE(mentions(refusal_of("time,op,offset,size\nticks,,B,B\n1,read,0,512\n"), "'ticks'"));
  EXPECT_TRUE(mentions(
      refusal_of("8,0 1 1 1.000000000 70 D W 16 + 8 [a]\nx 1 2 3.000000000 70 D R 100 + 1 [a]\n"),
      "line 2"));
}

TEST(TraceFormats, InputPastALimitIsRefused) {
  EXPECT_TRUE(mentions(refusal_of(std::string(70'000, '1')), "limit of 64 KiB"));
  EXPECT_TRUE(mentions(refusal_of("0,0,1073741825,w,0\n"), "limit of 1 GiB"));
  EXPECT_TRUE(mentions(refusal_of("0,200000000000000,512,w,0\n"), "beyond the limit"));
  std::string devices;
  for (int i = 0; i <= 65536; ++i) devices += fmt::format("{},0,512,w,0\n", i);
  EXPECT_TRUE(mentions(refusal_of(devices), "line 65537"));
}

TEST(TraceFormats, OddSizesCoverWholeSectorsAndEmptyOnesAreCounted) {
  const Replay replay = replay_text("0,1,0,w,0\n0,2,513,w,1\n");
  EXPECT_EQ(replay.text(), "write 2+2 @0");
  EXPECT_TRUE(mentions(replay.warnings, "1 request(s) of size 0"));
}

TEST(TraceFormats, WholeSecondsAreSpread) {
  const std::string trace = "1538323199,1,1,1,5\n1538323199,2,1,1,5\n1538323200,3,1,1,5\n";
  EXPECT_EQ(replay_text(trace).text(), "write 1+1 @0; write 2+1 @500000000; write 3+1 @1000000000");
  EXPECT_EQ(replay_text(trace, {{"spread", "off"}}).requests.at(1).arrival, Time{});
}

TEST(TraceFormats, BlkparseHasFlushesFuaAndDiscards) {
  const std::string trace =
      "8,0 1 1 0.0 7 D FWS [a]\n8,0 1 2 0.0 7 D WFS 8 + 8 [a]\n8,0 1 3 0.0 7 D FWFS 16 + 8 [a]\n"
      "8,0 1 4 0.0 7 D DS 0 + 64 [a]\n8,0 1 5 0.0 7 D N 0 [a]\n8,0 1 6 0.0 7 Q R 1 + 1 [a]\n";
  EXPECT_EQ(replay_text(trace).text(),
            "flush 0+0 @0; write 8+8 @0 fua; flush 0+0 @0; write 16+8 @0 fua; trim 0+64 @0");
  EXPECT_EQ(replay_text(trace, {{"blkparse_action", "Q"}}).text(), "read 1+1 @0");
}

TEST(TraceFormats, ARequeuedRequestOfBlkparseIsOne) {
  const auto replayed = [](std::initializer_list<const char*> events) {
    std::string trace;
    int line = 0;
    for (const std::string_view event : events) {
      trace += fmt::format("8,{} 0 1 0.{:09} 7 {} [a]\n", event[0], line++, event.substr(2));
    }
    return replay_text(trace).text();
  };
  EXPECT_EQ(replayed({"0 D W 8 + 8", "0 R W 8 + 8", "0 D R 64 + 8", "0 D W 8 + 8", "0 R W 8 + 8",
                      "0 D W 8 + 8", "0 C W 8 + 8", "0 D W 8 + 8"}),
            "write 8+8 @0; read 64+8 @2; write 8+8 @7");
  EXPECT_EQ(replayed({"0 D FN", "0 R FN 0", "0 D FN", "0 D W 8 + 8"}),
            "flush 0+0 @0; write 8+8 @3");
  // Failed after the requeue; handed back before it was issued; or on another device.
  EXPECT_EQ(replayed({"0 D W 8 + 8", "0 R W 8 + 8", "0 C W 8 + 8", "0 D W 8 + 8"}),
            "write 8+8 @0; write 8+8 @3");
  EXPECT_EQ(replayed({"0 D W 8 + 8", "0 C W 8 + 8", "0 R W 8 + 8", "0 D W 8 + 8"}),
            "write 8+8 @0; write 8+8 @3");
  EXPECT_EQ(replayed({"0 D W 8 + 8", "1 R W 8 + 8", "0 D W 8 + 8"}), "write 8+8 @0; write 8+8 @2");
}

TEST(TraceFormats, BlkparseWithOnlyCompletionsIsReplayedWithAWarning) {
  const std::string trace = "8,0 1 1 1.0 0 C W 16 + 8 [0]\n8,0 1 2 3.0 0 C R 100 + 1 [0]\n";
  const Replay replay = replay_text(trace);
  EXPECT_EQ(replay.text(), sampled_requests);
  EXPECT_TRUE(mentions(replay.warnings, "completed them"));
  EXPECT_TRUE(mentions(refusal_of(trace, {{"blkparse_action", "D"}}), "Its D events"));
  EXPECT_TRUE(mentions(refusal_of("8,0 1 1 1.0 7 I W 16 + 8 [a]\n"), "trace.blkparse_action"));
}

TEST(TraceFormats, WildTimesAtEitherEndTakeThatOfTheirNeighbour) {
  const auto rows = [](const std::vector<std::uint64_t>& seconds) {
    std::string trace;
    for (const std::uint64_t time : seconds) trace += fmt::format("0,0,512,r,{}\n", time);
    return trace;
  };
  const auto arrivals = [](const Replay& replay) {
    std::vector<std::uint64_t> seconds;
    for (const Request& r : replay.requests) seconds.push_back(r.arrival.count() / ps_per_second);
    return fmt::format("{}", fmt::join(seconds, " "));
  };
  constexpr std::uint64_t far = 900'000'000;
  for (const auto& [times, expected] :
       std::vector<std::pair<std::vector<std::uint64_t>, std::string>>{
           {{5, 6, 8, far}, "0 1 3 3"},
           {{5, 6, 8, far, far + 1}, "0 1 3 3 3"},
           {{5, 6, 8, far, far + 1, 9}, "0 1 3 3 3 4"},
           {{far, far + 2, 0}, "0 2 2"},
           {{0, far, far + 2}, "0 0 2"},
           {{far, 5, 6}, "0 0 1"}}) {
    const Replay replay = replay_text(rows(times));
    EXPECT_EQ(arrivals(replay), expected);
    EXPECT_TRUE(mentions(replay.warnings, "more than an hour out of line"));
  }
  // A pause that a replay can span is real, and two halves leave open which is wrong.
  EXPECT_EQ(arrivals(replay_text(rows({5, 6, 8, 86'405}))), "0 1 3 86400");
  EXPECT_TRUE(mentions(refusal_of(rows({5, 6, far, far + 1})), "longest pause"));
}

TEST(TraceFormats, FiosMeasurementsAndBinaryFilesAreNoTraces) {
  for (const char* log : {"3, 95012, 1, 8192, 0\n4, 70100, 0, 8192, 0\n", "3, 95012, 2, 512\n",
                          "500, 2048, 0, 0, 0\n1000, 2051, 0, 0, 0\n", "3;95012;1;8192;1\n",
                          "3, 95012, 1, 4096, 8192, 0x0000\n"}) {
    EXPECT_TRUE(mentions(refusal_of(log), "log of fio")) << log;
  }
  EXPECT_EQ(refusal_of("3, 0, 1, 128, 0\n4, 0, 16, 128, 0\n"),
            "accepted: write 1+128 @0; write 16+128 @1");
  EXPECT_EQ(refusal_of("3, 0, 1, 128, 0\n", {{"format", "five-column"}}),
            "accepted: write 1+128 @0");
  EXPECT_TRUE(mentions(refusal_of("\x07\x74\x61\x65 more"), "output of blktrace"));
  EXPECT_TRUE(mentions(refusal_of(std::string(4096, '\0')), "binary file"));
}

TEST(TraceFormats, ATrimOfAWholeDiskCoversOnlyWhatIsKept) {
  const std::string trace = "time_ns,op,offset,size\n0,trim,0,1099511627776\n1,w,1073741824,512\n";
  EXPECT_EQ(replay_text(trace, {}, 16U << 20U).text(), "trim 0+16384 @0; write 8192+1 @1");
}

TEST(TraceFormats, SettingsDescribeAnyOtherTable) {
  const std::string table = "Kind,Block,When,Blocks\nout,2,1,1\nidle,0,2,0\nin,3,4,2\n";
  const TraceOptions options{{"columns", "time=When,op=1,offset=block,size=4"},
                             {"operations", "read=in,write=out,skip=idle"},
                             {"time_unit", "us"},
                             {"offset_unit", "4KiB"},
                             {"size_unit", "1KiB"}};
  EXPECT_EQ(replay_text(table, options).text(), "write 16+2 @0; read 24+4 @3000");
  EXPECT_TRUE(mentions(refusal_of(table, {{"columns", "time=3,op=1,offset=2"}}), "'size'"));
}

}  // namespace
}  // namespace ssdtlm::test
