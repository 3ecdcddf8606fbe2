// These run the real executable, with the policies of docs/examples/policies/ as a plugin.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tb/app/plugins/identity.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

class Plugin : public testing::Test {
 protected:
  Plugin() {
    std::filesystem::copy_file(build_ / "lib/libssdtlm_sample_plugin.so", sandbox_.path("p.so"));
  }

  [[nodiscard]] Outcome ssdtlm(std::vector<std::string> words) const {
    words.insert(words.begin(), build_ / "bin/ssdtlm");
    return sandbox_.in_child([&] {
      std::vector<char*> pointers;
      for (std::string& word : words) pointers.push_back(word.data());
      pointers.push_back(nullptr);
      return execv(pointers.front(), pointers.data());
    });
  }

  [[nodiscard]] std::string hash_with(std::vector<std::string> options) const {
    options.insert(options.begin(), {"version", "--json"});
    return nlohmann::json::parse(ssdtlm(options).out)["hash"];
  }

  /// Writes a copy of the plugin in which every `from` has become `to`, of the same length.
  void copy_with(const std::string& name, const std::string& from, const std::string& to) const {
    std::string bytes = sandbox_.read("p.so");
    ASSERT_NE(bytes.find(from), std::string::npos);
    for (auto at = bytes.find(from); at != std::string::npos; at = bytes.find(from, at + 1))
      bytes.replace(at, to.size(), to);
    sandbox_.write(name, bytes);
  }

  void expect_refusal(const std::string& file, const std::string& why) const {
    const Outcome outcome = ssdtlm({"list", "gc", "--plugin", file});
    EXPECT_EQ(outcome.status, 2) << file;
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("--plugin '" + file), HasSubstr(why)));
  }

  std::filesystem::path build_ = library_path().parent_path().parent_path();
  Sandbox sandbox_;
};

TEST_F(Plugin, EveryCommandKnowsWhatItRegisters) {
  EXPECT_THAT(ssdtlm({"list", "gc"}).out, testing::Not(HasSubstr("windowed")));
  EXPECT_THAT(ssdtlm({"list", "gc", "--plugin", "p.so"}).out, HasSubstr("windowed"));
  EXPECT_THAT(ssdtlm({"--plugin", "p.so", "list", "arbiters"}).out, HasSubstr("shortest-first"));
  EXPECT_THAT(ssdtlm({"config", "--plugin=p.so", "schema"}).out, HasSubstr("The oldest blocks"));
}

TEST_F(Plugin, ItsPolicyRunsAndItsHashIsInTheResults) {
  const auto results = [&](const std::string& policy, const std::string& window) {
    const Outcome outcome =
        ssdtlm({"run", "--plugin=p.so", "--out=.", "--config=tiny", "--set=precondition.mode=full",
                "--set=workload.pattern=randwrite", "--set=workload.requests=5000",
                "--set=gc.policy=" + policy, "--set=windowed.blocks=" + window});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(sandbox_.read("results.json"));
  };
  // The emptiest of the one oldest block is the oldest block.
  const auto fifo = results("fifo", "1");
  EXPECT_EQ(results("windowed", "1")["flash"], fifo["flash"]);
  EXPECT_LT(results("windowed", "64")["write_amplification"], fifo["write_amplification"]);
  EXPECT_EQ(fifo["simulator"]["hash"], hash_with({"--plugin=p.so"}));
}

TEST_F(Plugin, TheHashFollowsContentsAndNotNames) {
  sandbox_.write("same.so", sandbox_.read("p.so"));
  copy_with("edited.so", "The shortest transfer", "The briefest transfer");
  const std::string hash = hash_with({"--plugin=p.so"});
  EXPECT_NE(hash, hash_with({}));
  EXPECT_NE(hash, hash_with({"--plugin=edited.so"}));
  EXPECT_EQ(hash, hash_with({"--plugin=same.so"}));
  EXPECT_EQ(hash, hash_with({"--plugin=same.so", "--plugin=p.so"}));
}

TEST_F(Plugin, TheHashAlsoFollowsALibraryThatIsLinkedIn) {
  copy_with("edited.so", "The shortest transfer", "The briefest transfer");
  std::set<std::string> hashes{hash_with({})};
  setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1);
  for (const char* library : {"./p.so", "./edited.so", "./p.so", "libresolv.so.2"}) {
    setenv("LD_PRELOAD", library, 1);
    hashes.insert(hash_with({}));
  }
  unsetenv("LD_PRELOAD");
  EXPECT_EQ(hashes.size(), 3);
}

TEST_F(Plugin, OneForAnotherVersionIsRefused) {
  std::string other(interface_id());
  other[0] = '9';
  copy_with("old.so", std::string(interface_id()), other);
  expect_refusal("old.so", "it was built for ssdtlm '" + other);
}

TEST_F(Plugin, ANameThatIsTakenIsRefused) {
  copy_with("twin.so", "The shortest transfer", "The briefest transfer");
  const Outcome outcome = ssdtlm({"list", "gc", "--plugin=p.so", "--plugin=twin.so"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("'twin.so': the setting 'windowed.blocks' is declared twice"));
}

TEST_F(Plugin, OtherFilesAreRefused) {
  sandbox_.write("source.cpp", std::string(200, '/'));
  sandbox_.write("short.so", sandbox_.read("p.so").substr(0, 5000));
  copy_with("foreign.so", "This was built for", "That was built for");
  copy_with("needy.so", "declare_setting", "declare_nothing");
  expect_refusal("missing.so", "No such file");
  expect_refusal(".", "directory");
  expect_refusal("source.cpp", "not a shared library");
  expect_refusal("short.so", "cut short");
  expect_refusal("foreign.so", "no plugin of ssdtlm");
  expect_refusal("needy.so", "undefined symbol");
  EXPECT_THAT(ssdtlm({"run", "--plugin"}).err, HasSubstr("--plugin needs a FILE"));
}

}  // namespace
}  // namespace ssdtlm::test
