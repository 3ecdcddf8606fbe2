// What each release has stored, in tb/tests/releases, opens in this build.

#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "tb/tests/snapshot/snapshot_support.hpp"

namespace ssdtlm::test {
namespace {

namespace fs = std::filesystem;

const fs::path releases_folder = SSDTLM_SOURCE_DIR "/tb/tests/releases";

/// The entries of that folder in every release, relative to `releases_folder`.
std::vector<std::string> stored_in(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& release : fs::directory_iterator(releases_folder)) {
    for (const auto& entry : fs::directory_iterator(release.path() / folder))
      paths.push_back(entry.path().lexically_relative(releases_folder));
  }
  std::ranges::sort(paths);
  return paths;
}

std::string path_as_test_name(const testing::TestParamInfo<std::string>& path) {
  std::string name = path.param;
  std::ranges::replace_if(
      name, [](char each) { return std::isalnum(each) == 0; }, '_');
  return name;
}

nlohmann::json results_of(const Sandbox& sandbox, const std::vector<std::string>& options,
                          const std::string& words) {
  std::vector<std::string> command{"run", "--out", "out"};
  command.insert(command.end(), options.begin(), options.end());
  const Outcome outcome = with_settings(sandbox, command, words);
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return nlohmann::json::parse(sandbox.read("out/results.json"));
}

class ReleasedSnapshot : public testing::TestWithParam<std::string> {
 protected:
  /// With a load alone: the file must bring the drive.
  Result run_under_gc(const std::string& words) {
    Result run{{},
               results_of(sandbox_, {"--snapshot", releases_folder / GetParam()},
                          "check.protocol=true workload.pattern=randrw workload.requests=1200 "
                          "workload.request_size=6KiB workload.alignment=2KiB " +
                              words),
               {}};
    EXPECT_EQ(run["requests.unmapped_reads"], 0);
    EXPECT_GT(run["check.sectors_checked"], 0);
    EXPECT_EQ(run["check.mismatches"] + run["check.violations"], 0);
    EXPECT_GT(run["flash.erases.total"], 50);
    return run;
  }

