#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tb/observe/explain/request_finder.hpp"

namespace ssdtlm {

/// Ranks the requests of a whole run by their latency, which takes 16 bytes for each.
class PercentileFinder final : public CompletionListener {
 public:
  explicit PercentileFinder(const RequestChoice& choice) : choice_(choice) {}

  void completed(const Completion& completion) override {
    if (choice_.ranks(completion.command))
      requests_.emplace_back(completion.latency, completion.command.id);
  }

  /// The id of the fastest request that `percent` of them do not exceed, as in the results.
  [[nodiscard]] std::optional<std::uint64_t> request_at(double percent) {
    if (requests_.empty()) return std::nullopt;
    // In integers, since 99.9% of 1000 must not round up to 1000.
    constexpr std::uint64_t billion = 1'000'000'000;
    const auto parts = static_cast<std::uint64_t>(std::llround(percent / 100 * billion));
    const Wide rank = (Wide{requests_.size()} * parts + billion - 1) / billion;
    const auto chosen = requests_.begin() + static_cast<std::ptrdiff_t>(rank == 0 ? 0 : rank - 1);
    std::ranges::nth_element(requests_, chosen);
    return chosen->second;
  }

 private:
  RequestChoice choice_;
  std::vector<std::pair<Time, std::uint64_t>> requests_;
};

}  // namespace ssdtlm
