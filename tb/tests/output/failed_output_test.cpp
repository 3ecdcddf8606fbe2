// A full disk, an unwritable place or a kill leaves the files of an earlier command as they were.

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "tb/app/cli/command.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

class FailedOutput : public testing::Test, public Sandbox {
 protected:
  using Words = std::vector<std::string>;

  static Words run_of(const std::string& requests, Words more) {
    more.insert(more.begin(),
                {"run", "-c", "tiny", "--out", "out", "--set", "workload.requests=" + requests});
    return more;
  }
  static Words everything(const std::string& requests) {
    return run_of(requests, {"--requests-csv", "--vcd=out/w.vcd", "--fst=out/f.fst",
                             "--perfetto=out/perfetto.json"});
  }

  [[nodiscard]] std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path("out"))) {
      if (entry.is_regular_file()) found[entry.path()] = read(entry.path());
    }
    return found;
  }

  /// A limit on the size of files fails a write part of the way through, as a full disk does.
  [[nodiscard]] Outcome with_room(rlim_t bytes, const Words& words) const {
    return in_child([&] {
      const rlimit limit{.rlim_cur = bytes, .rlim_max = bytes};
      setrlimit(RLIMIT_FSIZE, &limit);
      return run_command_line(words);
    });
  }

  void expect_failure(const Outcome& outcome, const std::string& file) const {
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, testing::StartsWith("ssdtlm: error: cannot write '" + file));
  }
};

TEST_F(FailedOutput, WhicheverFileOfARunFailsAllStay) {
  ASSERT_EQ(ssdtlm(everything("3")).status, 0);
  const auto before = files();
  for (const char* full : {"--vcd=/dev/full", "--fst=/dev/full", "--perfetto=/dev/full"})
    expect_failure(ssdtlm(run_of("4", {"--requests-csv", full})), "/dev/full");
  // The last file fails, and then files fail in the middle of the run.
  expect_failure(with_room(8000, run_of("4", {"--requests-csv"})), "out/results.json");
  expect_failure(with_room(8000, run_of("3000", {"--requests-csv"})), "out/requests.csv");
  expect_failure(with_room(8000, run_of("3000", {"--vcd=out/w.vcd"})), "out/w.vcd");
  expect_failure(with_room(8000, run_of("3000", {"--perfetto=out/p.json"})), "out/p.json");
  EXPECT_TRUE(files() == before);
}

TEST_F(FailedOutput, ATraceStays) {
  std::filesystem::create_directory(path("out"));
  ASSERT_EQ(ssdtlm({"trace", "generate", "source", "--set", "workload.requests=500"}).status, 0);
  write("out/trace", "earlier");
  const auto before = files();
  expect_failure(with_room(1000, {"trace", "generate", "out/trace"}), "out/trace");
  expect_failure(with_room(1000, {"trace", "convert", "source", "out/trace"}), "out/trace");
  EXPECT_TRUE(files() == before);
}

TEST_F(FailedOutput, AKillLeavesTheEarlierFiles) {
  ASSERT_EQ(ssdtlm(run_of("3", {"--requests-csv"})).status, 0);
  const auto before = files();
  const auto stop = [&](int signal, const Words& words) {
    return in_child([&] { return run_command_line(words); },
                    [&](int child) {
                      await_output(child, "out");
                      kill(child, signal);
                    });
  };
  const Outcome stopped =
      stop(SIGTERM, {"trace", "generate", "out/requests.csv", "--set", "workload.requests=1e11"});
  EXPECT_EQ(stopped.status, 128 + SIGTERM);
  EXPECT_THAT(stopped.err, HasSubstr("error: stopped by a signal"));
  const Words endless = run_of("1e11", {"--requests-csv", "--set", "precondition.mode=full"});
  for (const int signal : {SIGTERM, SIGKILL}) EXPECT_EQ(stop(signal, endless).status, 128 + signal);
  auto after = files();
  // They remain where the file system has no files without a name.
  std::erase_if(after, [](const auto& file) { return file.first.ends_with(".tmp"); });
  EXPECT_TRUE(after == before);
}

TEST_F(FailedOutput, AFullStandardOutputIsAnError) {
  for (const Words& words : {run_of("3", {}), Words{"list", "ftl"}, Words{"config", "schema"}}) {
    const Outcome outcome = in_child([&] {
      return std::freopen("/dev/full", "w", stdout) != nullptr ? run_command_line(words) : 0;
    });
    EXPECT_EQ(outcome.status, 1) << words[0];
    EXPECT_THAT(outcome.err, HasSubstr("cannot write to standard output")) << words[0];
  }
}

TEST_F(FailedOutput, AnUnwritableFolderIsFoundBeforeTheRun) {
  using std::filesystem::perms;
  std::filesystem::permissions(path(""), perms::all);
  for (const char* folder : {"out", "w.filters"}) {
    std::filesystem::create_directory(path(folder));
    std::filesystem::permissions(path(folder),
                                 perms::owner_read | perms::owner_exec | perms::others_exec);
  }
  const Words waveform{"run", "-c", "tiny", "--set", "workload.requests=1e11", "--vcd=w.vcd"};
  for (Words words : {run_of("1e11", {}), waveform}) {
    words.insert(words.end(), {"--set", "precondition.mode=none"});
    const Outcome outcome = in_child([&] {
      constexpr uid_t nobody = 65534;  // Root may write anywhere.
      return geteuid() != 0 || seteuid(nobody) == 0 ? run_command_line(words) : 0;
    });
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::ContainsRegex("cannot write '.*': Permission denied"));
  }
}

TEST_F(FailedOutput, NoEarlierRequestsStayBesideNewResults) {
  ASSERT_EQ(ssdtlm(everything("3")).status, 0);
  ASSERT_EQ(ssdtlm(run_of("4", {})).status, 0);
  EXPECT_FALSE(std::filesystem::exists(path("out/requests.csv")));
  EXPECT_FALSE(std::filesystem::exists(path("out/bus_timeline.json")));
  write("out/requests.csv", "the user's own");
  ASSERT_EQ(ssdtlm(run_of("4", {})).status, 0);
  EXPECT_EQ(read("out/requests.csv"), "the user's own");
}

TEST_F(FailedOutput, ARenameThatFailsTakesTheOthersBack) {
  std::filesystem::create_directory(path("out"));
  write("out/replaced", "earlier");
  write("out/dropped", "earlier too");
  const auto before = files();
  {
    OutputSet set;
    for (const char* name : {"out/replaced", "out/added", "out/blocked"})
      AtomicFile(path(name)).commit(set);
    set.drop(path("out/dropped"), [](std::string_view) { return true; });
    std::filesystem::create_directory(path("out/blocked"));
    EXPECT_THROW(set.publish(), std::system_error);
  }
  EXPECT_EQ(files(), before);
}

}  // namespace
}  // namespace ssdtlm::test
