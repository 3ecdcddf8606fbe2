#include "tb/stimulus/trace/parse/table_layout.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/cells.hpp"
#include "tb/stimulus/trace/parse/numbers.hpp"

namespace ssdtlm {
namespace {

bool is_measured(Role role) {
  return role == Role::time || role == Role::offset || role == Role::size;
}

/// A cell of a header, such as "Time (ms)".
struct Heading {
  std::string text;
  std::string name;
  std::string stem;  ///< The name without its unit, if it may end in one.
  std::string_view unit;
  bool has_unit_below = false;

  explicit Heading(std::string_view cell) : text(cell), name(plain_name(cell)), stem(name) {
    static const std::vector<std::pair<std::string_view, std::string_view>> endings{
        {"kbytes", "kb"},       {"kilobytes", "kb"},
        {"megabytes", "mb"},    {"bytes", "bytes"},
        {"sectors", "sectors"}, {"sector", "sectors"},
        {"kib", "kib"},         {"mib", "mib"},
        {"kb", "kb"},           {"mb", "mb"},
        {"milliseconds", "ms"}, {"microseconds", "us"},
        {"nanoseconds", "ns"},  {"seconds", "s"},
        {"msec", "ms"},         {"usec", "us"},
        {"nsec", "ns"},         {"sec", "s"},
        {"ms", "ms"},           {"us", "us"},
        {"ns", "ns"},           {"s", "s"}};
    for (const auto& [ending, meaning] : endings) {
      if (!name.ends_with(ending)) continue;
      stem.resize(name.size() - ending.size());
      unit = meaning;
      break;
    }
  }

  [[nodiscard]] bool names(const Column& column) const {
    return std::ranges::count(column.names, name) > 0 ||
           (is_measured(column.role) && std::ranges::count(column.names, stem) > 0);
  }

