#pragma once

#include <cstdint>
#include <utility>

#include "hw/base/util/cache_hint.hpp"
#include "hw/base/util/zeroed_array.hpp"

namespace ssdtlm {

/// `size` values that start as zero: a flat hash that becomes an array as it fills. With 2 million
/// random accesses, Boost 1.74's unordered_map took 4 to 16 times as long, in 3 to 6 times the RAM.
template <class Value>
class AddressTable {
 public:
  explicit AddressTable(std::uint32_t size) : size_(size) { rebuild(first_bits); }

  [[nodiscard]] Value get(std::uint32_t key) const {
    return dense_ ? dense_[key] : probe(key).value;
  }

  /// The reference lasts until the next call of `at`.
  Value& at(std::uint32_t key) {
    if (dense_) return dense_[key];
    Entry& entry = probe(key);
    if (entry.tag != 0) return entry.value;
    if (room_ == 0) {
      rebuild(bits_ + 1);
      return at(key);
    }
    --room_;
    entry.tag = key + 1;
    return entry.value;
  }

  void prefetch(std::uint32_t key) const {
    if (dense_) {
      load_soon(&dense_[key]);
    } else {
      const Entry* first = &entries_[home(key)];
      load_soon(first);
      load_soon(first + 1);  // A probe often goes on into the next cache line.
    }
  }

  /// Calls `visit(key, value)` for each value that is not zero, in no particular order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : entries_.all()) {
      if (entry.value != Value{}) visit(entry.tag - 1, entry.value);
    }
    for (std::uint32_t key = 0; dense_ && key < size_; ++key) {
      if (dense_[key] != Value{}) visit(key, dense_[key]);
    }
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }

 private:
  struct Entry {
    std::uint32_t tag;  ///< The key plus one; zero if the entry is empty.
    Value value;
  };

  static constexpr unsigned first_bits = 12;

  [[nodiscard]] std::size_t home(std::uint32_t key) const {
    return (key * 0x9e3779b97f4a7c15) >> (64 - bits_);
  }

  /// The entry of `key`, or the empty one where it belongs.
  [[nodiscard]] Entry& probe(std::uint32_t key) const {
    const std::size_t mask = (std::size_t{1} << bits_) - 1;
    std::size_t place = home(key);
    while (entries_[place].tag != key + 1 && entries_[place].tag != 0) place = (place + 1) & mask;
    return entries_[place];
  }

  void rebuild(unsigned bits) {
    const ZeroedArray<Entry> old = std::move(entries_);
    const std::size_t capacity = std::size_t{1} << bits;
    if (capacity * sizeof(Entry) * 2 >= std::size_t{size_} * sizeof(Value)) {
      dense_ = ZeroedArray<Value>(std::size_t{size_} + 1);
    } else {
      entries_ = ZeroedArray<Entry>(capacity);
      bits_ = bits;
      room_ = capacity / 8 * 5;
    }
    for (const Entry& entry : old.all()) {
      if (entry.value != Value{}) at(entry.tag - 1) = entry.value;
    }
  }

  std::uint32_t size_;
  unsigned bits_ = first_bits;
  std::size_t room_ = 0;
  ZeroedArray<Entry> entries_;
  ZeroedArray<Value> dense_;
};

}  // namespace ssdtlm
