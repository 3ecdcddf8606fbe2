#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

inline Slot forgotten_slot() { return {Data::forgotten(), {.kind = SlotKind::padding}}; }

/// The contents of a block that nobody is using, in a fraction of their memory and without loss.
/// Each number is kept as its difference from the one before, and data as runs of stamps.
class PackedSlots {
 public:
  PackedSlots(std::span<const Slot> slots, std::uint32_t sectors_per_slot);
  /// So many slots whose contents are forgotten.
  explicit PackedSlots(std::size_t size) : size_(size) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  void append_to(std::vector<Slot>& slots) const;

 private:
  std::vector<std::uint8_t> code_;
  std::vector<Data> real_bytes_;  ///< As they are, so that versions go on sharing their sectors.
  std::size_t size_;
  std::uint32_t sectors_ = 0;
};

}  // namespace ssdtlm
