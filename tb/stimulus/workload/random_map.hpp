#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// The blocks that a random load has had in this pass, so that it takes each once: fio's random
/// map. Its memory follows the blocks that are taken.
class RandomMap {
 public:
  /// Throws an InputError for more than 2^37 blocks.
  explicit RandomMap(std::uint64_t blocks);

  /// That block if it is free, or else the next free one, round the end. Empty if all are taken.
  [[nodiscard]] std::optional<std::uint64_t> free_from(std::uint64_t block) const;

  /// Takes up to `count` blocks from `first` on, as far as they are free. Returns how many.
  std::uint64_t take(std::uint64_t first, std::uint64_t count);

  void clear();

 private:
  /// The first clear bit from `bit` on; beyond the level's bits if there is none.
  [[nodiscard]] std::uint64_t first_clear(std::size_t level, std::uint64_t bit) const;

  std::uint64_t blocks_;
  /// The first has a bit for each block, and each further one a bit for each full word below it.
  std::vector<AddressTable<std::uint64_t>> levels_;
};

}  // namespace ssdtlm
