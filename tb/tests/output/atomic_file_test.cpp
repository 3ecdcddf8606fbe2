#include "tb/files/atomic_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <set>

#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class AtomicFileTest : public testing::Test, public Sandbox {
 protected:
  [[nodiscard]] std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(path(""))) {
      names.insert(entry.path().filename());
    }
    return names;
  }

  static int save(const std::string& target, const std::string& content) {
    AtomicFile file(target);
    file.write(content);
    file.commit();
    return 0;
  }
};

TEST_F(AtomicFileTest, TheTargetChangesOnlyOnCommit) {
  AtomicFile file(write("out.csv", "earlier"));
  std::string expected;
  for (int row = 0; row < 200'000; ++row) {
    const std::string line = std::to_string(row) + '\n';
    file.write(line);
    expected += line;
  }
  EXPECT_EQ(read("out.csv"), "earlier");
  file.commit();
  EXPECT_TRUE(read("out.csv") == expected);
  EXPECT_THAT(files(), ElementsAre("out.csv"));
}

TEST_F(AtomicFileTest, AnUncommittedFileLeavesNothing) {
  AtomicFile(path("out.csv")).write(std::string(1'000'000, 'x'));
  EXPECT_THAT(files(), ElementsAre());
}

TEST_F(AtomicFileTest, FilesInOneFolderDoNotMeet) {
  AtomicFile first(path("first"));
  first.write("1");
  save(path("second"), "2");
  first.commit();
  EXPECT_EQ(read("first") + read("second"), "12");
}

TEST_F(AtomicFileTest, AnUnwritablePlaceIsRefusedAtOnce) {
  for (const std::string& target : {path("missing/out"), write("file", "") + "/out", path("")}) {
    EXPECT_THAT(refusal_of([&] { const AtomicFile file(target); }),
                HasSubstr("cannot write '" + target + "': "));
  }
}

TEST_F(AtomicFileTest, AFailedWriteLeavesTheEarlierFileWhole) {
  write("out.csv", "earlier");
  const Outcome outcome = in_child([] {
    // A limit on file size fails a write part of the way through, as a full disk does.
    const rlimit limit{.rlim_cur = 1000, .rlim_max = 1000};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    return save("out.csv", std::string(2000, 'x'));
  });
  EXPECT_EQ(outcome.err, "cannot write 'out.csv': File too large");
  EXPECT_EQ(read("out.csv"), "earlier");
  EXPECT_THAT(files(), ElementsAre(".err", ".out", "out.csv"));
}

TEST_F(AtomicFileTest, ALinkAndPermissionsSurvive) {
  using std::filesystem::perms;
  std::filesystem::permissions(write("real", "earlier"), perms::owner_read | perms::owner_write);
  std::filesystem::create_symlink("real", path("link"));
  save(path("link"), "later");
  EXPECT_EQ(read("real"), "later");
  EXPECT_EQ(std::filesystem::status(path("real")).permissions(),
            perms::owner_read | perms::owner_write);
}

TEST_F(AtomicFileTest, APipeIsWrittenDirectly) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), S_IRWXU), 0);
  const int reader = open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  save(path("pipe"), "through");
  std::array<char, 16> received{};
  EXPECT_EQ(::read(reader, received.data(), received.size()), 7);
  EXPECT_STREQ(received.data(), "through");
  close(reader);
}

TEST_F(AtomicFileTest, RedirectedStandardOutputIsContinued) {
  EXPECT_EQ(in_child([] { return save("/dev/stdout", "a") + save("/dev/stdout", "b"); }).out, "ab");
}

}  // namespace
}  // namespace ssdtlm::test
