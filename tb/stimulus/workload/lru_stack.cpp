#include "tb/stimulus/workload/lru_stack.hpp"

#include <algorithm>
#include <bit>

namespace ssdtlm {

std::uint64_t LruStack::depth_at(std::uint32_t place) const {
  if (place == 0) return never;
  const std::size_t index = place - 1;
  std::uint32_t older =
      std::popcount(last_uses_[index / 64] & ((std::uint64_t{1} << (index % 64)) - 1));
  for (std::size_t node = index / 64; node != 0; node &= node - 1) older += counts_[node];
  return size_ - older;
}

void LruStack::flip(std::size_t index) {
  const std::uint32_t change = is_last_use(index) ? ~0U : 1U;
  last_uses_[index / 64] ^= std::uint64_t{1} << (index % 64);
  size_ += change;
  for (std::size_t node = index / 64 + 1; node < counts_.size(); node += node & -node) {
    counts_[node] += change;
  }
}

std::uint64_t LruStack::use(Use use) {
  if (uses_.size() == 64 * last_uses_.size()) compact();
  std::uint32_t& place = places_.at(use.key);
  const std::uint64_t depth = depth_at(place);
  if (place != 0) flip(place - 1);
  flip(uses_.size());
  uses_.push_back(use);
  place = static_cast<std::uint32_t>(uses_.size());
  return depth;
}

LruStack::Use LruStack::near_depth(std::uint64_t depth, std::uint32_t wanted_note,
                                   std::uint32_t note_mask) const {
  std::uint64_t older = size_ - depth;
  std::size_t word = 0;
  for (std::size_t step = std::bit_floor(last_uses_.size()); step != 0; step /= 2) {
    if (word + step < counts_.size() && counts_[word + step] <= older) {
      word += step;
      older -= counts_[word];
    }
  }
  std::uint64_t bits = last_uses_[word];
  for (; older != 0; --older) bits &= bits - 1;
  const std::size_t index = 64 * word + std::countr_zero(bits);

  constexpr std::size_t few = 32;
  for (std::size_t back = 0; back <= std::min(few, index); ++back) {
    const Use& use = uses_[index - back];
    if ((use.note & note_mask) == wanted_note && is_last_use(index - back)) return use;
  }
  return uses_[index];
}

void LruStack::compact() {
  std::uint32_t kept = 0;
  for (std::size_t index = 0; index < uses_.size(); ++index) {
    if (!is_last_use(index)) continue;
    uses_[kept] = uses_[index];
    places_.at(uses_[kept].key) = kept + 1;
    ++kept;
  }
  uses_.resize(kept);
  last_uses_.assign(kept / 32 + 16, 0);
  uses_.reserve(64 * last_uses_.size());
  std::fill_n(last_uses_.begin(), kept / 64, ~std::uint64_t{0});
  last_uses_[kept / 64] = (std::uint64_t{1} << (kept % 64)) - 1;
  counts_.assign(last_uses_.size() + 1, 0);
  for (std::size_t node = 1; node < counts_.size(); ++node) {
    counts_[node] += std::popcount(last_uses_[node - 1]);
    const std::size_t parent = node + (node & -node);
    if (parent < counts_.size()) counts_[parent] += counts_[node];
  }
}

}  // namespace ssdtlm
