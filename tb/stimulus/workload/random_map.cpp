#include "tb/stimulus/workload/random_map.hpp"

#include <bit>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t word_bits = 64;
constexpr std::uint64_t all_ones = ~std::uint64_t{0};

}  // namespace

RandomMap::RandomMap(std::uint64_t blocks) : blocks_(blocks) {
  if (blocks > std::uint64_t{1} << 37U) throw InputError("a random map has at most 2^37 blocks");
  clear();
}

void RandomMap::clear() {
  levels_.clear();
  std::uint64_t words = blocks_;
  do {
    words = divide_up(words, word_bits);
    levels_.emplace_back(static_cast<std::uint32_t>(words));
  } while (words > 1);
}

std::uint64_t RandomMap::first_clear(std::size_t level, std::uint64_t bit) const {
  const AddressTable<std::uint64_t>& words = levels_[level];
  std::uint64_t word = bit / word_bits;
  if (word >= words.size()) return all_ones;
  std::uint64_t clear = ~words.get(static_cast<std::uint32_t>(word)) & all_ones << bit % word_bits;
  if (clear == 0) {
    word = level + 1 < levels_.size() ? first_clear(level + 1, word + 1) : all_ones;
    if (word >= words.size()) return all_ones;
    clear = ~words.get(static_cast<std::uint32_t>(word));
  }
  return word * word_bits + static_cast<unsigned>(std::countr_zero(clear));
}

std::optional<std::uint64_t> RandomMap::free_from(std::uint64_t block) const {
  for (const std::uint64_t from : {block, std::uint64_t{0}}) {
    if (const std::uint64_t free = first_clear(0, from); free < blocks_) return free;
  }
  return std::nullopt;
}

std::uint64_t RandomMap::take(std::uint64_t first, std::uint64_t count) {
  std::uint64_t block = first;
  for (; block - first < count && block < blocks_ && first_clear(0, block) == block; ++block) {
    std::uint64_t bit = block;
    for (AddressTable<std::uint64_t>& words : levels_) {
      std::uint64_t& word = words.at(static_cast<std::uint32_t>(bit / word_bits));
      word |= std::uint64_t{1} << bit % word_bits;
      if (word != all_ones) break;
      bit /= word_bits;
    }
  }
  return block - first;
}

}  // namespace ssdtlm
