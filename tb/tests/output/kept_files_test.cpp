// No command loses a file: not an input, not the user's own, and not a finished run's results.

#include <unistd.h>

#include <csignal>
#include <map>

#include <nlohmann/json.hpp>

#include "firmware/page_mapped/page_mapped_ftl.hpp"
#include "firmware/page_mapped/ram_map.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/cli/command.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;

class KeptFiles : public testing::Test, public Sandbox {
 protected:
  KeptFiles() {
    write("t.spc", "0,0,4096,w,0.0\n0,8,4096,r,0.001\n");
    write("my.json", R"({"workload": {"requests": 5}})");
    write("job.fio", "[job]\nrw=randread\nbs=4k\nsize=64k\n");
  }

  static std::vector<std::string> words_of(const std::string& line) {
    const auto words = split(line, ' ');
    return {words.begin(), words.end()};
  }

  /// Runs the command line in a folder of the sandbox.
  [[nodiscard]] Outcome command(const std::string& line, const std::string& folder = ".") const {
    fs::create_directories(path(folder));
    return in_child(
        [&] { return chdir(folder.c_str()) == 0 ? run_command_line(words_of(line)) : -1; });
  }

  void succeed(const std::string& line, const std::string& folder = ".") const {
    const Outcome outcome = command(line, folder);
    ASSERT_EQ(outcome.status, 0) << line << '\n' << outcome.err;
  }

  /// Without the sandbox's own, which take a command's standard output and error.
  [[nodiscard]] std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> found;
    for (const auto& entry : fs::recursive_directory_iterator(path(""))) {
      const std::string name = entry.path().lexically_relative(path(""));
      if (entry.is_regular_file() && name != ".out" && name != ".err") found[name] = read(name);
    }
    return found;
  }

  void expect_refusal(const std::string& line, const std::string& message) const {
    const auto before = files();
    const Outcome outcome = command(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << line;
    EXPECT_TRUE(files() == before) << line;
  }

  [[nodiscard]] Outcome interrupt(const std::string& options) const {
    const std::string line =
        "run -c tiny --set workload.requests=1e11 --set precondition.mode=full " + options;
    return in_child([&] { return run_command_line(words_of(line)); },
                    [&](int child) {
                      await_output(child, "out");
                      kill(child, SIGINT);
                    });
  }

  [[nodiscard]] nlohmann::json results(const std::string& folder) const {
    return nlohmann::json::parse(read(folder + "/results.json"));
  }
};

TEST_F(KeptFiles, NoOutputReplacesAnInput) {
  succeed("snapshot save s -c tiny --set precondition.mode=full");
  succeed("run -c tiny --trace t.spc --out out");
  for (const auto& [line, file] : std::map<std::string, std::string>{
           {"snapshot save t.spc -c tiny --trace t.spc", "t.spc"},
           {"snapshot save t.spc -c tiny --set phases.0.workload.requests=5 "
            "--set phases.1.trace.file=t.spc",
            "t.spc"},
           {"snapshot save my.json -c tiny -c my.json", "my.json"},
           {"snapshot save job.fio -c tiny --fio job.fio", "job.fio"},
           {"snapshot save out/results.json -c ./out", "out/results.json"},
           {"trace generate my.json -c my.json", "my.json"},
           {"trace generate job.fio --fio job.fio", "job.fio"},
           {"trace generate t.spc -c ./out", "t.spc"},
           {"trace convert t.spc my.json -c my.json", "my.json"},
           {"run -c tiny --set precondition.mode=full --snapshot s --fst s", "s"},
           {"run -c tiny --fio job.fio --perfetto job.fio", "job.fio"},
           {"run -c ./out --vcd out/results.json", "out/results.json"},
           {"run -c ./out --set seed=2 --out out", "out/results.json"}})
    expect_refusal(line, "'" + file + "' would replace");
}

TEST_F(KeptFiles, AnInputIsKnownUnderAnyName) {
  fs::create_symlink("t.spc", path("soft"));
  fs::create_hard_link(path("t.spc"), path("hard"));
  fs::create_directory_symlink(".", path("here"));
  for (const std::string& name : words_of("./t.spc soft hard here/t.spc " + path("t.spc"))) {
    expect_refusal("snapshot save -c tiny --trace t.spc " + name, "would replace the trace");
    expect_refusal("run -c tiny --vcd t.spc --trace " + name, "would replace the trace");
  }
  const std::string trace = read("t.spc");
  const Outcome outcome = in_child([] {
    if (std::freopen("t.spc", "r", stdin) == nullptr) return exit_failed;
    return run_command_line(words_of("trace convert - t.spc --to native"));
  });
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(read("t.spc"), trace);
}

TEST_F(KeptFiles, NoTwoOutputsAreOneFile) {
  fs::create_symlink("not-yet", path("soft"));
  fs::create_hard_link(write("one", "earlier"), path("other"));
  for (const std::string options :
       {"--vcd soft --fst not-yet", "--vcd one --perfetto other", "--vcd w.vcd --perfetto w.gtkw",
        "--out o --fst o/results.json"})
    expect_refusal("run -c tiny -c my.json " + options, "name the same file");
  succeed("run -c tiny -c my.json --vcd /dev/null --fst /dev/null");
  succeed("run -c tiny -c my.json --vcd w.vcd --fst w.fst");
  EXPECT_THAT(read("w.gtkw"), HasSubstr("w.fst"));
}

