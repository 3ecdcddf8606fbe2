#pragma once

#include <cstdint>
#include <optional>

#include "tb/stimulus/fio/plan.hpp"
#include "tb/stimulus/workload/random_map.hpp"

namespace ssdtlm {

/// Draws the random addresses of one file, in steps of a direction's alignment. It has fio's
/// distributions, and not its numbers.
class FioBlockDraw {
 public:
  FioBlockDraw(const FioJob& job, const FioFile& file, Random& random);

  /// Empty once the random map has covered the file. `sent` counts that direction's requests.
  std::optional<std::uint64_t> draw(HostOp op, std::uint64_t sent, Random& random);
  /// Marks a request in the random map. Returns its size, cut short at a block that is taken.
  std::uint64_t cover(HostOp op, std::uint64_t offset, std::uint64_t bytes);
  void start_over();

 private:
  std::optional<std::uint64_t> next_of_permutation();
  std::uint64_t skewed_rank();

  const FioJob* job_;
  std::uint64_t size_;
  std::uint64_t blocks_;  ///< Of the map, the permutation or the skew.
  std::optional<RandomMap> map_;
  std::uint64_t key_;
  std::uint64_t permuted_ = 0;
  double zeta_ = 0;
  Random skew_;  ///< fio does not repeat these draws in each pass.
};

}  // namespace ssdtlm
