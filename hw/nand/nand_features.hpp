#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hw/base/geometry.hpp"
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
  bool partial_reads = false;
  std::uint32_t word_line_pages = 1;  ///< Programmed in one shot.
};

/// The groups of a die's planes that read independently. Without `flash.plane_reads` there is one.
class PlaneGroups {
 public:
  PlaneGroups(const Settings& settings, const Geometry& geometry);

  [[nodiscard]] bool independent() const { return count_ > 1; }
  [[nodiscard]] std::uint32_t count() const { return count_; }
  [[nodiscard]] std::uint32_t planes_each() const { return planes_each_; }
  [[nodiscard]] std::uint32_t of(PlaneId plane) const {
    return independent() ? raw(plane) / by_stride_ : 0;
  }

 private:
  std::uint32_t planes_each_;
  std::uint32_t count_;
  Divisor by_stride_;  ///< Planes are numbered across all dies first.
};

/// The array's part of a NAND datasheet.
struct ArrayTimes {
  ArrayTimes() = default;
  explicit ArrayTimes(const Settings& settings);

  [[nodiscard]] Time read(std::uint32_t page) const { return of_page(t_read, page); }
  [[nodiscard]] Time program(std::uint32_t page) const { return of_page(t_program, page); }
  /// Their settings are read at the first call, since only a scheme with an SLC cache makes one.
  Time slc_read();
  Time slc_program();
  /// What is left of a whole page's tR if only so many bytes are sensed.
  [[nodiscard]] Time partial(Time whole, std::uint32_t sensed) const;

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

  const Settings* settings_ = nullptr;
  std::optional<Time> t_slc_read_;
  std::optional<Time> t_slc_program_;
  std::uint32_t page_size_ = 0;
  double segment_ratio_ = 1;
};

}  // namespace ssdtlm