  Sandbox sandbox_;
};

TEST_P(ReleasedSnapshot, RunsUnderGcWithItsDataChecked) {
  const std::string name = fs::path(GetParam()).filename();
  const Result run = run_under_gc("");
  EXPECT_EQ(run.json["config"]["ftl"]["scheme"], name.substr(0, name.find('.')));
  if (GetParam().starts_with("2f6860d")) {
    EXPECT_EQ(run["energy_uj.cores"] + run["energy_uj.channels"] + run["energy_uj.memory"], 0);
  }
  if (name.find(".cuts.") != std::string::npos) {
    const Result cut = run_under_gc("power.cut_at_operation=500");
    EXPECT_EQ(cut["power.recovery.count"], 1);
    EXPECT_EQ(cut.json["config"]["ftl"]["recovery"], "oob-only");
  }
}

INSTANTIATE_TEST_SUITE_P(Release, ReleasedSnapshot, testing::ValuesIn(stored_in("snapshots")),
                         path_as_test_name);

class ReleasedResults : public testing::TestWithParam<std::string> {};

/// The release is the reference here. Only fixes may change these figures; docs/changelog.md has
/// them.
TEST_P(ReleasedResults, GiveTheirDriveAndItsFiguresAgain) {
  const fs::path folder = releases_folder / GetParam();
  const auto stored = nlohmann::json::parse(std::ifstream(folder / "results.json"));
  const Sandbox sandbox;
  fs::copy(folder / "../../trace.csv", sandbox.path(""));
  const nlohmann::json again = results_of(sandbox, {"-c", folder}, "");
  for (const char* part :
       {"drive", "requests", "flash", "gc", "write_amplification", "latency_us"}) {
    const nlohmann::json flat = nlohmann::json{{part, stored.at(part)}}.flatten();
    for (const auto& [pointer, figure] : flat.items())
      EXPECT_EQ(again.value(nlohmann::json::json_pointer(pointer), nlohmann::json()), figure)
          << pointer;
  }
  EXPECT_NEAR(
      again["energy_uj"]["total"].get<double>() / stored["energy_uj"]["total"].get<double>(), 1,
      1e-12);
  const Outcome explained = sandbox.ssdtlm({"explain", folder, "--slowest"});
  EXPECT_EQ(explained.status, 0) << explained.err;
}

INSTANTIATE_TEST_SUITE_P(Release, ReleasedResults, testing::ValuesIn(stored_in("results")),
                         path_as_test_name);

TEST(ReleasedSettings, ThoseOfConfigShowGiveTheSameDrive) {
  for (const auto& release : fs::directory_iterator(releases_folder)) {
    const auto stored =
        nlohmann::json::parse(std::ifstream(release.path() / "results/generator/results.json"));
    const nlohmann::json again =
        results_of(Sandbox(), {"-c", release.path() / "settings.json"}, "");
    EXPECT_EQ(again["flash"]["programs"]["total"], stored["flash"]["programs"]["total"]);
    EXPECT_EQ(again["latency_us"]["all"]["mean"], stored["latency_us"]["all"]["mean"]);
  }
}

TEST(ReleasedSettings, ADftlKeepsTheAlgorithmThatItWasStoredWith) {
  const fs::path release = releases_folder / "2f6860d";
  const Sandbox sandbox;
  const std::string words = "ftl.scheme=parallel-dftl ftl.ram=unlimited workload.requests=10";
  for (const auto& [option, file] : {std::pair{"-c", "settings.json"},
                                     {"-c", "results/generator"},
                                     {"--snapshot", "snapshots/parallel-dftl.snapshot"}}) {
    const nlohmann::json config = results_of(sandbox, {option, release / file}, words)["config"];
    EXPECT_EQ(config["gc"]["copy_to"], "own-block") << file;
    EXPECT_EQ(config["ftl"]["map_blocks"], "fixed") << file;
    EXPECT_EQ(config["ftl"]["keep_written_back"], "on") << file;
  }
  const nlohmann::json again = results_of(sandbox, {"-c", release / "settings.json"}, "");
  EXPECT_THAT(again["warnings"].dump(), testing::Not(testing::HasSubstr("ftl.short_batches")));
}

TEST(ReleasedSettings, ATimeUnitThatWasOnlyDoubtedStays) {
  auto stored =
      nlohmann::json::parse(std::ifstream(releases_folder / "2f6860d/results/trace/results.json"));
  const Sandbox sandbox;
  std::string lines;
  for (int line = 0; line < 200; ++line)
    lines += fmt::format("{} 0 {} 8 1\n", line * 100, line * 8);
  stored["config"]["trace"]["file"] = sandbox.write("fast.ascii", lines);
  fs::create_directory(sandbox.path("stored"));
  sandbox.write("stored/results.json", stored.dump());
  EXPECT_EQ(sandbox.ssdtlm({"explain", "stored", "--slowest"}).status, 2);

  stored["warnings"].push_back(
      "With times in ns, the trace has 10050251 requests a second, which few captures reach; check "
      "--time-unit.");
  sandbox.write("stored/results.json", stored.dump());
  EXPECT_EQ(results_of(sandbox, {"-c", "stored"}, "")["trace"]["time_unit"], "ns");
}

TEST(ReleasedSettings, ResultsWithACutNeedNoRamForRecords) {
  auto stored = nlohmann::json::parse(
      std::ifstream(releases_folder / "2f6860d/results/generator/results.json"));
  const Sandbox sandbox;
  stored["config"]["power"]["cut_at_operation"] = 100;
  stored["config"]["ftl"]["ram"] = fmt::format(
      "{}B", stored["map"]["ram_bytes"].get<int>() + stored["buffer"]["size_bytes"].get<int>());
  fs::create_directory(sandbox.path("stored"));
  sandbox.write("stored/results.json", stored.dump());
  EXPECT_EQ(results_of(sandbox, {"-c", "stored"}, "")["power"]["cuts"], 1);
}

TEST(ReleasedSettings, OneThatResultsLackIsAsOnThePlainDrive) {
  auto stored = nlohmann::json::parse(
      std::ifstream(releases_folder / "2f6860d/results/generator/results.json"));
  stored["config"].erase("buffer");
  stored["config"].erase("flash");
  const Sandbox sandbox;
  fs::create_directory(sandbox.path("stored"));
  sandbox.write("stored/results.json", stored.dump());
  EXPECT_EQ(results_of(sandbox, {"-c", "stored"}, "")["latency_us"]["all"]["mean"],
            stored["latency_us"]["all"]["mean"]);
}

}  // namespace
}  // namespace ssdtlm::test
