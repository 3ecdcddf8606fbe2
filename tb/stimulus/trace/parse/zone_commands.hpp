#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "tb/stimulus/trace/trace_record.hpp"

namespace ssdtlm {

/// What the native format calls it: "write", "append", "finish" or "reset_all".
std::string operation_name(HostOp op, const Placement& placement);

/// Sets the operation if the word is one of those for zones, with or without "zone_" before it.
bool read_zone_operation(std::string_view word, TraceRecord& record);

/// Tells where appends land without knowing the size of a zone: each follows the one before it
/// since the zone's last reset.
class AppendPlaces {
 public:
  /// Takes every request of a trace, and moves an append to its place.
  void resolve(TraceRecord& record);

 private:
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint64_t> appended_;
};

}  // namespace ssdtlm
