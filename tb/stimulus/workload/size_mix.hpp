#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hw/base/random.hpp"

namespace ssdtlm {

/// Throws an InputError if the setting is no whole number of sectors.
std::uint64_t whole_sectors(const Settings& settings, const SizeSetting& setting);

/// A distribution of request sizes, in sectors.
class SizeMix {
 public:
  /// Reads "4KiB:70,16KiB-64KiB:30". Throws an InputError that names `key`, also for a size below
  /// `least`. A range from zero has every sector.
  SizeMix(const std::string& key, std::string_view text, std::uint32_t least = 1);

  std::uint32_t draw(Random& random) const {
    return smallest_ == largest_ ? smallest_ : draw_mixed(random);
  }

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] double mean() const;
  [[nodiscard]] std::uint32_t smallest() const { return smallest_; }
  [[nodiscard]] std::uint32_t largest() const { return largest_; }

 private:
  /// The multiples of `from` up to `to`, all equally likely.
  struct Range {
    std::uint32_t from;
    std::uint32_t to;
    double weight_so_far;

    [[nodiscard]] std::uint32_t step() const { return from == 0 ? 1 : from; }
    [[nodiscard]] std::uint32_t last() const { return to / step() * step(); }
  };

  void add(std::string_view part, std::uint32_t least);
  std::uint32_t draw_mixed(Random& random) const;

  std::string key_;
  std::vector<Range> ranges_;
  std::uint32_t smallest_ = ~std::uint32_t{0};
  std::uint32_t largest_ = 0;
};

}  // namespace ssdtlm
