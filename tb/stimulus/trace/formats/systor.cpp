// Fujitsu's traces of virtual desktops (SYSTOR'17). A request that got no response has no type.

#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

std::optional<HostOp> systor_operation(std::string_view word) {
  if (word.empty()) return std::nullopt;
  return read_or_write(word);
}

const Registration<TraceFormat> systor_format{
    {.name = "systor",
     .description = "SYSTOR'17: Unix seconds, response, R or W, LUN, offset, bytes",
     .make_parser = table_of({.columns = {{Role::time, {"timestamp", "time"}},
                                          {Role::unused, {"response"}},
                                          {Role::op, {"iotype"}},
                                          {Role::device_number, {"lun"}},
                                          {Role::offset, {"offset"}},
                                          {Role::size, {"size"}}},
                              .time_unit = in_seconds,
                              .operation = systor_operation,
                              .left_out = "row(s) with a blank operation"})}};

}  // namespace
}  // namespace ssdtlm
