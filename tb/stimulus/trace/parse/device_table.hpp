#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "tb/stimulus/trace/trace_record.hpp"

namespace ssdtlm {

/// The names of a trace's devices, in the order in which they appear.
using DeviceNames = std::deque<std::string>;

/// Numbers a trace's devices. Names that differ only in letter case or blanks are one device, under
/// its first spelling, unless they are `exact`, as the names of files are.
class DeviceTable {
 public:
  explicit DeviceTable(bool exact) : exact_(exact) {}
  DeviceTable(const DeviceTable&) = delete;
  DeviceTable& operator=(const DeviceTable&) = delete;

  /// Adds the device if it is new. Empty if that would pass a limit.
  std::optional<std::uint32_t> index_of(std::string_view name, std::uint64_t line);

  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view name) const;
  [[nodiscard]] const DeviceNames& names() const { return names_; }

  void remark(TraceRemarks& remarks) const;

 private:
  struct Folded {
    std::size_t operator()(std::string_view name) const;
    bool operator()(std::string_view a, std::string_view b) const;
  };

  bool exact_;
  DeviceNames names_;
  std::unordered_map<std::string_view, std::uint32_t> by_name_;
  std::unordered_map<std::string_view, std::uint32_t, Folded, Folded> by_folded_name_;
  LineTally respelled_;
  std::string first_respelling_;
};

}  // namespace ssdtlm
