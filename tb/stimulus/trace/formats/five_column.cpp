// The ASCII layout of DiskSim, which SSDsim and MQSim took over with another unit of time.
// DiskSim writes milliseconds with decimals and the others whole nanoseconds, so the spelling of
// the times decides. Copies with other units circulate, and only the user can know of them.

#include <algorithm>

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

bool has_decimals(std::string_view time) {
  return std::ranges::any_of(time, [](char c) { return c == '.' || c == ','; });
}

/// DiskSim's flags are in hex, with the lowest bit for a read; the others use only that bit.
HostOp operation_of_flags(std::string_view word) {
  if (word == "0") return HostOp::write;
  if (word == "1") return HostOp::read;
  if (has_decimals(word)) return parse_whole(word, "flags") % 2 == 1 ? HostOp::read : HostOp::write;
  return parse_hex(word, "flags") % 2 == 1 ? HostOp::read : HostOp::write;
}

/// With no decimals in the times to show DiskSim, other flags are the sign of another format.
HostOp operation_of_bit(std::string_view word) {
  const std::uint64_t bit = parse_whole(word, "operation");
  if (bit <= 1) return bit == 1 ? HostOp::read : HostOp::write;
  throw InputError(fmt::format(
      "the operation {} is neither 0 nor 1; DiskSim's other flags need decimal times or "
      "--time-unit ms",
      quote(word)));
}

TableLayout five_columns_of(const TraceSample& sample, const Settings& settings) {
  TableLayout layout{.columns = {{Role::time, {"time", "arrival", "arrivaltime", "timestamp"}},
                                 {Role::device_number, {"device", "devno", "dev", "disk"}},
                                 {Role::offset, {"sector", "blkno", "lba", "lsn"}},
                                 {Role::size, {"count", "bcount", "sectors", "size"}},
                                 {Role::op, {"flags", "type", "op"}}},
                     .time_unit = in_nanoseconds,
                     .offset_unit = sector_size,
                     .size_unit = sector_size,
                     .operation = operation_of_flags,
                     .aligned_by_blanks = true};
  const TableShape shape = shape_of(layout, sample);
  Cells cells(shape.separator);
  for (std::size_t i = shape.heading_lines; i < sample.lines.size(); ++i) {
    cells.split(sample.lines[i]);
    const std::string_view time = cells[shape.position_of(Role::time).value()];
    if (looks_numeric(time) && has_decimals(time)) layout.time_unit = in_milliseconds;
  }
  if (chosen_time_unit(settings, layout.time_unit).name != in_milliseconds.name &&
      layout.time_unit.name != in_milliseconds.name) {
    layout.operation = operation_of_bit;
  }
  return layout;
}

class FiveColumnParser final : public TableParser {
 public:
  FiveColumnParser(const TraceSample& sample, const Settings& settings)
      : TableParser(five_columns_of(sample, settings), sample, settings),
        unit_guessed_(!shape().time_unit_stated && chosen_time_unit(settings, {}).picoseconds == 0),
        taken_as_whole_(unit_guessed_ && time_unit().picoseconds == in_nanoseconds.picoseconds) {}

  bool parse(std::string_view line, TraceRecord& record, std::string_view& device) override {
    if (!TableParser::parse(line, record, device)) return false;
    if (taken_as_whole_ && has_decimals(time_text())) {
      throw InputError(fmt::format(
          "the time {} has decimals and those above it have none, so their unit is unclear; give "
          "--time-unit",
          quote(time_text())));
    }
    size_bits_ |= record.size;
    return true;
  }

  void remark(TraceRemarks& remarks) const override {
    if (unit_guessed_) {
      remarks.notes.emplace_back(
          taken_as_whole_
              ? "Its times are whole numbers, so they are taken as MQSim's nanoseconds."
              : "Its times have decimals, so they are taken as DiskSim's milliseconds.");
    }
    if (shape().size_unit == sector_size && size_bits_ % (sector_size * sector_size) == 0) {
      remarks.warnings.emplace_back(
          "Every size in the trace is a multiple of 512, as if it were in bytes, but is read as "
          "sectors; for bytes, set trace.size_unit=1B, and for addresses trace.offset_unit=1B.");
    }
    TableParser::remark(remarks);
  }

 private:
  bool unit_guessed_;
  bool taken_as_whole_;
  std::uint64_t size_bits_ = 0;
};

const Registration<TraceFormat> five_column_format{
    {.name = "five-column",
     .description =
         "DiskSim, MQSim, SSDsim: time, device, sector, sectors, 1 to read or 0 to write",
     .make_parser = make_line_parser<FiveColumnParser>,
     .precedence = -1,
     .time_unit_varies = true}};

}  // namespace
}  // namespace ssdtlm
