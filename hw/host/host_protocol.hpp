#pragma once

#include <cstdint>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// Whether the drive is attached by SATA. Otherwise it is NVMe over PCIe.
bool is_sata(const Settings& settings);

/// Whether the drive heeds the weights that the host gives its queues.
bool queues_have_weights(const Settings& settings);

/// The drive's address space, cut into equal runs of whole pages that are numbered from 1.
/// Number 0 stands for the whole drive.
class Namespaces {
 public:
  /// Throws an InputError if there are more namespaces than pages.
  Namespaces(const Settings& settings, std::uint64_t capacity_sectors, std::uint32_t page_sectors);

  [[nodiscard]] std::uint32_t count() const { return count_; }
  [[nodiscard]] std::uint64_t first_sector(std::uint32_t number) const {
    return number == 0 ? 0 : (number - 1) * each_;
  }
  [[nodiscard]] std::uint64_t sectors(std::uint32_t number) const {
    return number == 0 ? capacity_ : each_;
  }

 private:
  std::uint32_t count_;
  std::uint64_t capacity_;
  std::uint64_t each_;
};

}  // namespace ssdtlm
