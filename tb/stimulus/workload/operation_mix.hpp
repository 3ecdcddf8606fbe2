#pragma once

#include <string>
#include <vector>

#include "hw/base/host_op.hpp"
#include "hw/base/random.hpp"

namespace ssdtlm {

/// What the generator's requests do, and which of them continue the one before.
struct OperationMix {
  explicit OperationMix(const Settings& settings);

  /// Draws nothing for a probability of zero, so that what is off leaves the stream as it is.
  static bool happens(Random& random, double probability) {
    return probability > 0 && random.chance(probability);
  }

  /// Whether anything is left to chance.
  [[nodiscard]] bool is_random() const;

  /// What departs from the plain pattern, for the summary.
  [[nodiscard]] std::vector<std::string> description() const;

  std::string pattern;
  bool sequential;
  bool reads;
  bool writes;
  double flushes;
  double trims;  ///< Among the requests that are no flush.
  double fua = 0;
  /// The chance that a read, or a write, is followed by another that begins at its end.
  double read_goes_on = 0;
  double write_goes_on = 0;
  double run_reads;  ///< The chance that a new run is one of reads.
};

}  // namespace ssdtlm
