// The Storage Performance Council's format, in which UMass publishes Financial and WebSearch.

#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

const Registration<TraceFormat> spc_format{
    {.name = "spc",
     .description = "SPC (UMass): ASU, sector, bytes, r or w, seconds",
     .make_parser = table_of({.columns = {{Role::device_number, {"asu"}},
                                          {Role::offset, {"lba"}},
                                          {Role::size, {"size"}},
                                          {Role::op, {"opcode", "op", "operation", "type"}},
                                          {Role::time, {"timestamp", "time"}}},
                              .time_unit = in_seconds,
                              .offset_unit = sector_size,
                              .allows_extra_cells = true})}};

}  // namespace
}  // namespace ssdtlm
