#include "tb/stimulus/trace/parse/zone_commands.hpp"

#include <algorithm>

#include "tb/stimulus/trace/parse/cells.hpp"

namespace ssdtlm {

std::string operation_name(HostOp op, const Placement& placement) {
  if (op != HostOp::zone) return std::string(placement.append ? "append" : name_of(op));
  std::string name(zone_action_names.at(static_cast<std::size_t>(placement.action)));
  return placement.all_zones && placement.action != ZoneAction::report ? name + "_all" : name;
}

bool read_zone_operation(std::string_view word, TraceRecord& record) {
  if (same_word(word, "read") || same_word(word, "write")) return false;  // Most are.
  std::string name = plain_name(word);
  if (name.starts_with("zone")) name.erase(0, 4);
  if (name == "append") {
    record.op = HostOp::write;
    record.placement.append = true;
    return true;
  }
  const bool all = name.ends_with("all");
  if (all) name.resize(name.size() - 3);
  const auto* const found = std::ranges::find(zone_action_names, name);
  if (found == zone_action_names.end()) return false;
  record.op = HostOp::zone;
  record.placement.action = static_cast<ZoneAction>(found - zone_action_names.begin());
  record.placement.all_zones = all;
  return true;
}

void AppendPlaces::resolve(TraceRecord& record) {
  const Placement& placement = record.placement;
  const std::uint32_t device = record.device;
  if (placement.append) {
    std::uint64_t& appended = appended_[{device, record.offset}];
    record.offset = std::min(record.offset + appended, max_trace_address - record.size);
    appended += record.size;
  } else if (record.op == HostOp::zone && placement.action == ZoneAction::reset) {
    appended_.erase(
        appended_.lower_bound({device, placement.all_zones ? 0 : record.offset}),
        appended_.upper_bound({device, placement.all_zones ? UINT64_MAX : record.offset}));
  }
}

}  // namespace ssdtlm
