#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace ssdtlm {

/// A tournament tree: finds the numbered entry with the least key at once, and changes a key in
/// logarithmic time. Of equal keys the lowest number wins, as in a scan.
template <class Key>
class Tournament {
 public:
  /// An entry without a key takes no part.
  void set(std::uint32_t entry, std::optional<Key> key) {
    if (key == key_of(entry)) return;
    if (entry >= keys_.size()) grow(std::bit_ceil(entry + 1));
    keys_[entry] = key;
    for (std::size_t node = (keys_.size() + entry) / 2; node != 0; node /= 2) play(node);
  }

  [[nodiscard]] std::optional<Key> key_of(std::uint32_t entry) const {
    return entry < keys_.size() ? keys_[entry] : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint32_t> winner() const {
    if (keys_.empty() || !keys_[winners_[1]]) return std::nullopt;
    return winners_[1];
  }

 private:
  void play(std::size_t node) {
    const std::optional<Key>& left = keys_[winners_[2 * node]];
    const std::optional<Key>& right = keys_[winners_[2 * node + 1]];
    winners_[node] = winners_[2 * node + (right && (!left || *right < *left) ? 1 : 0)];
  }

  void grow(std::uint32_t entries) {
    keys_.resize(entries);
    winners_.resize(2 * keys_.size());
    for (std::uint32_t entry = 0; entry < entries; ++entry) winners_[keys_.size() + entry] = entry;
    for (std::size_t node = entries - 1; node != 0; --node) play(node);
  }

  std::vector<std::optional<Key>> keys_;
  std::vector<std::uint32_t> winners_;  ///< The root is 1, and the leaves are the second half.
};

}  // namespace ssdtlm
