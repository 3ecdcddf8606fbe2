#include "firmware/page_mapped/demand_map/caches/bitmap_form.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

namespace ssdtlm {
namespace {

/// What the entries of one run have in common.
using RunOffset = std::int64_t;
constexpr RunOffset unmapped_run = std::numeric_limits<RunOffset>::max();
constexpr RunOffset no_run = std::numeric_limits<RunOffset>::min();

RunOffset run_offset(std::uint32_t index, SlotId slot) {
  return slot == no_slot ? unmapped_run : RunOffset{raw(slot)} - index;
}

SlotId slot_in_run(RunOffset offset, std::uint32_t index) {
  return offset == unmapped_run ? no_slot : SlotId{static_cast<std::uint32_t>(offset + index)};
}

std::uint64_t bits_below(std::uint32_t index) { return (std::uint64_t{1} << (index % 64)) - 1; }

}  // namespace

void BitmapForm::put(Bits& bits, std::uint32_t index, bool value) {
  const std::uint64_t bit = std::uint64_t{1} << (index % 64);
  bits[index / 64] = value ? bits[index / 64] | bit : bits[index / 64] & ~bit;
}

void BitmapForm::encode(std::span<const SlotId> slots, unsigned bits) {
  bits_ = bits == either ? 2 : bits;
  runs_ = bits == either ? 1 : 0;
  for (std::uint32_t index = 1; bits == either && index < slots.size(); ++index)
    runs_ += run_offset(index, slots[index]) != run_offset(index - 1, slots[index - 1]) ? 1 : 0;
  head_bits_.assign(slots.size() / 64, 0);
  short_bits_.assign(slots.size() / 64, 0);
  slots_.clear();
  if (bits_ == 2) mark_short_sequences(slots);
  std::array<RunOffset, 2> current{no_run, no_run};
  for (std::uint32_t index = 0; index < slots.size(); ++index) {
    const RunOffset offset = run_offset(index, slots[index]);
    if (std::exchange(current[is_short(index) ? 1 : 0], offset) == offset) continue;
    put(head_bits_, index, true);
    slots_.push_back(slots[index]);
  }
}

// A head is saved by bridging the gap between two pieces of one run, and bridges cannot cross.
// Taking each bridge as soon as it ends gives the most.
void BitmapForm::mark_short_sequences(std::span<const SlotId> slots) {
  std::vector<std::pair<RunOffset, std::uint32_t>>
      pieces;  // Since the last bridge, and their ends.
  for (std::uint32_t index = 0; index < slots.size(); ++index) {
    const RunOffset offset = run_offset(index, slots[index]);
    if (pieces.empty() || pieces.back().first != offset) {
      const auto earlier =
          std::ranges::find(pieces, offset, &std::pair<RunOffset, std::uint32_t>::first);
      if (earlier != pieces.end()) {
        for (std::uint32_t gap = earlier->second; gap < index; ++gap) put(short_bits_, gap, true);
        pieces.clear();
      }
      pieces.emplace_back(offset, 0);
    }
    pieces.back().second = index + 1;
  }
}

void BitmapForm::decode(std::span<SlotId> slots) const {
  std::array<RunOffset, 2> current{};
  auto head = slots_.begin();
  for (std::uint32_t index = 0; index < slots.size(); ++index) {
    RunOffset& offset = current[is_short(index) ? 1 : 0];
    if (is_head(index)) offset = run_offset(index, *head++);
    slots[index] = slot_in_run(offset, index);
  }
}

std::uint32_t BitmapForm::rank(std::uint32_t index) const {
  int count = std::popcount(head_bits_[index / 64] & bits_below(index));
  for (std::size_t word = 0; word < index / 64; ++word) {
    if (head_bits_[word] != 0) count += std::popcount(head_bits_[word]);
  }
  return static_cast<std::uint32_t>(count);
}

std::uint32_t BitmapForm::head_before(std::uint32_t end, bool in_short) const {
  for (std::uint32_t word = (end + 63) / 64; word-- > 0;) {
    std::uint64_t heads = head_bits_[word] & members(word, in_short);
    if (word == end / 64) heads &= bits_below(end);
    if (heads != 0) return word * 64 + 63 - static_cast<std::uint32_t>(std::countl_zero(heads));
  }
  return none;
}

std::uint32_t BitmapForm::member_after(std::uint32_t index, bool in_short) const {
  const std::uint32_t first = index + 1;
  for (std::uint32_t word = first / 64; word < short_bits_.size(); ++word) {
    std::uint64_t found = members(word, in_short);
    if (word == first / 64) found &= ~bits_below(first);
    if (found != 0) return word * 64 + static_cast<std::uint32_t>(std::countr_zero(found));
  }
  return none;
}

SlotId BitmapForm::get(std::uint32_t index) const {
  const std::uint32_t head = head_before(index + 1, is_short(index));
  return slot_in_run(run_offset(head, slots_[rank(head)]), index);
}

bool BitmapForm::continues(std::uint32_t index, SlotId slot, bool in_short) const {
  const std::uint32_t head = head_before(index, in_short);
  return head != none && run_offset(head, slots_[rank(head)]) == run_offset(index, slot);
}

void BitmapForm::place(std::uint32_t index, SlotId slot) {
  const bool head = !continues(index, slot, is_short(index));
  if (!head && !is_head(index)) return;
  const auto stored = slots_.begin() + rank(index);
  if (!head) {
    slots_.erase(stored);
  } else if (is_head(index)) {
    *stored = slot;
  } else {
    slots_.insert(stored, slot);
  }
  put(head_bits_, index, head);
}

std::uint32_t BitmapForm::runs_begun_at(std::uint32_t index) const {
  const auto begins = [this](std::uint32_t at) {
    return at < size() && (at == 0 || run_offset(at, get(at)) != run_offset(at - 1, get(at - 1)));
  };
  return (begins(index) ? 1 : 0) + (begins(index + 1) ? 1 : 0);
}

void BitmapForm::set(std::uint32_t index, SlotId slot) {
  // Only the next entry of each kind of sequence can gain or lose its place as a head.
  const std::array next{member_after(index, false), member_after(index, true)};
  const auto slot_of = [this](std::uint32_t at) { return at == none ? no_slot : get(at); };
  const std::array next_slots{slot_of(next[0]), slot_of(next[1])};
  const bool was_short = is_short(index);
  const std::uint32_t heads_before = stored_heads();
  const std::uint32_t runs_before = runs_ != 0 ? runs_begun_at(index) : 0;

  put(short_bits_, index, bits_ == 2 && !continues(index, slot, false));
  place(index, slot);
  for (std::size_t kind = 0; kind < next.size(); ++kind) {
    if (next[kind] != none) place(next[kind], next_slots[kind]);
  }
  if (runs_ != 0) runs_ = runs_ + runs_begun_at(index) - runs_before;
  // A short sequence has been split, and may deserve to be a long one.
  if (was_short && stored_heads() == heads_before + 2) {
    std::vector<SlotId> slots(size());
    decode(slots);
    encode(slots, runs_ != 0 ? either : bits_);
  }
}

}  // namespace ssdtlm