  /// What the word means in any table, if it is a common one.
  [[nodiscard]] std::optional<Role> usual_role() const {
    static const std::map<std::string_view, Role> roles{
        {"time", Role::time},     {"timestamp", Role::time}, {"arrival", Role::time},
        {"offset", Role::offset}, {"lba", Role::offset},     {"address", Role::offset},
        {"size", Role::size},     {"length", Role::size},    {"op", Role::op},
        {"operation", Role::op},  {"opcode", Role::op},      {"type", Role::op},
        {"rw", Role::op}};
    const auto found = roles.find(stem);
    return found == roles.end() ? std::nullopt : std::optional(found->second);
  }
};

/// The columns that the header places, and the name of the first needed one that it lacks.
std::pair<std::vector<Column>, std::string> place_by_name(const TableLayout& layout,
                                                          const std::vector<Heading>& header) {
  std::vector<Column> placed;
  for (Column column : layout.columns) {
    const auto is_exactly_it = [&](const Heading& heading) {
      return std::ranges::count(column.names, heading.name) > 0;
    };
    const bool exact = std::ranges::any_of(header, is_exactly_it);
    const auto is_it = [&](const Heading& heading) {
      return exact ? is_exactly_it(heading) : heading.names(column);
    };
    if (!column.position) {
      const auto found = std::ranges::find_if(header, is_it);
      if (found != header.end()) column.position = found - header.begin();
      if (std::ranges::count_if(header, is_it) > 1 && column.role != Role::unused) {
        throw InputError(fmt::format("the header has two columns for '{}'", column.names.front()));
      }
    }
    if (column.position) {
      placed.push_back(column);
    } else if (!column.optional && column.role != Role::unused) {
      return {{}, column.names.front()};
    }
  }
  return {placed, ""};
}

/// Whether the heading, such as "is_write", says that 1 is what the format has 0 for.
bool inverts_operations(const TableLayout& layout, const Heading& heading) {
  const bool says_write = heading.name.find("write") != std::string::npos;
  if (says_write == (heading.name.find("read") != std::string::npos)) return false;
  try {
    return layout.operation("1") == (says_write ? HostOp::read : HostOp::write);
  } catch (const InputError&) {
    return false;
  }
}

std::vector<Column> place_in_order(const TableLayout& layout, const std::vector<Heading>& header) {
  std::vector<Column> placed = layout.columns;
  for (std::size_t i = 0; i < placed.size(); ++i) {
    placed[i].position = i;
    if (header.size() != placed.size() || header[i].names(placed[i])) continue;
    if (placed[i].role == Role::op && inverts_operations(layout, header[i])) {
      throw UnclearHeader(fmt::format(
          "the heading {} gives 0 and 1 the opposite of this format's meanings; describe the "
          "table with trace.columns and trace.operations",
          quote(header[i].text)));
    }
    const auto usual = header[i].usual_role();
    if (usual && usual != placed[i].role) {
      throw InputError(fmt::format("the header calls column {} {}, where this format has '{}'",
                                   i + 1, quote(header[i].text), placed[i].names.front()));
    }
  }
  return placed;
}

void adopt_stated_units(TableShape& shape, const std::vector<Heading>& header) {
  // A KB may be 1000 or 1024 bytes.
  static const std::map<std::string_view, std::uint64_t> bytes_of_unit{
      {"bytes", 1}, {"sectors", sector_size}, {"kib", 1U << 10U}, {"mib", 1U << 20U}, {"kb", 0},
      {"mb", 0}};
  for (const Column& column : shape.columns) {
    if (*column.position >= header.size()) continue;
    const Heading& heading = header[*column.position];
    // A lone "s" is more often a plural than a unit.
    const bool known_stem = heading.usual_role() || std::ranges::count(column.names, heading.stem);
    if (heading.unit == "s" && !known_stem && !heading.has_unit_below) continue;
    if (column.role == Role::time && time_unit_named(heading.unit).picoseconds != 0) {
      shape.time_unit = time_unit_named(heading.unit);
      shape.time_unit_stated = true;
    } else if (const auto unit = bytes_of_unit.find(heading.unit); unit != bytes_of_unit.end()) {
      if (column.role == Role::offset) shape.offset_unit = unit->second;
      if (column.role == Role::size) shape.size_unit = unit->second;
    }
  }
}

std::vector<Heading> headings_of(const Cells& cells) {
  std::vector<Heading> header;
  for (std::size_t i = 0, end = cells.filled(); i < end; ++i) header.emplace_back(cells[i]);
  return header;
}

/// Whether a line that is mostly words is yet a request of a table without a header.
bool has_an_operation(const TableLayout& layout, const Cells& cells) {
  const auto column = std::ranges::find(layout.columns, Role::op, &Column::role);
  if (layout.needs_header && !column->position) return false;
  try {
    return layout.operation(cells[column->position.value_or(column - layout.columns.begin())])
        .has_value();
  } catch (const InputError&) {
    return false;
  }
}

/// Reads a row such as "ms,,sectors,bytes" below the header as part of it.
void add_row_of_units(std::vector<Heading>& header, const TableLayout& layout, const Cells& cells) {
  for (const Column& column : place_by_name(layout, header).first) {
    const std::size_t at = *column.position;
    if (!is_measured(column.role) || at >= header.size()) continue;
    const Heading cell(cells[at]);
    if (cell.name.empty() || cell.name == header[at].name) continue;
    if (cell.name == "b" || (cell.stem.empty() && !cell.unit.empty())) {
      header[at].unit = cell.name == "b" ? "bytes" : cell.unit;
      header[at].has_unit_below = true;
    } else {
      throw UnclearHeader(fmt::format(
          "{} below the heading {} is no number, nor one of s, ms, us, ns, bytes and sectors",
          quote(cell.text), quote(header[at].text)));
    }
  }
}

/// Of the lines above the first row, the header is the one that names the columns, or else the
/// last of the widest.
std::vector<Heading> read_headings(TableShape& shape, const TableLayout& layout,
                                   const TraceSample& sample) {
  const auto names_columns = [&](const std::vector<Heading>& header) {
    return !header.empty() && place_by_name(layout, header).second.empty();
  };
  std::vector<Heading> header;
  Cells cells(shape.separator);
  for (const std::string& line : sample.lines) {
    cells.split(line);
    if (!cells.are_words()) break;
    const bool named = names_columns(header);
    if (std::ranges::any_of(cells, looks_numeric) &&
        ((named && cells.size() >= header.size()) || has_an_operation(layout, cells))) {
      break;
    }
    ++shape.heading_lines;
    const bool by_numbers = std::ranges::all_of(
        layout.columns, [](const Column& column) { return column.position.has_value(); });
    if (named && !by_numbers && cells.size() > 1) add_row_of_units(header, layout, cells);
    if (cells.filled() < header.size() || (named && !by_numbers)) continue;
    shape.header = line;
    header = headings_of(cells);
  }
  if (shape.heading_lines > 0) return header;
  // NumPy, for one, writes its header as a comment.
  const std::size_t width = cells.size();
  cells.split(sample.comment_above);
  header = headings_of(cells);
  return header.size() == width && names_columns(header) ? header : std::vector<Heading>();
}

/// Whether the header names all but one of the needed columns, and has no other in its place.
bool lacks_one_column(const TableLayout& layout, const std::vector<Heading>& header) {
  const auto is_lacking = [&](const Column& column) {
    return !column.optional && !column.position &&
           std::ranges::none_of(header, [&](const Heading& cell) { return cell.names(column); });
  };
  return std::ranges::count_if(layout.columns, is_lacking) == 1 &&
         (layout.needs_header || header.size() < layout.columns.size());
}

}  // namespace

HostOp read_or_write(std::string_view word) {
  if (same_word(word, "r") || same_word(word, "read")) return HostOp::read;
  if (same_word(word, "w") || same_word(word, "write")) return HostOp::write;
  throw InputError(fmt::format("the operation {} is neither a read nor a write", quote(word)));
}

HostOp named_operation(std::string_view word) {
  if (same_word(word, "trim") || same_word(word, "discard")) return HostOp::trim;
  return same_word(word, "flush") ? HostOp::flush : read_or_write(word);
}

std::optional<std::size_t> TableShape::position_of(Role role) const {
  const auto found = std::ranges::find(columns, role, &Column::role);
  return found == columns.end() ? std::nullopt : found->position;
}

TableShape shape_of(const TableLayout& layout, const TraceSample& sample) {
  TableShape shape{.separator = separator_of(sample.lines),
                   .time_unit = layout.time_unit,
                   .offset_unit = layout.offset_unit,
                   .size_unit = layout.size_unit};
  if (layout.aligned_by_blanks && shape.separator == '\t') shape.separator = any_blanks;
  const std::vector<Heading> header = read_headings(shape, layout, sample);

  const auto [by_name, lacking] = place_by_name(layout, header);
  if (!lacking.empty() && lacks_one_column(layout, header)) {
    throw UnclearHeader(fmt::format("the header lacks the column '{}'", lacking));
  }
  if (!lacking.empty() && layout.needs_header) {
    throw InputError(fmt::format("no header names the column '{}'", lacking));
  }
  shape.named_by_header = lacking.empty();
  shape.columns = lacking.empty() ? by_name : place_in_order(layout, header);
  for (const Column& column : shape.columns) {
    if (!column.optional) shape.least_cells = std::max(shape.least_cells, *column.position + 1);
  }
  shape.most_cells = lacking.empty() ? header.size() : shape.columns.size();
  if (lacking.empty() || header.size() == shape.columns.size()) adopt_stated_units(shape, header);
  for (std::size_t i = 0; lacking.empty() && i < header.size(); ++i) {
    if (std::ranges::count(shape.columns, std::optional(i), &Column::position) == 0) {
      shape.unknown_columns.push_back(quote(header[i].text));
    }
  }
  for (std::size_t i = 0;
       !lacking.empty() && header.size() == shape.columns.size() && i < header.size(); ++i) {
    const Column& column = shape.columns[i];
    if (!is_measured(column.role) || header[i].names(column) || header[i].usual_role()) continue;
    shape.unfamiliar_headings.push_back(
        fmt::format("{} as '{}'", quote(header[i].text), column.names.front()));
  }
  if (layout.allows_extra_cells) shape.most_cells = std::numeric_limits<std::size_t>::max();
  return shape;
}

}  // namespace ssdtlm
