#include "tb/stimulus/trace/parse/trace_reader.hpp"

#include <fmt/format.h>

#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {
namespace {

const TextSetting member_setting{
    {.key = "trace.member",
     .description = "The name of the trace within a tar or zip archive that holds several files. "
                    "Its folders may be left out."}};

const FlagSetting skip_bad_lines_setting{
    {.key = "trace.skip_bad_lines",
     .initial = "false",
     .description = "Counts and passes over the lines that cannot be read, instead of stopping."}};

void check_limits(const TraceRecord& record) {
  const std::uint64_t longest =
      record.op == HostOp::trim ? max_trim_size : std::uint64_t{max_request_sectors} * sector_size;
  if (record.size > longest || (record.end_sector() - record.first_sector() > max_request_sectors &&
                                record.op != HostOp::trim)) {
    throw InputError(fmt::format("a {} of {} bytes is longer than the limit of {} ({} bytes)",
                                 name_of(record.op), record.size, readable_size(longest), longest));
  }
  if (record.offset > max_trace_address - record.size) {
    throw InputError(fmt::format("the address, byte {}, is beyond the limit of {}", record.offset,
                                 readable_size(max_trace_address)));
  }
}

}  // namespace

TraceReader::TraceReader(const TraceInput& input, const Settings& settings)
    : input_(input.with_member(settings.get(member_setting))),
      lines_(input_),
      skip_bad_lines_(settings.get(skip_bad_lines_setting)) {
  const TraceSample sample(input_);
  try {
    format_ = &format_of(sample, settings);
  } catch (const InputError&) {
    lines_.check_ahead();
    throw;
  }
  devices_.emplace(format_->devices_are_files);
  try {
    parser_ = format_->make_parser(sample, settings);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, read as {}: {}", name(), format_->name, error.what()));
  }
}

bool TraceReader::next(TraceRecord& record) {
  if (after_flush_) {
    record = *after_flush_;
    after_flush_.reset();
    return true;
  }
  for (std::string_view line; lines_.next(line);) {
    if (!read_line(line, record)) continue;
    any_request_ = true;
    if (parser_->is_preceded_by_flush()) {
      after_flush_ = record;
      record = {
          .time = record.time, .line = record.line, .device = record.device, .op = HostOp::flush};
    }
    return true;
  }
  if (!any_request_) refuse_empty();
  return false;
}

void TraceReader::refuse_empty() const {
  // The parser's remarks say which lines it has passed over.
  TraceRemarks remarks;
  parser_->remark(remarks);
  std::string text = fmt::format("{}: read as {}, its {} line(s) hold no request", name(),
                                 format_->name, lines_.number());
  if (bad_lines() > 0) {
    text += fmt::format("; line {}: {}", bad_lines_.first_line, first_complaint_);
  } else if (!remarks.notes.empty()) {
    text += ". " + join(remarks.notes, " ");
  }
  throw InputError(text);
}

bool TraceReader::read_line(std::string_view line, TraceRecord& record) {
  record = {.line = lines_.number()};
  std::string_view device;
  try {
    if (!parser_->parse(line, record, device)) return false;
    check_limits(record);
  } catch (const InputError& error) {
    if (!skip_bad_lines_) {
      const std::string shown = quote(line);
      lines_.check_ahead();
      throw InputError(fmt::format(
          "{}, line {}: {}. The line is {}, read as {}; trace.skip_bad_lines=true passes over "
          "such lines",
          name(), record.line, error.what(), shown, format_->name));
    }
    if (bad_lines_.count == 0) first_complaint_ = error.what();
    bad_lines_.add(record.line);
    return false;
  }
  record.device = index_of(device);
  return true;
}

std::uint32_t TraceReader::index_of(std::string_view device) {
  if (const auto index = devices_->index_of(device, lines_.number())) return *index;
  throw InputError(fmt::format(
      "{}, line {}: the device {} is past the limit of {} devices with names of up to {} bytes",
      name(), lines_.number(), quote(device), max_trace_devices, max_device_name));
}

void TraceReader::remark(TraceRemarks& remarks) const {
  parser_->remark(remarks);
  devices_->remark(remarks);
  // No warning, as several published traces end so.
  if (lines_.unended_line() != 0) {
    remarks.notes.push_back(fmt::format(
        "Its last line, {}, has no line end; if the file was cut there, that line may be misread.",
        lines_.unended_line()));
  }
  if (bad_lines() > 0) {
    remarks.warnings.push_back(
        fmt::format("{} bad line(s) of the trace are skipped. The first is line {}: {}.",
                    bad_lines(), bad_lines_.first_line, first_complaint_));
  }
}

}  // namespace ssdtlm
