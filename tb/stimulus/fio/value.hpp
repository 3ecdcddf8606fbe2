#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hw/base/host_op.hpp"
#include "hw/base/util/index.hpp"
#include "hw/base/util/text.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// A value for reads, one for writes and one for trims: fio's directions.
template <class Value>
struct PerDirection : std::array<Value, 3> {
  Value& operator[](HostOp op) { return this->at(raw(op)); }
  const Value& operator[](HostOp op) const { return this->at(raw(op)); }
};

inline constexpr std::array fio_directions{HostOp::read, HostOp::write, HostOp::trim};

inline constexpr std::uint64_t largest_fio_count = std::uint64_t{1} << 54U;

/// Bytes, a percentage of a file, or zones.
struct FioAmount {
  std::uint64_t bytes = 0;
  std::uint64_t percent = 0;
  std::uint64_t zones = 0;
};

/// The text of an option's value, or a part of it, and the ways in which fio reads it. Each throws
/// an InputError, also where fio would silently read something else, as it does "1.5g" and "10min".
class FioValue {
 public:
  /// With `kb_base` 1024, "k" and "Ki" are 1024 and "KiB" is 1000. With 1000 it is the reverse.
  explicit FioValue(std::string_view text, std::uint64_t kb_base = 1024)
      : text_(trim(text)), kb_base_(kb_base) {}

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }
  /// Another text in the same section.
  [[nodiscard]] FioValue like(std::string_view text) const { return FioValue(text, kb_base_); }
  /// In lower case.
  [[nodiscard]] std::string word() const;
  /// The same, and it must be among the blank-separated `choices`.
  [[nodiscard]] std::string one_of(std::string_view choices) const;
  [[nodiscard]] bool flag() const { return empty() || count() != 0; }
  /// A whole number with a unit such as "k", or an expression in parentheses.
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] std::int64_t signed_count() const;
  [[nodiscard]] FioAmount amount() const;
  [[nodiscard]] std::uint64_t percentage() const;
  [[nodiscard]] double number() const;
  /// A bare number counts in `unit`, and within parentheses in microseconds.
  [[nodiscard]] Time time(Time unit) const;

  /// Its parts between the first of these `separators` that it holds outside parentheses.
  [[nodiscard]] std::vector<FioValue> parts(std::string_view separators) const;
  /// What stands before the first `separator`, and what follows it.
  [[nodiscard]] std::array<FioValue, 2> halves(char separator) const;

  /// "a,b,c" gives each direction its part. The last part holds for those that follow, and an empty
  /// one leaves its direction as it is.
  template <class Take>
  void by_direction(std::string_view separators, Take take) const {
    const std::vector<FioValue> given = require_parts(separators, fio_directions.size());
    for (const HostOp op : fio_directions) {
      const FioValue& part = given[std::min<std::size_t>(raw(op), given.size() - 1)];
      if (!part.empty()) take(op, part);
    }
  }
  /// As `parts`, of which there may be no more than `most`.
  [[nodiscard]] std::vector<FioValue> require_parts(std::string_view separators,
                                                    std::size_t most) const;

 private:
  [[nodiscard]] std::uint64_t bytes_in(std::string_view unit) const;

  std::string_view text_;
  std::uint64_t kb_base_;
};

}  // namespace ssdtlm
