#include "tb/tests/support/sandbox.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "tb/app/cli/command.hpp"

namespace ssdtlm::test {

Sandbox::Sandbox() {
  std::string pattern = std::filesystem::temp_directory_path() / "ssdtlm-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  folder_ = pattern;
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Sandbox::write(const std::string& name, const std::string& content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

std::string Sandbox::read(const std::string& name) const {
  const std::ifstream file(path(name), std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path(name));
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

Outcome Sandbox::ssdtlm(const std::vector<std::string>& words) const {
  return in_child([&] { return run_command_line(words); });
}

void Sandbox::await_output(int child, const std::string& folder) const {
  namespace fs = std::filesystem;
  const fs::path descriptors = "/proc/" + std::to_string(child) + "/fd";
  const fs::path wanted = fs::canonical(folder_) / folder;
  while (!fs::is_empty(descriptors)) {
    for (const auto& open : fs::directory_iterator(descriptors)) {
      std::error_code gone;
      if (fs::read_symlink(open, gone).parent_path() != wanted) continue;
      const fs::perms access = fs::symlink_status(open, gone).permissions();
      if ((access & fs::perms::owner_write) == fs::perms::none)
        continue;  // It only reads this one.
      if (fs::file_size(open, gone) > 0 && !gone) return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

Outcome Sandbox::in_child(const std::function<int()>& body,
                          const std::function<void(int)>& meanwhile) const {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child == 0) {
    int status = EXIT_FAILURE;
    try {
      std::filesystem::current_path(folder_);
      if (std::freopen(".out", "w", stdout) != nullptr &&
          std::freopen(".err", "w", stderr) != nullptr) {
        status = body();
      }
    } catch (const std::exception& error) {
      std::fputs(error.what(), stderr);
    }
    std::fflush(nullptr);
    _exit(status);
  }
  if (meanwhile) meanwhile(child);
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read(".out"),
          read(".err")};
}

}  // namespace ssdtlm::test
