#include "tb/app/run/child_process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace ssdtlm {

ChildReport run_in_child(const std::function<void(int pipe)>& body) {
  std::fflush(nullptr);
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  const auto [from_child, to_parent] = ends;
  if (child == 0) {
    close(from_child);
    try {
      body(to_parent);
    } catch (...) {
      _exit(EXIT_FAILURE);
    }
    std::fflush(nullptr);
    _exit(EXIT_SUCCESS);
  }

  close(to_parent);
  ChildReport report;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = read(from_child, chunk.data(), chunk.size())) > 0;)
    report.text.append(chunk.data(), size);
  close(from_child);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) report.signal = WTERMSIG(status);
  return report;
}

}  // namespace ssdtlm
