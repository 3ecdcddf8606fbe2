#include "tb/tests/superblocks/superblock_support.hpp"

#include <algorithm>

namespace ssdtlm::test {

std::vector<double> completion_times(const Result& run) {
  std::vector<double> times;
  times.reserve(run.rows.size());
  for (const Row& row : run.rows)
    times.push_back((row.at("arrival_ns") + row.at("latency_ns")) / 1e9);
  std::ranges::sort(times);
  return times;
}

}  // namespace ssdtlm::test
