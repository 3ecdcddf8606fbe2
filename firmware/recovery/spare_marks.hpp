#pragma once

#include <cstdint>

namespace ssdtlm {

/// What a drive that expects power cuts keeps in the upper bits of Spare::sequence. They share the
/// word so that a slot costs the simulator no more memory.
struct SpareMarks {
  static constexpr unsigned order_bits = 34;
  static constexpr unsigned layout_bits = 14;
  static constexpr unsigned erases_shift = order_bits + layout_bits;

  /// Orders the versions of an address.
  static constexpr std::uint64_t order(std::uint64_t sequence) {
    return sequence % (std::uint64_t{1} << order_bits);
  }

  /// Bits that the layout has for its own use. A copy keeps them.
  static constexpr std::uint32_t layout(std::uint64_t sequence) {
    return static_cast<std::uint32_t>(sequence >> order_bits) % (1U << layout_bits);
  }
  static constexpr std::uint64_t with_layout(std::uint64_t order, std::uint32_t bits) {
    return order | std::uint64_t{bits} << order_bits;
  }

  /// The erase count of the block into which the slot came over the bus.
  static constexpr std::uint16_t erases(std::uint64_t sequence) {
    return static_cast<std::uint16_t>(sequence >> erases_shift);
  }
  static constexpr std::uint64_t with_erases(std::uint64_t sequence, std::uint32_t count) {
    return sequence % (std::uint64_t{1} << erases_shift) | std::uint64_t{count} << erases_shift;
  }
};

}  // namespace ssdtlm
