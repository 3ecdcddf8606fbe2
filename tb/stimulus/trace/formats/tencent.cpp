// Tencent's Cloud Block Storage traces. Like the five-column layout they are five numbers a row,
// but 0 is a read, so only a CSV with Unix times is taken for one.

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

HostOp tencent_operation(std::string_view word) {
  const std::uint64_t code = parse_whole(word, "operation");
  if (code > 1) throw InputError(fmt::format("the operation {} is neither 0 nor 1", quote(word)));
  return code == 0 ? HostOp::read : HostOp::write;
}

bool is_like_tencent(const TraceRecord& record, std::string_view line) {
  constexpr double year_2014 = 1.4e9;
  constexpr double year_2033 = 2e9;
  const double seconds = trace_seconds(record.time);
  return seconds > year_2014 && seconds < year_2033 && record.size > 0 &&
         line.find_first_of(",;|\t") != std::string_view::npos;
}

const Registration<TraceFormat> tencent_format{
    {.name = "tencent",
     .description = "Tencent CBS: Unix seconds, sector, sectors, 0 to read or 1 to write, volume",
     .make_parser = table_of({.columns = {{Role::time, {"timestamp"}},
                                          {Role::offset, {"offset"}},
                                          {Role::size, {"size"}},
                                          {Role::op, {"iotype"}},
                                          {Role::device_number, {"volumeid", "volume"}}},
                              .time_unit = in_seconds,
                              .offset_unit = sector_size,
                              .size_unit = sector_size,
                              .operation = tencent_operation}),
     .is_typical = is_like_tencent,
     .whole_seconds = true}};

}  // namespace
}  // namespace ssdtlm
