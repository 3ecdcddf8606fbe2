// A real ext4 file system on the drive, with e2fsck as the judge.

#include <unistd.h>

#include <deque>
#include <filesystem>

#include <fmt/format.h>

#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

constexpr std::size_t image_bytes = std::size_t{8} * 1024 * 1024;

class Ext4 : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    for (int file = 0; file < 200; ++file) {
      const std::string folder = fmt::format("tree/folder{}", file % 12);
      std::filesystem::create_directories(sandbox_.path(folder));
      sandbox_.write(fmt::format("{}/file{}", folder, file),
                     random_bytes(random_, random_.below(50'000)));
    }
    const Outcome made = e2fsprogs("mke2fs -q -t ext4 -b 1024 -d tree made.img 8M");
    ASSERT_EQ(made.status, 0) << made.err;
    image_ = sandbox_.read("made.img");
    ASSERT_EQ(image_.size(), image_bytes);
  }

  [[nodiscard]] Outcome e2fsprogs(const std::string& command) const {
    return sandbox_.in_child([&] {
      execlp("sh", "sh", "-c", ("PATH=$PATH:/usr/sbin:/sbin; " + command).c_str(), nullptr);
      return 127;
    });
  }

  [[nodiscard]] Outcome check(const std::string& image) const {
    sandbox_.write("read.img", image);
    return e2fsprogs("e2fsck -fn read.img");
  }

  /// Writes the image in order. Then it spoils stretches that straddle pages and mends them in
  /// another order, so that any stale copy of them would be wrong.
  void write_and_rewrite(PlatformHost& host) {
    constexpr std::size_t stride = std::size_t{128} * 1024;
    for (std::size_t at = 0; at < image_bytes; at += stride)
      host.write(at, image_.substr(at, stride));
    for (int round = 0; round < 12; ++round) {
      std::deque<Transfer> spoiling;
      std::deque<Transfer> mending;
      for (int count = 0; count < 150; ++count) {
        const std::size_t length = 1024 * (1 + random_.below(8));
        const std::size_t at = 1024 * random_.below((image_bytes - length) / 1024);
        spoiling.emplace_back(tlm::TLM_WRITE_COMMAND, at, random_bytes(random_, length));
        mending.emplace_front(tlm::TLM_WRITE_COMMAND, at, image_.substr(at, length));
      }
      for (Transfer& write : spoiling) host.post(write);
      for (Transfer& write : mending) host.post(write);
      host.wait_for_responses();
    }
  }

  /// 9 MiB of 12 MiB, on two channels.
  static Settings small_drive(const std::string& words) {
    return checked_settings(
        "tiny geometry.channels=2 geometry.blocks_per_plane=96 geometry.pages_per_block=16 " +
        words);
  }

  Sandbox sandbox_;
  Random random_{1, "ext4"};
  std::string image_;
};

TEST_P(Ext4, SurvivesGarbageCollectionByteForByte) {
  const std::string cache = GetParam() == "dftl" ? " ftl.map_cache=2KiB" : "";
  Drive drive("drive", small_drive("ftl.scheme=" + GetParam() + cache));
  PlatformHost host("host", drive.host);
  std::string read_back;
  host.run([&] {
    write_and_rewrite(host);
    read_back = host.read(0, image_bytes);
  });
  EXPECT_TRUE(read_back == image_);
  const Outcome checked = check(read_back);
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;

  const auto figures = drive.statistics();
  const double moved = figures.at("flash.programs.gc") + figures.at("flash.programs.merge");
  RecordProperty("pages_moved", static_cast<int>(moved));
  RecordProperty("erases", static_cast<int>(figures.at("flash.erases.total")));
  EXPECT_GT(moved, image_bytes / 4096) << "on average each page of the image must have moved";
  const std::map<std::string, std::string> own_mechanism{{"page", "gc.victims"},
                                                         {"dftl", "flash.programs.map"},
                                                         {"across", "across.direct_writes"},
                                                         {"vpi", "vbp.evictions"}};
  EXPECT_GT(figures.at(own_mechanism.at(GetParam())), 0);
}

INSTANTIATE_TEST_SUITE_P(Scheme, Ext4, testing::Values("page", "dftl", "across", "vpi"),
                         scheme_as_test_name);

TEST_F(Ext4, ALoadedImagePassesTheCheckUntilASectorOfItIsSpoilt) {
  Drive drive("drive", small_drive("precondition.mode=steady"));
  drive.load_image(sandbox_.path("made.img"));
  PlatformHost host("host", drive.host);
  std::string loaded;
  std::string spoilt;
  host.run([&] {
    loaded = host.read(0, image_bytes);
    constexpr std::size_t group_descriptors = 2048;
    host.write(group_descriptors, random_bytes(random_, 512));
    spoilt = host.read(0, image_bytes);
  });
  EXPECT_TRUE(loaded == image_);
  EXPECT_EQ(check(loaded).status, 0);
  EXPECT_NE(check(spoilt).status, 0);
}

}  // namespace
}  // namespace ssdtlm::test
