#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {

/// Four planes, which garbage collection has been through when a run begins.
inline const std::string small_aged_drive =
    "tiny geometry.channels=2 geometry.planes_per_die=2 geometry.blocks_per_plane=32 "
    "geometry.pages_per_block=8 geometry.page_size=2KiB ftl.spare_factor=0.4 "
    "precondition.mode=steady workload.pattern=randrw workload.requests=150 "
    "workload.request_size=3KiB workload.alignment=1KiB ";

/// Runs `command` with settings, which are written as for `attempt`.
inline Outcome with_settings(const Sandbox& sandbox, std::vector<std::string> command,
                             const std::string& words) {
  std::istringstream stream(words);
  for (std::string word; stream >> word; command.push_back(word))
    command.emplace_back(word.find('=') == std::string::npos ? "-c" : "--set");
  return sandbox.ssdtlm(command);
}

/// Into the file "aged". Returns its bytes.
inline std::string save_drive(const Sandbox& sandbox, const std::string& words) {
  const Outcome saved = with_settings(sandbox, {"snapshot", "save", "aged"}, words);
  if (saved.status != 0) throw std::runtime_error(words + "\n" + saved.err);
  return sandbox.read("aged");
}

}  // namespace ssdtlm::test
