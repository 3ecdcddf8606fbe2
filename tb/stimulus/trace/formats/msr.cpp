// The traces of Microsoft Research Cambridge. Their times are Windows file times.

#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

constexpr TimeUnit in_windows_ticks{"100ns", 100'000};

const Registration<TraceFormat> msr_format{
    {.name = "msr",
     .description =
         "MSR Cambridge: 100 ns ticks, host, disk, Read or Write, offset, bytes, response",
     .make_parser = table_of({.columns = {{Role::time, {"timestamp", "time"}},
                                          {Role::device_name, {"hostname", "host"}},
                                          {Role::device_number, {"disknumber", "disk"}},
                                          {Role::op, {"type"}},
                                          {Role::offset, {"offset"}},
                                          {Role::size, {"size"}},
                                          {Role::unused, {"responsetime", "response"}}},
                              .time_unit = in_windows_ticks})}};

}  // namespace
}  // namespace ssdtlm
