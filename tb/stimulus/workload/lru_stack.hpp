#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// Keys in the order of their last use. It finds a key's depth, and the key at a depth, in
/// logarithmic time. Its memory follows the distinct keys, however often they are used.
class LruStack {
 public:
  struct Use {
    std::uint32_t key;
    std::uint32_t note;  ///< The caller's.
  };

  /// The depth of a key that was never used. The last one used has depth 1, so an LRU cache of n
  /// keys holds those up to depth n.
  static constexpr std::uint64_t never = ~std::uint64_t{0};

  /// For keys below `keys`.
  explicit LruStack(std::uint32_t keys) : places_(keys) { compact(); }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::uint64_t depth_of(std::uint32_t key) const {
    return depth_at(places_.get(key));
  }

  /// Moves the key to the top, and returns the depth that it had.
  std::uint64_t use(Use use);

  /// The last use of the key at a depth from 1 to `size()`. If one of the few below it has the
  /// `wanted` note, that one instead.
  [[nodiscard]] Use near_depth(std::uint64_t depth, std::uint32_t wanted_note,
                               std::uint32_t note_mask) const;

 private:
  [[nodiscard]] std::uint64_t depth_at(std::uint32_t place) const;
  [[nodiscard]] bool is_last_use(std::size_t index) const {
    return ((last_uses_[index / 64] >> (index % 64)) & 1U) != 0;
  }
  void flip(std::size_t index);
  /// Drops the uses that are not their key's last, and makes room for as many as remain.
  void compact();

  AddressTable<std::uint32_t> places_;    ///< One more than the index of each key's last use.
  std::vector<Use> uses_;                 ///< The oldest first.
  std::vector<std::uint64_t> last_uses_;  ///< A bit for each of them.
  std::vector<std::uint32_t> counts_;     ///< A Fenwick tree over the bits set in those words.
  std::uint32_t size_ = 0;
};

}  // namespace ssdtlm
