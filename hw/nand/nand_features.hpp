#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// The optional commands that are in use.
struct NandFeatures {
  explicit NandFeatures(const Settings& settings);

  bool multi_plane;
  bool cache_read;
  bool cache_program;
  bool suspend_program = false;
  bool suspend_erase = false;
};

/// The array's part of a NAND datasheet.
struct ArrayTimes {
  ArrayTimes() = default;
  explicit ArrayTimes(const Settings& settings);

  [[nodiscard]] Time read(std::uint32_t page) const { return of_page(t_read, page); }
  [[nodiscard]] Time program(std::uint32_t page) const { return of_page(t_program, page); }

  std::vector<Time> t_read{Time{}};  ///< By page type.
  std::vector<Time> t_program{Time{}};
  Time t_erase{};
  Time t_rcbsy{};
  Time t_cbsy{};
  Time t_suspend{};
  Time t_resume{};

 private:
  static Time of_page(const std::vector<Time>& by_type, std::uint32_t page) {
    return by_type.size() == 1 ? by_type.front() : by_type[page % by_type.size()];
  }
};

}  // namespace ssdtlm
