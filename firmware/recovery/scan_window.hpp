#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "firmware/recovery/versions.hpp"

namespace ssdtlm {

/// The addresses that one pass of a scan has RAM for. It begins as a hash for all that are left. If
/// that overflows, the RAM becomes an array for the lowest of them, and the rest need another pass.
class ScanWindow {
 public:
  ScanWindow(std::uint32_t first, std::uint32_t end, std::uint64_t ram_bytes)
      : first_(first), end_(end), ram_bytes_(ram_bytes) {}

  [[nodiscard]] std::uint32_t end() const { return end_; }
  [[nodiscard]] bool overlaps(std::uint32_t lowest, std::uint32_t highest) const {
    return lowest < end_ && highest >= first_;
  }

  /// One of its addresses has got its first entry in `table`.
  void entered(std::uint32_t address, Versions& table) {
    if (is_array_) return;
    hashed_.push_back(address);
    if (hashed_.size() * hash_entry_bytes <= ram_bytes_) return;
    is_array_ = true;
    end_ = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(end_, first_ + ram_bytes_ / sizeof(SlotId)));
    for (const std::uint32_t each : hashed_) {
      if (each >= end_) table.forget(each);
    }
  }

  [[nodiscard]] std::uint64_t bytes_used() const {
    return std::min<std::uint64_t>(
        {ram_bytes_, hashed_.size() * hash_entry_bytes, (end_ - first_) * sizeof(SlotId)});
  }

 private:
  static constexpr std::uint64_t hash_entry_bytes = 2 * sizeof(SlotId);

  std::uint32_t first_;
  std::uint32_t end_;
  std::uint64_t ram_bytes_;
  bool is_array_ = false;
  std::vector<std::uint32_t> hashed_;
};

}  // namespace ssdtlm
