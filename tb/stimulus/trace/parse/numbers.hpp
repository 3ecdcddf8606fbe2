#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/trace/trace_record.hpp"

namespace ssdtlm {

/// A field that should be a number, in a line that may well be of the right format.
class BadNumber : public InputError {
 public:
  using InputError::InputError;
};

/// A number that lost digits or can be read in two ways, as opposed to text that is no number.
class UnclearNumber : public BadNumber {
 public:
  using BadNumber::BadNumber;
};

/// A whole number, in decimal or after "0x" in hex, times `unit`. `what` names it in errors.
std::uint64_t parse_whole(std::string_view text, std::string_view what, std::uint64_t unit = 1);

/// The same number in its plainest spelling, which is `text` itself or is kept in `storage`.
std::string_view plain_whole(std::string_view text, std::string_view what, std::string& storage);

/// A whole number in hex, with or without "0x".
std::uint64_t parse_hex(std::string_view text, std::string_view what);

/// A decimal number of units, exact to the picosecond. A comma is a decimal mark if it cannot be
/// grouping thousands, or if `decimal_comma` says so.
TraceTime parse_time(std::string_view text, std::uint64_t unit, bool decimal_comma = false);

/// Whether the text is made like a number, valid or not. Tells rows from titles.
bool looks_numeric(std::string_view text);

}  // namespace ssdtlm
