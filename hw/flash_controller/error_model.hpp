#pragma once

#include <cstdint>
#include <unordered_map>

#include "hw/base/settings/settings.hpp"
#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// What the die tells of the page that a read came from: Tenure::erases and Tenure::ageing.
struct CellCondition {
  std::uint32_t erases;
  double ageing;
};

/// How likely a codeword is to have more bit errors than ECC corrects. Bits fail independently, at
/// a rate that grows geometrically with the block's erases, and in step with the cells' ageing.
class ErrorModel {
 public:
  ErrorModel(const Settings& settings, std::uint32_t codeword_bytes);

  [[nodiscard]] bool error_free() const { return fresh_rate_ == 0; }

  /// Each copy-back has added the errors of another read, and each retry scales the rate.
  double failure_chance(const FlashOp& read, CellCondition cells);

 private:
  double fresh_rate_;
  double growth_ = 1;
  double slc_factor_ = 1;
  double retry_gain_ = 1;
  double endurance_ = 1;
  double initial_erases_ = 0;
  double bits_;
  std::uint32_t correctable_ = 0;
  std::unordered_map<std::uint64_t, double> known_;  ///< By the bits of the rate.
};

}  // namespace ssdtlm
