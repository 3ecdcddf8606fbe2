#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hw/base/util/index.hpp"

namespace ssdtlm {

/// A translation page in S-FTL's bitmap form (§III.B). Only the head of each run of consecutive
/// slots is stored, and a bit for each entry says whether it is one. Unmapped entries form runs
/// too.
///
/// With two bits, the second puts the entry into a short sequence. Entries outside those look past
/// them for their head, so a small write does not split a long run.
class BitmapForm {
 public:
  /// For `bits`: two while that is the smaller form, and otherwise one.
  static constexpr unsigned either = 0;

  /// `slots` are a multiple of 64.
  void encode(std::span<const SlotId> slots, unsigned bits);
  void decode(std::span<SlotId> slots) const;

  [[nodiscard]] SlotId get(std::uint32_t index) const;
  void set(std::uint32_t index, SlotId slot);

  [[nodiscard]] std::uint32_t heads() const {
    return one_bit_is_smaller() ? runs_ : stored_heads();
  }
  [[nodiscard]] bool is_head(std::uint32_t index) const { return test(head_bits_, index); }
  [[nodiscard]] bool is_short(std::uint32_t index) const { return test(short_bits_, index); }
  /// The bitmap, the heads, and two bytes for their number.
  [[nodiscard]] std::uint32_t bytes() const {
    return one_bit_is_smaller() ? bytes_with(1, runs_) : bytes_with(bits_, stored_heads());
  }

 private:
  using Bits = std::vector<std::uint64_t>;
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  static bool test(const Bits& bits, std::uint32_t index) {
    return ((bits[index / 64] >> (index % 64)) & 1U) != 0;
  }
  static void put(Bits& bits, std::uint32_t index, bool value);

  [[nodiscard]] std::uint32_t size() const {
    return static_cast<std::uint32_t>(head_bits_.size()) * 64;
  }
  [[nodiscard]] std::uint32_t stored_heads() const {
    return static_cast<std::uint32_t>(slots_.size());
  }
  [[nodiscard]] std::uint32_t bytes_with(unsigned bits, std::uint32_t heads) const {
    return size() * bits / 8 + heads * std::uint32_t{sizeof(SlotId)} + 2;
  }
  [[nodiscard]] bool one_bit_is_smaller() const {
    return runs_ != 0 && bytes_with(1, runs_) <= bytes_with(2, stored_heads());
  }
  /// How many of this entry and the next would be heads with one bit.
  [[nodiscard]] std::uint32_t runs_begun_at(std::uint32_t index) const;
  [[nodiscard]] std::uint64_t members(std::size_t word, bool in_short) const {
    return in_short ? short_bits_[word] : ~short_bits_[word];
  }
  /// The number of heads below `index`.
  [[nodiscard]] std::uint32_t rank(std::uint32_t index) const;
  /// The nearest head below `end`, or entry above `index`, of that kind of sequence; or `none`.
  [[nodiscard]] std::uint32_t head_before(std::uint32_t end, bool in_short) const;
  [[nodiscard]] std::uint32_t member_after(std::uint32_t index, bool in_short) const;
  [[nodiscard]] bool continues(std::uint32_t index, SlotId slot, bool in_short) const;
  /// Gives an entry its slot, and makes it a head unless the slot follows from the one before.
  void place(std::uint32_t index, SlotId slot);
  void mark_short_sequences(std::span<const SlotId> slots);

  unsigned bits_ = 1;
  std::uint32_t runs_ = 0;  ///< The heads with one bit. Only `either` counts them.
  Bits head_bits_;
  Bits short_bits_;
  std::vector<SlotId> slots_;  ///< Of the heads, in order.
};

}  // namespace ssdtlm