TEST_F(KeptFiles, AUsersFileInTheFolderIsNeitherReplacedNorRemoved) {
  for (const std::string name : {"results.json", "requests.csv", "bus_timeline.json"}) {
    fs::remove_all(path("out"));
    fs::create_directory(path("out"));
    write("out/" + name, R"({"format_version": 1, "mine": true})");
    expect_refusal("run -c tiny -c my.json --out out --requests-csv --vcd w.vcd",
                   "'out/" + name + "', which ssdtlm did not write");
  }
  write("out/requests.csv", read("t.spc"));
  succeed("run -c tiny --trace out/requests.csv --out out");
  EXPECT_THAT(read("out/bus_timeline.json"), HasSubstr("mine"));
  EXPECT_EQ(read("out/requests.csv"), read("t.spc"));
}

TEST_F(KeptFiles, AUsersLinkAndFilterStay) {
  succeed("run -c tiny -c my.json --out first --requests-csv --vcd w.vcd");
  const std::string filter = fs::directory_iterator(path("w.filters"))->path();
  write(filter, "# mine\n");
  fs::create_directory(path("out"));
  fs::create_symlink("../first/requests.csv", path("out/requests.csv"));
  succeed("run -c tiny -c my.json --out out --vcd w.vcd");
  EXPECT_EQ(read(filter), "# mine\n");
  EXPECT_TRUE(fs::exists(path("out/requests.csv")));
}

TEST_F(KeptFiles, AnInterruptedRunGoesBesideAFinishedOne) {
  succeed("run -c tiny -c my.json --out out --requests-csv --vcd w.vcd");
  const auto before = files();
  for (const std::string folder : {"partial", "partial-2"}) {
    const Outcome outcome = interrupt("--out out --requests-csv --vcd w.vcd --window 0..1ms");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("'out/" + folder + "'"));
    const auto after = files();
    EXPECT_TRUE(std::ranges::includes(after, before));
    ASSERT_TRUE(after.contains("out/" + folder + "/requests.csv"));
    EXPECT_EQ(results("out/" + folder)["partial"], true);
    for (const char* name : {"w.vcd", "w.gtkw", "w.filters"})
      EXPECT_TRUE(fs::exists(fs::path(path(folder)) / name)) << name;
  }
}

/// It finds nothing that was written.
class ForgetfulMap final : public RamMap {
 public:
  using RamMap::RamMap;
  SlotId get(Task& task, MapKey unit) override {
    return RamMap::get(task, MapKey{raw(unit) + 100});
  }
};

TEST_F(KeptFiles, ARunWithAFaultGoesBesideAFinishedOne) {
  Registry<FtlFactory>::add({"forgetful", "", [](FirmwareContext& context) {
                               return std::make_unique<PageMappedFtl>(
                                   context, std::make_unique<ForgetfulMap>(context));
                             }});
  succeed("run -c tiny --trace t.spc --out out");
  const std::string finished = read("out/results.json");
  EXPECT_EQ(command("run -c tiny --trace t.spc --ftl forgetful --out out").status, 3);
  ASSERT_EQ(read("out/results.json"), finished);
  EXPECT_EQ(results("out/partial")["check"]["mismatches"], 8);
  EXPECT_EQ(results("out/partial")["simulator"]["directory"], "../..");
}

TEST_F(KeptFiles, PartialResultsReplacePartialOnesButNoRecordingElsewhere) {
  for (int time = 0; time < 2; ++time) ASSERT_EQ(interrupt("--out out --requests-csv").status, 1);
  EXPECT_FALSE(fs::exists(path("out/partial")));
  write("w.fst", "of a finished run");
  ASSERT_EQ(interrupt("--out out --requests-csv --fst w.fst --window 0..1ms").status, 1);
  EXPECT_EQ(read("w.fst"), "of a finished run");
}

using ResultPaths = KeptFiles;

TEST_F(ResultPaths, LeadToTheInputsFromAnywhereAfterAMove) {
  fs::create_directory(path("project"));
  fs::copy(path("t.spc"), path("project/t.spc"));
  fs::remove(path("t.spc"));
  succeed("snapshot save s -c tiny --set precondition.mode=full", "project");
  succeed("run -c tiny --set precondition.mode=full --snapshot s --trace t.spc --out a/b",
          "project");
  EXPECT_EQ(results("project/a/b")["simulator"]["directory"], "../..");
  fs::rename(path("project"), path("moved"));
  const Outcome told = command("explain ../moved/a/b --slowest", "elsewhere");
  EXPECT_EQ(told.status, 0);
  EXPECT_EQ(told.err, "");
  succeed("run -c ../moved/a/b --out again", "elsewhere");
  EXPECT_EQ(results("elsewhere/again")["config"]["trace"]["file"], "../moved/t.spc");
}

TEST_F(ResultPaths, NameNoFolderThatTheInputsDoNotNeed) {
  succeed("run -c tiny -c ../my.json --out ../out", "secret");
  EXPECT_THAT(read("out/results.json"), testing::Not(HasSubstr("secret")));
}

TEST_F(ResultPaths, AnAbsoluteDirectoryIsFollowedAndNotPassedOn) {
  succeed("run -c tiny --trace t.spc --out out");
  nlohmann::json stored = results("out");
  stored["simulator"]["directory"] = path("");
  fs::create_directories(path("far/away"));
  write("far/away/results.json", stored.dump());
  succeed("explain away --slowest", "far");
  succeed("run -c ./away --out again", "far");
  EXPECT_EQ(results("far/again")["config"]["trace"]["file"], "../t.spc");
}

}  // namespace
}  // namespace ssdtlm::test
