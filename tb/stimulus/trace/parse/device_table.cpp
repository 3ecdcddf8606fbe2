#include "tb/stimulus/trace/parse/device_table.hpp"

#include <fmt/format.h>

#include "hw/base/util/text.hpp"
#include "tb/stimulus/trace/parse/cells.hpp"

namespace ssdtlm {

std::size_t DeviceTable::Folded::operator()(std::string_view name) const {
  return std::hash<std::string>{}(folded_name(name));
}

bool DeviceTable::Folded::operator()(std::string_view a, std::string_view b) const {
  return folded_name(a) == folded_name(b);
}

std::optional<std::uint32_t> DeviceTable::find(std::string_view name) const {
  if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
  const auto alike = by_folded_name_.find(name);
  return alike == by_folded_name_.end() ? std::nullopt : std::optional(alike->second);
}

std::optional<std::uint32_t> DeviceTable::index_of(std::string_view name, std::uint64_t line) {
  if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
  if (const auto alike = find(name)) {
    if (respelled_.count == 0) {
      first_respelling_ = fmt::format("{} for {}", quote(name), quote(names_[*alike]));
    }
    respelled_.add(line);
    return alike;
  }
  if (names_.size() == max_trace_devices || name.size() > max_device_name) return std::nullopt;
  const auto index = static_cast<std::uint32_t>(names_.size());
  by_name_.emplace(names_.emplace_back(name), index);
  if (!exact_) by_folded_name_.emplace(names_.back(), index);
  return index;
}

void DeviceTable::remark(TraceRemarks& remarks) const {
  if (respelled_.count == 0) return;
  remarks.warnings.push_back(fmt::format(
      "{} request(s) spell a device with other capitals or blanks than before, and are taken to "
      "mean the same one. The first, on line {}, has {}.",
      respelled_.count, respelled_.first_line, first_respelling_));
}

}  // namespace ssdtlm
