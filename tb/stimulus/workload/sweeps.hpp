#pragma once

#include <cstdint>

#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// Follows the writes that sweep through cold data in address order, however they overlap and
/// whatever comes between them. A long sweep empties whole flash blocks, which no distribution of
/// reuse distances can tell. Keys are units of data.
class Sweeps {
 public:
  explicit Sweeps(std::uint32_t keys) : last_writes_(keys) {}

  /// Whether the unit was not written lately, or never.
  [[nodiscard]] bool is_cold(std::uint32_t key) const { return length_at(key) == 0; }

  /// The length of its sweep up to and with this unit; zero if it is cold.
  [[nodiscard]] std::uint32_t length_at(std::uint32_t key) const {
    constexpr std::uint32_t lately = 1024;
    const Write last = last_writes_.get(key);
    return written_ - last.number < lately ? last.length : 0;
  }

  /// `before` is `length_at` of the unit before it. Returns whether it was cold.
  bool write(std::uint32_t key, std::uint32_t before) {
    const std::uint32_t length = length_at(key);
    last_writes_.at(key) = {++written_, length == 0 ? before + 1 : length};
    return length == 0;
  }

 private:
  struct Write {
    std::uint32_t number = 0;  ///< Of the units written until then. It may wrap.
    std::uint32_t length = 0;

    bool operator==(const Write&) const = default;
  };

  AddressTable<Write> last_writes_;
  std::uint32_t written_ = 0;
};

}  // namespace ssdtlm
