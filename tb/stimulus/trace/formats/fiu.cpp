// Florida International University's traces, which carry a hash of each request's content.

#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

const Registration<TraceFormat> fiu_format{
    {.name = "fiu",
     .description = "FIU: nanoseconds, pid, process, sector, sectors, R or W, major, minor, MD5",
     .make_parser = table_of({.columns = {{Role::time, {"time", "ts", "timestamp"}},
                                          {Role::unused, {"pid"}},
                                          {Role::unused, {"process"}},
                                          {Role::offset, {"lba"}},
                                          {Role::size, {"size"}},
                                          {Role::op, {"op"}},
                                          {Role::device_number, {"major"}},
                                          {Role::device_number, {"minor"}},
                                          {Role::unused, {"md5"}, true}},
                              .time_unit = in_nanoseconds,
                              .offset_unit = sector_size,
                              .size_unit = sector_size,
                              .allows_extra_cells = true,
                              .aligned_by_blanks = true}),
     .time_unit_varies = true}};

}  // namespace
}  // namespace ssdtlm
