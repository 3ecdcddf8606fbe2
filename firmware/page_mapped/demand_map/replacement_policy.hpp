#pragma once

#include <cstdint>

#include "firmware/page_mapped/demand_map/entry_table.hpp"
#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// Chooses the entries that leave the cached mapping table.
class ReplacementPolicy {
 public:
  virtual ~ReplacementPolicy() = default;

  virtual void add(MapEntry& entry) = 0;
  virtual void touch(MapEntry& entry) = 0;
  virtual void remove(MapEntry& entry) = 0;

  /// The first victim of a batch. The table is not empty.
  virtual MapEntry& oldest() = 0;

  /// The victims that follow are evicted together.
  virtual void begin_batch() {}
  /// Each victim is removed before the next is asked for.
  virtual MapEntry& victim() { return oldest(); }
  /// Likewise, in a batch that takes only clean entries. `first` is the least recent of those.
  virtual MapEntry& clean_victim(MapEntry& first) { return first; }
};

/// Takes the table, and the number of entries that it may hold.
using ReplacementFactory = Factory<ReplacementPolicy, const Settings&, EntryTable&, std::uint64_t>;

}  // namespace ssdtlm
