#pragma once

#include <cstdint>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// Divides by a number that is known only at run time, with a multiplication. It is exact for all
/// 32-bit values, since the reciprocal's error stays below 2^-32.
class Divisor {
 public:
  explicit Divisor(std::uint32_t value = 1)
      : reciprocal_(~std::uint64_t{0} / value), value_(value) {}

  friend std::uint32_t operator/(std::uint32_t number, const Divisor& by) {
    return static_cast<std::uint32_t>(Wide{by.reciprocal_} * (std::uint64_t{number} + 1) >> 64U);
  }
  friend std::uint32_t operator%(std::uint32_t number, const Divisor& by) {
    return number - number / by * by.value_;
  }

 private:
  std::uint64_t reciprocal_;
  std::uint32_t value_;
};

}  // namespace ssdtlm
