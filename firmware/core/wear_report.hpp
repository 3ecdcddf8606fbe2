#pragma once

#include <cstdint>
#include <vector>

#include "firmware/core/context.hpp"

namespace ssdtlm {

/// Reports, for any scheme, how the erases since the drive was new are spread over its blocks, and
/// how long it would last under the run's load. It only observes.
class WearReport {
 public:
  explicit WearReport(FirmwareContext& context);

  void erased(PageAddress block) { raise_erases(block, erases_of(block) + 1); }
  void raise_erases(PageAddress block, std::uint32_t erases);
  [[nodiscard]] std::uint32_t erases_of(PageAddress block) const;

  void persist(Archive& archive);

 private:
  void report_distribution(Statistics& statistics);
  void report_lifetime(Statistics& statistics);
  /// The blocks with each count of erases, of those that were good when the drive was new.
  [[nodiscard]] std::vector<std::uint64_t> histogram() const;
  [[nodiscard]] std::uint64_t good_blocks() const;
  [[nodiscard]] double mean() const;

  const FirmwareContext& context_;
  std::vector<std::vector<std::uint32_t>> counts_;  ///< By plane and block, as far as used.
  std::uint64_t erases_ = 0;
  std::uint32_t most_ = 0;
};

}  // namespace ssdtlm
