#pragma once

#include <cstdint>

#include "hw/base/placement.hpp"
#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

std::uint32_t namespace_count(const Settings& settings);

/// The drive's address space, cut into namespaces that are numbered from 1. The conventional ones
/// come first, and are equal runs of whole pages. Number 0 stands for the whole drive.
class Namespaces {
 public:
  /// The zones are the end of the capacity. Throws an InputError if there are more namespaces than
  /// pages.
  Namespaces(const Settings& settings, std::uint64_t capacity_sectors, std::uint32_t page_sectors,
             const ZoneLayout& zones = {}, const FdpLayout& fdp = {});

  [[nodiscard]] std::uint32_t count() const { return conventional_ + zones_.namespaces; }
  [[nodiscard]] bool zoned(std::uint32_t number) const { return number > conventional_; }
  [[nodiscard]] std::uint64_t first_sector(std::uint32_t number) const {
    if (zoned(number)) return zones_.start_of((number - conventional_ - 1) * zones_.zones);
    return number == 0 ? 0 : (number - 1) * each_;
  }
  [[nodiscard]] std::uint64_t sectors(std::uint32_t number) const {
    if (zoned(number)) return std::uint64_t{zones_.zones} * zones_.zone_sectors;
    return number == 0 ? capacity_ : each_;
  }
  /// Of the drive, before its zones.
  [[nodiscard]] std::uint64_t conventional_sectors() const { return capacity_ - zones_.sectors(); }
  /// Of the drive, without what lies between the capacity of a zone and the next.
  [[nodiscard]] std::uint64_t writable_sectors() const {
    return conventional_sectors() + std::uint64_t{zones_.count()} * zones_.capacity_sectors;
  }

  [[nodiscard]] const ZoneLayout& zones() const { return zones_; }
  [[nodiscard]] const FdpLayout& fdp() const { return fdp_; }

 private:
  ZoneLayout zones_;
  FdpLayout fdp_;
  std::uint32_t conventional_;
  std::uint64_t capacity_;
  std::uint64_t each_ = 0;
};

}  // namespace ssdtlm
