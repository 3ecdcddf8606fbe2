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

  /// The victims that follow are evicted together.
  virtual void begin_batch() {}
  /// The table is not empty. Each victim is removed before the next is asked for.
  virtual MapEntry& victim() = 0;
};

/// Takes the table, and the number of entries that it may hold.
using ReplacementFactory =
    Factory<ReplacementPolicy, const Settings&, const EntryTable&, std::uint64_t>;

}  // namespace ssdtlm
