#include "tb/app/cli/find_python.hpp"

#include <cstdlib>
#include <filesystem>
#include <string>

#include <gmock/gmock.h>

#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

struct FindPython : testing::Test {
  FindPython() {
    unsetenv("SSDTLM_PYTHON");
    make("checkout/scripts/ssdtlm/__main__.py");
    make("checkout/build/release/CMakeCache.txt", "ssdtlm_SOURCE_DIR:STATIC=/before/the/move\n");
  }

  void make(const std::string& name, const std::string& content = "") const {
    std::filesystem::create_directories(std::filesystem::path(sandbox.path(name)).parent_path());
    sandbox.write(name, content);
  }

  [[nodiscard]] Python python_of(const std::string& tree) const {
    return find_python(sandbox.path(tree + "/bin/ssdtlm"));
  }

  Sandbox sandbox;
};

TEST_F(FindPython, ABuildTreeUsesItsCheckoutsEnvironmentOnceThereIsOne) {
  EXPECT_EQ(python_of("checkout/build/release").interpreter, "python3");
  make("checkout/.venv/bin/python3");
  const Python python = python_of("checkout/build/release");
  EXPECT_EQ(python.interpreter, sandbox.path("checkout/.venv/bin/python3"));
  EXPECT_EQ(python.module_path, sandbox.path("checkout/scripts"));
}

TEST_F(FindPython, ABuildTreeElsewhereFindsItsCheckout) {
  make("far/away/CMakeCache.txt", "A:B=C\nssdtlm_SOURCE_DIR:STATIC=" + sandbox.path("checkout"));
  EXPECT_EQ(python_of("far/away").module_path, sandbox.path("checkout/scripts"));
}

TEST_F(FindPython, AnInstallationBringsThePackageAndUsesThePythonOnPath) {
  make("usr/share/ssdtlm/python/ssdtlm/__main__.py");
  make("usr/bin/python3");
  for (const char* binary : {"usr/lib/libssdtlm.so", "usr/lib/x86_64-linux-gnu/libssdtlm.so"}) {
    const Python python = find_python(sandbox.path(binary));
    EXPECT_EQ(python.interpreter, "python3");
    EXPECT_EQ(python.module_path, sandbox.path("usr/share/ssdtlm/python"));
    EXPECT_THAT(python.advice, testing::HasSubstr("usr/share/ssdtlm/requirements.txt"));
  }
}

TEST_F(FindPython, AfterPipItIsTheEnvironmentsOwnEvenIfThatIsNotActive) {
  make("env/bin/python3");
  make("env/bin/ssdtlm");
  for (const char* binary : {"env/lib/libssdtlm.so", "env/lib/site-packages/ssdtlm/lib/x.so"}) {
    const Python python = find_python(sandbox.path(binary));
    EXPECT_EQ(python.interpreter, sandbox.path("env/bin/python3"));
    EXPECT_EQ(python.module_path, "");
  }
  make("env/user/bin/ssdtlm");
  EXPECT_EQ(python_of("env/user").interpreter, "python3");
}

TEST_F(FindPython, TheUsersChoiceComesFirst) {
  make("checkout/.venv/bin/python3");
  setenv("SSDTLM_PYTHON", "/my/python", 1);
  EXPECT_EQ(python_of("checkout/build/release").interpreter, "/my/python");
  unsetenv("SSDTLM_PYTHON");
}

}  // namespace
}  // namespace ssdtlm::test
