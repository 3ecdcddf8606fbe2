// The simulator's own CSV. Its header names the columns, in any order, and the unit of time.

#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

TableLayout native_layout() {
  return {.columns = {{Role::time, {"time", "timestamp", "arrival"}},
                      {Role::device_name,
                       {"device", "dev", "disk", "lun", "volume", "deviceid", "diskid",
                        "disknumber", "volumeid"},
                       true},
                      {Role::op, {"op", "operation"}},
                      {Role::offset, {"offset"}},
                      {Role::size, {"size"}},
                      {Role::fua, {"fua"}, true},
                      {Role::handle, {"handle", "placementhandle"}, true},
                      {Role::group, {"group", "reclaimgroup"}, true}},
          .operation = named_operation,
          .names_zone_commands = true,
          .needs_header = true};
}

bool has_native_header(const TraceSample& sample, const Settings& /*settings*/) {
  try {
    return !shape_of(native_layout(), sample).columns.empty();
  } catch (const InputError&) {
    return false;
  }
}

const Registration<TraceFormat> native_format{
    {.name = "native",
     .description = "CSV with the header time_ns,device,op,offset,size,fua; has trims, flushes, "
                    "zone commands and handles",
     .make_parser = table_of(native_layout()),
     .has_signature = has_native_header}};

}  // namespace
}  // namespace ssdtlm
