// Alibaba's block traces of cloud disks.

#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

const Registration<TraceFormat> alibaba_format{
    {.name = "alibaba",
     .description = "Alibaba: device, R or W, offset, bytes, Unix microseconds",
     .make_parser = table_of({.columns = {{Role::device_number, {"deviceid"}},
                                          {Role::op, {"opcode"}},
                                          {Role::offset, {"offset"}},
                                          {Role::size, {"length"}},
                                          {Role::time, {"timestamp"}}},
                              .time_unit = in_microseconds})}};

}  // namespace
}  // namespace ssdtlm
