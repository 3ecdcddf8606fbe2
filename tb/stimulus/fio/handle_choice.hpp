#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hw/base/placement.hpp"
#include "tb/stimulus/fio/plan.hpp"

namespace ssdtlm {

/// The entries of the job's `dp_scheme`. Throws an InputError that names the line.
std::vector<FioSchemeEntry> read_fio_scheme(const FioJob& job, const ReadText& read);

/// Gives a thread's writes their placement identifiers, by `plid_select`.
class FioHandleChoice {
 public:
  explicit FioHandleChoice(const FioThreadPlan& plan);

  /// For a write at that offset of that file.
  PlacementId next(std::size_t file, std::uint64_t offset);

 private:
  std::uint64_t next_index(std::size_t file, std::uint64_t offset);

  const FioJob* job_;
  Random random_;
  std::vector<std::size_t> turns_;  ///< By file.
};

}  // namespace ssdtlm
