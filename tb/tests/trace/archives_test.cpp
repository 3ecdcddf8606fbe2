#include "tb/tests/support/archives.hpp"

#include <zstd.h>

#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filter/lzma.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include "tb/tests/trace/replay_support.hpp"

namespace ssdtlm::test {
namespace {

template <class Compressor>
std::string packed_by_boost(const std::string& text) {
  std::string packed;
  boost::iostreams::filtering_ostream stream;
  stream.push(Compressor());
  stream.push(boost::iostreams::back_inserter(packed));
  stream << text;
  stream.reset();
  return packed;
}

/// With a checksum, as the zstd program writes it.
std::string packed_by_zstd(const std::string& text) {
  const std::shared_ptr<ZSTD_CCtx> context(ZSTD_createCCtx(), &ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(
      ZSTD_compress2(context.get(), packed.data(), packed.size(), text.data(), text.size()));
  return packed;
}

const std::array packers{&packed_by_boost<boost::iostreams::gzip_compressor>,
                         &packed_by_boost<boost::iostreams::bzip2_compressor>,
                         &packed_by_boost<boost::iostreams::lzma_compressor>, &packed_by_zstd};

std::string numbered_rows(int first, int end) {
  std::string text;
  for (int i = first; i < end; ++i) text += fmt::format("0,{},512,w,{}\n", i * 7919 % 10007, i);
  return text;
}

TEST(TraceArchives, GiveTheSameRequestsEvenWhenJoined) {
  const std::string expected = replay_text(numbered_rows(0, 20'000)).text();
  for (const auto pack : packers) {
    EXPECT_TRUE(replay_text(pack(numbered_rows(0, 20'000))).text() == expected);
    const std::string joined = pack(numbered_rows(0, 9000)) + pack(numbered_rows(9000, 20'000));
    EXPECT_TRUE(replay_text(joined).text() == expected);
  }
}

TEST(TraceArchives, CutOffAnywhereAreErrors) {
  for (const auto pack : packers) {
    const std::string first = pack(numbered_rows(0, 10));
    const std::string whole = first + pack(numbered_rows(10, 20));
    // bzip2 is known by its first 14 bytes.
    for (std::size_t size = 14; size < whole.size(); ++size) {
      if (size == first.size()) continue;
      EXPECT_TRUE(mentions(refusal_of(whole.substr(0, size)), "archive is"))
          << quote(whole.substr(0, 3)) << " at " << size << " of " << whole.size();
    }
  }
}

TEST(TraceArchives, CorruptOnesAreErrorsEvenIfLinesAreSkippedOrUnread) {
  for (const auto pack : packers) {
    std::string packed = pack(numbered_rows(0, 20'000));
    packed[packed.size() * 9 / 10] ^= 0x10;
    const TraceOptions options{
        {"skip_bad_lines", "true"}, {"requests", "1"}, {"reorder_window", "0"}};
    EXPECT_TRUE(mentions(refusal_of(packed, options), "corrupt"));
  }
}

const std::string first_member = "0,16,4096,w,0\n";
const std::string second_member = "0,100,512,r,0\n";

TEST(TraceArchives, TheOnlyFileOfATarOrZipIsTheTrace) {
  for (const char* format : {"ustar", "pax", "gnutar", "zip"}) {
    const std::string archive = archive_of({{"day/", ""},
                                            {"__MACOSX/day/._a.spc", "x"},
                                            {"day/a.spc", first_member},
                                            {".DS_Store", "x"}},
                                           format);
    EXPECT_EQ(refusal_of(archive), "accepted: write 16+8 @0") << format;
    for (const auto pack : packers) {
      EXPECT_EQ(refusal_of(pack(archive)), "accepted: write 16+8 @0") << format;
      EXPECT_EQ(refusal_of(archive_of({{"a", pack(first_member)}}, format)),
                "accepted: write 16+8 @0")
          << format;
    }
  }
}

TEST(TraceArchives, OneOfSeveralFilesMustBeNamed) {
  for (const char* format : {"ustar", "zip"}) {
    const std::string archive = archive_of({{"README", "Two days\n"},
                                            {"mon/a", first_member},
                                            {"tue/a", second_member},
                                            {"tue/ba", first_member}},
                                           format);
    EXPECT_TRUE(
        mentions(refusal_of(archive),
                 "several files; set trace.member to one of 'README', 'mon/a', 'tue/a', 'tue/ba'"));
    EXPECT_EQ(refusal_of(archive, {{"member", "tue/a"}}), "accepted: read 100+1 @0");
    EXPECT_EQ(refusal_of(archive, {{"member", "ba"}}), "accepted: write 16+8 @0");
    EXPECT_TRUE(mentions(refusal_of(archive, {{"member", "a"}}), "several files called 'a'"));
    EXPECT_TRUE(mentions(refusal_of(archive, {{"member", "c"}}), "no file called 'c'"));
  }
  EXPECT_TRUE(mentions(refusal_of(first_member, {{"member", "a"}}), "no tar or zip archive"));
  EXPECT_TRUE(mentions(refusal_of(archive_of({{"day/", ""}})), "without a file"));
}

TEST(TraceArchives, WhatFollowsTheTraceIsCheckedEvenIfOneRequestIsTaken) {
  const std::string rows = numbered_rows(0, 20'000);
  const TraceOptions one{{"requests", "1"}, {"reorder_window", "0"}};
  for (const auto pack : packers) {
    EXPECT_TRUE(
        mentions(refusal_of(archive_of({{"a", pack(rows)}, {"b", rows}}), one), "several files"));
    const std::string packed = pack(archive_of({{"a", rows}}) + std::string(1U << 18U, '\0'));
    EXPECT_TRUE(mentions(refusal_of(packed.substr(0, packed.size() - 2), one), "cut off"));
  }
  std::string zip = archive_of({{"a", rows}}, "zip");
  EXPECT_TRUE(mentions(refusal_of(zip.substr(0, zip.size() / 2), one), "cut off"));
  zip[zip.find("PK\7\10") + 4] ^= 1;  // The CRC.
  EXPECT_TRUE(mentions(refusal_of(zip, one), "corrupt"));
}

}  // namespace
}  // namespace ssdtlm::test
