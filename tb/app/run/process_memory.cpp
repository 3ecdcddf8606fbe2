#include "tb/app/run/process_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace ssdtlm {
namespace {

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

/// From a line such as "VmRSS: 1024 kB".
std::optional<std::uint64_t> listed_bytes(const std::filesystem::path& file,
                                          std::string_view label) {
  std::ifstream lines(file);
  for (std::string word; lines >> word;) {
    if (std::uint64_t kib = 0; word == label && lines >> kib) return kib << 10U;
  }
  return std::nullopt;
}

/// Of the process's control groups and all above them, under either version.
std::uint64_t control_group_limit(const std::filesystem::path& root) {
  std::uint64_t least = unlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* name = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path& level : std::filesystem::path(group)) {
      folder /= level.relative_path();
      std::ifstream file(folder / name);
      if (std::uint64_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

std::uint64_t rest_of(std::uint64_t limit, std::uint64_t taken) {
  return limit - std::min(limit, taken);
}

}  // namespace

ProcessMemory ProcessMemory::now(const std::filesystem::path& root) {
  const std::filesystem::path status = root / "proc/self/status";
  const std::filesystem::path machine = root / "proc/meminfo";
  const std::uint64_t used = listed_bytes(status, "VmRSS:").value_or(0);
  std::uint64_t left = rest_of(control_group_limit(root), used);
  if (const auto available = listed_bytes(machine, "MemAvailable:"))
    left = std::min(left, *available + listed_bytes(machine, "SwapFree:").value_or(0));
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
    left = std::min(left, rest_of(space.rlim_cur, listed_bytes(status, "VmSize:").value_or(0)));
  return {used, left};
}

}  // namespace ssdtlm
