// The stored format, and files that do not keep to it.

#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include <gmock/gmock.h>

#include "hw/base/util/address_table.hpp"
#include "tb/drive/snapshot/snapshot.hpp"
#include "tb/drive/snapshot/snapshot_file.hpp"
#include "tb/tests/snapshot/snapshot_support.hpp"

namespace ssdtlm::test {
namespace {

class ArchiveInMemory final : public Archive {
 public:
  ArchiveInMemory() : Archive(false) { turn_page(); }

  [[nodiscard]] std::vector<int> written() const {
    std::vector<int> numbers;
    for (const std::byte* byte = page_.data(); byte != next_; ++byte)
      numbers.push_back(static_cast<int>(*byte));
    return numbers;
  }

 private:
  void turn_page() override {
    next_ = page_.data();
    end_ = next_ + page_.size();
  }

  std::array<std::byte, 64> page_{};
};

TEST(SnapshotFormat, ValuesAreStoredAsTheManualSays) {
  ArchiveInMemory archive;
  std::uint16_t number = 300;
  int negative = -2;
  std::vector<bool> bits{true, false, true};
  AddressTable<std::uint32_t> table(1U << 30U);
  table.at(200) = 4;
  table.at(3) = 5;
  archive.section("ab", 2);
  archive(number, negative, bits);
  archive.table(table);
  EXPECT_EQ(archive.written(),
            (std::vector<int>{2, 'a', 'b', 2, 0xac, 0x02, 3, 3, 0b101, 2, 3, 10, 0xc4, 0x01, 1}));
}

TEST(SnapshotFormat, TheFirstReleasesFileStillOpens) {
  const std::string folder = SSDTLM_SOURCE_DIR "/tb/tests/snapshot/";
  const Result run =
      simulate(folder + "version-1.json --snapshot=" + folder + "version-1.snapshot");
  EXPECT_EQ(run["requests.unmapped_reads"], 0);
  EXPECT_GT(run["check.sectors_checked"], 0);
  EXPECT_GT(run["gc.victims"], 0);
  EXPECT_EQ(run["power.recovery.count"], 1);
}

class BadSnapshot : public testing::Test {
 protected:
  void expect_refusal(const std::string& file, const std::string& reason) {
    const Result refused = attempt(sandbox_, small_aged_drive + "--snapshot=" + file);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, testing::HasSubstr("snapshot '" + file + "': " + reason));
    EXPECT_FALSE(std::filesystem::exists(sandbox_.path("out/results.json")));
  }

  void expect_refusal_of(const std::string& bytes, const std::string& reason) {
    sandbox_.write("bad", bytes);
    expect_refusal("bad", reason);
  }

  /// With the right checksum and the drive's identity.
  void forge(const std::function<void(Archive&)>& state) {
    DriveIdentity identity = Snapshot(sandbox_.path("aged")).identity();
    SnapshotWriter file(sandbox_.path("bad"));
    file(identity);
    state(file);
    file.commit();
  }

  Sandbox sandbox_;
  std::string whole_ = save_drive(sandbox_, small_aged_drive);
};

TEST_F(BadSnapshot, CutOffDamagedForeignAndNewerFilesAreRefused) {
  for (const std::size_t size : {std::size_t{5}, std::size_t{40}, whole_.size() - 1})
    expect_refusal_of(whole_.substr(0, size), "it is cut off");
  for (const std::size_t place : {std::size_t{20}, whole_.size() / 2, whole_.size() - 1}) {
    std::string damaged = whole_;
    damaged[place] ^= 1;
    expect_refusal_of(damaged, "it is damaged");
  }
  expect_refusal_of("", "it is empty");
  expect_refusal_of(R"({"format_version": 1})", "it is not a snapshot of ssdtlm");
  expect_refusal_of(std::string(whole_).replace(16, 1, "\2"),
                    "its format version is 2, and this ssdtlm reads up to 1");
  expect_refusal("missing", "No such file");
  expect_refusal(".", "it is not a regular file");
}

TEST_F(BadSnapshot, AWholeFileWithOtherContentsIsRefused) {
  forge([](Archive& file) { file.section("die", 99); });
  expect_refusal("bad", "its section 'die' has version 99, and this program reads up to");
  forge([](Archive& file) { file.section("dice"); });
  expect_refusal("bad", "it does not hold the state of this drive");
  forge([](Archive& file) {
    std::uint64_t blocks = std::uint64_t{1} << 60U;
    file.section("die");
    file(blocks);
  });
  expect_refusal(
      "bad", "it does not hold the state of this drive: in the section 'die', it ends too early");
}

TEST_F(BadSnapshot, AFailedSaveLeavesTheEarlierFile) {
  const Outcome outcome = sandbox_.in_child([&] {
    const rlimit little{1000, 1000};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &little);
    return with_settings(sandbox_, {"snapshot", "save", "aged"}, small_aged_drive + "seed=2")
        .status;
  });
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(sandbox_.read("aged") == whole_);
}

TEST_F(BadSnapshot, ShowChecksAFileAndNamesItsDrive) {
  const auto facts = nlohmann::json::parse(sandbox_.ssdtlm({"snapshot", "show", "aged"}).out);
  const Outcome plan = with_settings(sandbox_, {"snapshot", "plan"}, small_aged_drive);
  EXPECT_EQ(facts["key"], nlohmann::json::parse(plan.out)["key"]);
  EXPECT_EQ(facts["settings"]["precondition.mode"], "steady");
  EXPECT_EQ(facts["filled_bytes"], 614 * 2048);  // 60% of 1024 pages.
  sandbox_.write("aged", whole_ + "x");
  EXPECT_EQ(sandbox_.ssdtlm({"snapshot", "show", "aged"}).status, 2);
}

}  // namespace
}  // namespace ssdtlm::test
