#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "tb/stimulus/trace/trace_record.hpp"
#include "tb/stimulus/workload/lru_stack.hpp"
#include "tb/stimulus/workload/reuse_curve.hpp"
#include "tb/stimulus/workload/sweeps.hpp"

namespace ssdtlm {

/// Measures one curve on a trace's transfers.
class CurveFit {
 public:
  CurveFit(const Settings& settings, const ReuseKind& kind);

  void add(const TraceRecord& record);
  /// Whether the request begins at data that was touched before.
  [[nodiscard]] bool has_seen(const TraceRecord& record);

  [[nodiscard]] const ReuseKind& kind() const { return *kind_; }
  [[nodiscard]] std::uint64_t grain_bytes() const { return grain_ * sector_size; }
  [[nodiscard]] std::uint64_t bytes_touched() const { return stack_.size() * grain_bytes(); }

  /// The setting's value, in a few points; empty if it has seen nothing.
  [[nodiscard]] std::string curve() const;

 private:
  std::uint32_t key_of(std::uint32_t device, std::uint64_t grain);
  void add_to_sweep(std::uint32_t device, std::uint64_t grain);
  void count(std::uint64_t depth);

  const ReuseKind* kind_;
  std::uint64_t grain_;
  /// Numbers the groups of grains in use, since a trace's addresses are too wide for keys.
  std::unordered_map<std::uint64_t, std::uint32_t> groups_;
  LruStack stack_{most_grains};
  Sweeps sweeps_{most_grains};
  std::map<std::uint64_t, std::uint64_t> hits_;  ///< By depth, rounded up to four binary digits.
  std::uint64_t deepest_ = 0;
  std::uint64_t touches_ = 0;
};

}  // namespace ssdtlm
