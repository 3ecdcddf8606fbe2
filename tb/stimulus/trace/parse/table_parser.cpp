#include "tb/stimulus/trace/parse/table_parser.hpp"

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/parse/zone_commands.hpp"

namespace ssdtlm {
namespace {

const SizeSetting offset_unit_setting{
    {.key = "trace.offset_unit",
     .initial = "auto",
     .min = "1B",
     .max = "1GiB",
     .word = "auto",
     .description = "What the addresses of a trace in columns count: 1B for bytes, 512B for "
                    "sectors; auto is the unit of its header or format."}};

const SizeSetting size_unit_setting{{.key = "trace.size_unit",
                                     .initial = "auto",
                                     .min = "1B",
                                     .max = "1GiB",
                                     .word = "auto",
                                     .description = "Likewise, what its request sizes count."}};

bool read_fua(std::string_view word) {
  if (word.empty() || word == "0" || same_word(word, "false") || same_word(word, "no")) {
    return false;
  }
  if (same_word(word, "true") || same_word(word, "yes")) return true;
  if (looks_numeric(word) && parse_whole(word, "FUA flag") <= 1) {
    return parse_whole(word, "FUA flag") == 1;
  }
  throw InputError(fmt::format("the FUA flag {} is neither 0 nor 1", quote(word)));
}

/// Whether the sampled times are longer than the 15 digits that a spreadsheet keeps, and all use
/// just those. It moves a time of MSR's by at most 100 µs, yet raises the mean latency of excerpts
/// of hm_0 and rsrch_1 on consumer-nvme by 9% and 36%.
bool have_fifteen_digits(const TraceSample& sample, const TableShape& shape, std::size_t column) {
  constexpr std::size_t kept = 15;
  constexpr std::size_t enough_to_judge = 20;
  if (sample.lines.size() < shape.heading_lines + enough_to_judge) return false;
  Cells cells(shape.separator);
  std::size_t using_all = 0;
  for (std::size_t i = shape.heading_lines; i < sample.lines.size(); ++i) {
    cells.split(sample.lines[i]);
    const std::string_view time = cells[column];
    if (time.size() <= kept || time.find_first_not_of("0123456789") != std::string_view::npos ||
        time.find_first_not_of('0', kept) != std::string_view::npos) {
      return false;
    }
    using_all += time[kept - 1] != '0' ? 1 : 0;
  }
  return using_all >= enough_to_judge / 2;
}

}  // namespace

TableParser::TableParser(TableLayout layout, const TraceSample& sample, const Settings& settings)
    : layout_(std::move(layout)),
      shape_(shape_of(layout_, sample)),
      cells_(shape_.separator),
      time_(shape_.position_of(Role::time).value()),
      offset_(shape_.position_of(Role::offset).value()),
      size_(shape_.position_of(Role::size).value()),
      op_(shape_.position_of(Role::op).value()),
      fua_(shape_.position_of(Role::fua)),
      handle_(shape_.position_of(Role::handle)),
      group_(shape_.position_of(Role::group)) {
  for (const Column& column : shape_.columns) {
    if (column.role != Role::device_number && column.role != Role::device_name) continue;
    device_columns_.emplace_back(*column.position, column.role == Role::device_number);
  }
  times_look_rounded_ = have_fifteen_digits(sample, shape_, time_);
  shape_.time_unit = chosen_time_unit(settings, shape_.time_unit);
  if (const std::uint64_t unit = settings.get(offset_unit_setting)) shape_.offset_unit = unit;
  if (const std::uint64_t unit = settings.get(size_unit_setting)) shape_.size_unit = unit;
  if (shape_.offset_unit == 0 || shape_.size_unit == 0) {
    throw UnclearHeader(fmt::format(
        "the header's KB or MB may count in 1000s or in 1024s; set trace.{}_unit, such as to 1KiB",
        shape_.offset_unit == 0 ? "offset" : "size"));
  }
  if (shape_.time_unit.picoseconds == 0) {
    throw InputError(
        "the unit of the times is not known; give --time-unit, or end the column's name in it, "
        "as in 'time_us'");
  }
}

bool TableParser::parse(std::string_view line, TraceRecord& record, std::string_view& device) {
  // Files that were joined end to end repeat their header.
  if (++lines_ <= shape_.heading_lines || line == shape_.header) return false;
  cells_.split(line);
  check_width();
  const std::optional<HostOp> op =
      layout_.names_zone_commands && read_zone_operation(cells_[op_], record)
          ? record.op
          : layout_.operation(cells_[op_]);
  record.time = parse_time(cells_[time_], shape_.time_unit.picoseconds, cells_.separator() == ';');
  if (!op) {
    left_out_.add(record.line);
    return false;
  }
  record.op = *op;
  read_extent(record);
  if (record.op == HostOp::write && has_handles()) record.placement.id = read_placement_id();
  record.fua = fua_ && read_fua(cells_[*fua_]);
  device = read_device();
  return true;
}

void TableParser::read_extent(TraceRecord& record) const {
  if (record.op == HostOp::flush || record.placement.all_zones) return;
  record.offset = parse_whole(cells_[offset_], "address", shape_.offset_unit);
  if (record.op != HostOp::zone) {
    record.size = parse_whole(cells_[size_], "size", shape_.size_unit);
  } else if (!cells_[size_].empty() && parse_whole(cells_[size_], "size") != 0) {
    throw InputError("a zone command acts on one zone, and has no size");
  }
}

PlacementId TableParser::read_placement_id() const {
  const auto read = [&](std::optional<std::size_t> column, const char* what, std::uint16_t usual) {
    if (!column || cells_[*column].empty()) return usual;
    const std::uint64_t number = parse_whole(cells_[*column], what);
    if (number < PlacementId::any_group) return static_cast<std::uint16_t>(number);
    throw InputError(fmt::format("the {} {} is above 65534", what, number));
  };
  return {read(handle_, "handle", 0), read(group_, "group", PlacementId::any_group)};
}

void TableParser::check_width() const {
  const bool too_few = cells_.size() < shape_.least_cells;
  if (!too_few && cells_.filled() <= shape_.most_cells) return;
  std::vector<std::string> names;
  for (const Column& column : shape_.columns) names.push_back(column.names.front());
  throw InputError(fmt::format("the line has {} field(s) where {} are expected ({})",
                               cells_.filled(), too_few ? shape_.least_cells : shape_.most_cells,
                               join(names, ", ")));
}

std::string_view TableParser::read_device() {
  device_.clear();
  for (const auto& [position, is_number] : device_columns_) {
    std::string_view cell = cells_[position];
    if (cell.empty()) throw BadNumber("the device is missing");
    if (is_number) cell = plain_whole(cell, "device", respelled_number_);
    if (device_columns_.size() == 1) return cell;
    if (!device_.empty()) device_ += ':';
    device_ += cell;
  }
  return device_.empty() ? std::string_view("0") : device_;
}

void TableParser::remark(TraceRemarks& remarks) const {
  if (shape_.heading_lines > 1 || (shape_.heading_lines == 1 && !layout_.needs_header)) {
    remarks.notes.push_back(fmt::format("{} line(s) above the first request are a title or header.",
                                        shape_.heading_lines));
  }
  if (!shape_.unknown_columns.empty()) {
    remarks.notes.push_back(
        fmt::format("These columns are not used: {}.", join(shape_.unknown_columns, ", ")));
  }
  if (!shape_.unfamiliar_headings.empty()) {
    remarks.warnings.push_back(fmt::format(
        "The header is not this format's, so columns are taken in order: {}. Check their units; "
        "trace.columns describes any table.",
        join(shape_.unfamiliar_headings, ", ")));
  }
  if (shape_.offset_unit != layout_.offset_unit || shape_.size_unit != layout_.size_unit) {
    remarks.notes.push_back(fmt::format("Addresses count units of {}, and sizes units of {}.",
                                        readable_size(shape_.offset_unit),
                                        readable_size(shape_.size_unit)));
  }
  if (times_look_rounded_) {
    remarks.warnings.emplace_back(
        "The times have only zeros after their 15th digit, as when a spreadsheet has saved them; "
        "if so, use the original file.");
  }
  if (left_out_.count > 0) {
    remarks.warnings.push_back(fmt::format("{} {} are left out, the first on line {}.",
                                           left_out_.count, layout_.left_out,
                                           left_out_.first_line));
  }
}

decltype(TraceFormat::make_parser) table_of(TableLayout layout) {
  return [layout = std::move(layout)](const TraceSample& sample, const Settings& settings) {
    return std::make_unique<TableParser>(layout, sample, settings);
  };
}

}  // namespace ssdtlm
