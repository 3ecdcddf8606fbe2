#pragma once

#include <cstdint>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// The interface's part of a NAND datasheet: the timing mode's figures, with any that the settings
/// give in their place.
struct OnfiDelays {
  explicit OnfiDelays(const Settings& settings);

  Rate rate;
  bool rate_capped = false;  ///< The mode is slower than `bus.rate`.
  std::uint32_t row_cycles = 0;
  Time t_cs{};
  Time t_wc{};
  Time t_rc{};
  Time t_wb{};
  Time t_whr{};
  Time t_rr{};
  Time t_rhw{};
  Time t_adl{};
  Time t_ccs{};
  Time t_dbsy{};
};

}  // namespace ssdtlm
