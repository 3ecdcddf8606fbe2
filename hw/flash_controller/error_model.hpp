#pragma once

#include <cstdint>
#include <unordered_map>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// How likely a codeword is to have more bit errors than ECC corrects. Bits fail independently, at
/// a rate that grows geometrically with the block's erases.
class ErrorModel {
 public:
  ErrorModel(const Settings& settings, std::uint32_t codeword_bytes);

  [[nodiscard]] bool error_free() const { return fresh_rate_ == 0; }

  /// Each copy-back has added the errors of another read, and each retry scales the rate.
  double failure_chance(std::uint32_t erases, std::uint8_t copy_backs, std::uint8_t retries);

 private:
  double fresh_rate_;
  double growth_ = 1;
  double retry_gain_ = 1;
  double endurance_ = 1;
  double initial_erases_ = 0;
  double bits_;
  std::uint32_t correctable_ = 0;
  std::unordered_map<std::uint64_t, double> known_;
};

}  // namespace ssdtlm
