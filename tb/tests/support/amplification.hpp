#pragma once

#include <cmath>

namespace ssdtlm::test {

/// Desnoyers' a / (a + W(-a e^-a)) for `a` physical over logical pages, by way of its fixed point:
/// a victim keeps the share u = e^(-a(1 - u)).
inline double fifo_amplification(double a) {
  double kept = 0;
  for (int i = 0; i < 10'000; ++i) kept = std::exp(-a * (1 - kept));
  return 1 / (1 - kept);
}

}  // namespace ssdtlm::test
