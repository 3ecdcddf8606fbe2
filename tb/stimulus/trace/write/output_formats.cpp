// The formats in which traces are written.

#include <iterator>

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/zone_commands.hpp"
#include "tb/stimulus/trace/write/trace_writer.hpp"

namespace ssdtlm {
namespace {

void native_line(std::string& text, const TraceRecord& record, const WrittenDevice& device) {
  const auto picoseconds = static_cast<unsigned>(record.time % 1000);
  fmt::format_to(std::back_inserter(text), "{}{},{},{},{},{},{:d}\n", record.time / 1000,
                 picoseconds == 0 ? "" : fmt::format(".{:03}", picoseconds), device.name,
                 operation_name(record.op, record.placement), record.offset, record.size,
                 record.fua);
}

void native_line_with_handle(std::string& text, const TraceRecord& record,
                             const WrittenDevice& device) {
  native_line(text, record, device);
  text.pop_back();
  const auto [handle, group] = record.placement.id;
  fmt::format_to(std::back_inserter(text), ",{},{}\n",
                 record.op == HostOp::write ? std::to_string(handle) : "",
                 group == PlacementId::any_group ? "" : std::to_string(group));
}

void spc_line(std::string& text, const TraceRecord& record, const WrittenDevice& device) {
  constexpr std::uint64_t ns_per_second = 1'000'000'000;
  fmt::format_to(std::back_inserter(text), "{},{},{},{},{}.{:09}\n", device.number,
                 record.first_sector(), record.size, record.op == HostOp::read ? 'r' : 'w',
                 record.time / ns_per_second, record.time % ns_per_second);
}

void msr_line(std::string& text, const TraceRecord& record, const WrittenDevice& device) {
  fmt::format_to(std::back_inserter(text), "{},host,{},{},{},{},0\n", record.time, device.number,
                 record.op == HostOp::read ? "Read" : "Write", record.offset, record.size);
}

void five_column_line(std::string& text, const TraceRecord& record, const WrittenDevice& device) {
  fmt::format_to(std::back_inserter(text), "{} {} {} {} {:d}\n", record.time, device.number,
                 record.first_sector(), record.size / sector_size, record.op == HostOp::read);
}

/// fio writes to the files that a log names, so no name from a trace, such as /dev/sda, goes in.
void fio_line(std::string& text, const TraceRecord& record, const WrittenDevice& device,
              std::string_view action) {
  fmt::format_to(std::back_inserter(text), "{} device{}.img {}\n", record.time, device.number,
                 action);
}

void fio_request(std::string& text, const TraceRecord& record, const WrittenDevice& device) {
  fio_line(text, record, device,
           fmt::format("{} {} {}", record.op == HostOp::flush ? "sync" : name_of(record.op),
                       record.offset, record.size));
}

void fio_open(std::string& text, const TraceRecord& record, const WrittenDevice& device) {
  fio_line(text, record, device, "add");
  fio_line(text, record, device, "open");
}

void fio_close(std::string& text, const TraceRecord& record, const WrittenDevice& device) {
  fio_line(text, record, device, "close");
}

const Registration<OutputFormat> native_output{
    {.name = "native",
     .header = "time_ns,device,op,offset,size,fua\n",
     .has_trim_and_flush = true,
     .has_fua = true,
     .has_zones = true,
     .header_with_handles = "time_ns,device,op,offset,size,fua,handle,group\n",
     .request = native_line,
     .request_with_handle = native_line_with_handle}};

const Registration<OutputFormat> spc_output{
    {.name = "spc", .tick = 1000, .offsets_in_sectors = true, .request = spc_line}};

const Registration<OutputFormat> msr_output{{.name = "msr", .tick = 100'000, .request = msr_line}};

const Registration<OutputFormat> five_column_output{{.name = "five-column",
                                                     .tick = 1000,
                                                     .offsets_in_sectors = true,
                                                     .sizes_in_sectors = true,
                                                     .request = five_column_line}};

const Registration<OutputFormat> fio_output{{.name = "fio",
                                             .header = "fio version 3 iolog\n",
                                             .tick = 1'000'000,
                                             .has_trim_and_flush = true,
                                             .trims_need = "fio 3.34 or later",
                                             .request = fio_request,
                                             .open_device = fio_open,
                                             .close_device = fio_close}};

}  // namespace
}  // namespace ssdtlm
