#include "tb/app/cli/find_python.hpp"

#include <cstdlib>
#include <filesystem>
#include <string>

#include <gmock/gmock.h>

#include "tb/app/plugins/identity.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

struct FindPython : testing::Test {
  FindPython() { unsetenv("SSDTLM_PYTHON"); }

  void make(const std::string& name, const std::string& content = "") const {
    std::filesystem::create_directories(std::filesystem::path(sandbox.path(name)).parent_path());
    std::filesystem::permissions(sandbox.write(name, content), std::filesystem::perms::owner_all);
  }

  [[nodiscard]] Python python_of(const std::string& folder, const std::string& origin) const {
    make(folder + "/ssdtlm/origin", origin);
    return find_python(sandbox.path(folder + "/libssdtlm.so"));
  }

  Sandbox sandbox;
};

TEST_F(FindPython, ThisBuildTreeFindsItsCheckout) {
  const Python python =
      find_python(library_path().parent_path().parent_path() / "lib/libssdtlm.so");
  EXPECT_TRUE(std::filesystem::equivalent(python.module_path, SSDTLM_SOURCE_DIR "/scripts"));
}

TEST_F(FindPython, ABuildTreeUsesItsCheckoutsEnvironmentOnceThereIsOne) {
  const std::string origin = "checkout ../../my work/\n";
  EXPECT_EQ(python_of("far/lib", origin).interpreter, "python3");
  make("my work/.venv/bin/python3");
  const Python python = python_of("far/lib", origin);
  EXPECT_EQ(python.interpreter, sandbox.path("my work/.venv/bin/python3"));
  EXPECT_EQ(python.module_path, sandbox.path("my work/scripts"));
}

TEST_F(FindPython, AnInstallationBringsThePackageAndUsesThePythonOnPath) {
  make("usr/bin/python3");
  const Python python = python_of("usr/lib/x86_64-linux-gnu", "prefix ../../\n");
  EXPECT_EQ(python.interpreter, "python3");
  EXPECT_EQ(python.module_path, sandbox.path("usr/share/ssdtlm/python"));
  EXPECT_THAT(python.advice, testing::HasSubstr("usr/share/ssdtlm/requirements.txt"));
}

TEST_F(FindPython, AfterPipItIsTheEnvironmentsOwnEvenIfThatIsNotActive) {
  make("env/bin/python3");
  const Python python = python_of("env/lib", "pip ../\n");
  EXPECT_EQ(python.interpreter, sandbox.path("env/bin/python3"));
  EXPECT_EQ(python.module_path, "");
  EXPECT_EQ(python_of("env/user/lib", "pip ../\n").interpreter, "python3");
}

TEST_F(FindPython, TheUsersChoiceComesFirst) {
  make("env/bin/python3");
  setenv("SSDTLM_PYTHON", "/my/python", 1);
  EXPECT_EQ(python_of("env/lib", "pip ../\n").interpreter, "/my/python");
  unsetenv("SSDTLM_PYTHON");
}

}  // namespace
}  // namespace ssdtlm::test
