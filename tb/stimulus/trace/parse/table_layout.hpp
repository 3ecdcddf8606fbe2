#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tb/stimulus/trace/parse/trace_format.hpp"

namespace ssdtlm {

/// What a column holds. Several device columns name one device together.
enum class Role { time, device_number, device_name, offset, size, op, fua, handle, group, unused };

struct Column {
  Role role = Role::unused;
  /// What a header may call it, as `plain_name` spells it. Messages use the first.
  std::vector<std::string> names;
  bool optional = false;                ///< A header need not have it.
  std::optional<std::size_t> position;  ///< From 0, if not its place in the layout.
};

/// Reads "r", "w", "read" and "write", in any letter case.
HostOp read_or_write(std::string_view word);

/// Reads those, and "trim", "discard" and "flush".
HostOp named_operation(std::string_view word);

/// A format with one request a row, described by its columns.
struct TableLayout {
  std::vector<Column> columns;
  TimeUnit time_unit;
  std::uint64_t offset_unit = 1;  ///< In bytes, as is the next.
  std::uint64_t size_unit = 1;
  /// Throws an InputError for a bad word, and returns nothing for a row that is to be left out.
  std::function<std::optional<HostOp>(std::string_view)> operation = read_or_write;
  std::string left_out;  ///< What those rows are: "rows with no operation".

  bool names_zone_commands = false;  ///< By their words, which `operation` then never gets.
  bool needs_header = false;
  bool allows_extra_cells = false;
  bool aligned_by_blanks = false;  ///< Two tabs in a row enclose no empty cell.
};

/// Where one file has a layout's columns.
struct TableShape {
  char separator = ',';
  std::vector<Column> columns;  ///< Those present, each with its position.
  std::size_t least_cells = 0;
  std::size_t most_cells = 0;
  std::size_t heading_lines = 0;  ///< The titles and the header.
  std::string header;
  bool named_by_header = false;
  std::vector<std::string> unknown_columns;
  std::vector<std::string> unfamiliar_headings;  ///< Of numbers that were placed by their order.
  /// The layout's units, unless the header states others. Zero if those are ambiguous.
  TimeUnit time_unit;
  bool time_unit_stated = false;
  std::uint64_t offset_unit = 1;
  std::uint64_t size_unit = 1;

  [[nodiscard]] std::optional<std::size_t> position_of(Role role) const;
};

/// Columns are found by name if a header names them all, and else by their order. Throws an
/// InputError if a header contradicts that order.
TableShape shape_of(const TableLayout& layout, const TraceSample& sample);

}  // namespace ssdtlm
