// CloudPhysics's traces of virtual machines, as CSV. The operation is a SCSI command code.

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

HostOp scsi_operation(std::string_view word) {
  switch (parse_hex(word, "SCSI code")) {
    case 0x08:  // READ in its four lengths, then WRITE, then SYNCHRONIZE CACHE.
    case 0x28:
    case 0x88:
    case 0xa8:
      return HostOp::read;
    case 0x0a:
    case 0x2a:
    case 0x8a:
    case 0xaa:
      return HostOp::write;
    case 0x35:
    case 0x91:
      return HostOp::flush;
    default:
      throw InputError(fmt::format("the SCSI code {} is no read, write or flush", quote(word)));
  }
}

const Registration<TraceFormat> cloudphysics_format{
    {.name = "cloudphysics",
     .description = "CloudPhysics CSV: a header; version, seconds, SCSI code, bytes, sector",
     .make_parser = table_of({.columns = {{Role::unused, {"version"}},
                                          {Role::time, {"time"}},
                                          {Role::op, {"op"}},
                                          {Role::size, {"size"}},
                                          {Role::offset, {"lbn"}}},
                              .time_unit = in_seconds,
                              .offset_unit = sector_size,
                              .operation = scsi_operation,
                              .needs_header = true}),
     .whole_seconds = true}};

}  // namespace
}  // namespace ssdtlm
