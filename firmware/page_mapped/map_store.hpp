#pragma once

#include <cstdint>
#include <span>

#include "firmware/core/context.hpp"
#include "firmware/core/state_order.hpp"
#include "hw/base/util/archive.hpp"

namespace ssdtlm {

class FlashSpace;
class RecoveryScan;

inline constexpr std::uint32_t map_entry_bytes = sizeof(SlotId);
/// A walk through adjacent entries takes a line of 64 bytes at a time.
inline constexpr std::uint32_t map_entries_per_access = 64 / map_entry_bytes;

/// The number of a map entry. In the plain layout it is that of the unit.
enum class MapKey : std::uint32_t {};

struct Mapping {
  MapKey key{};
  SlotId slot = no_slot;
};

/// Why a command needs an entry. A write of part of a unit modifies it.
enum class Purpose : std::uint8_t { read, modify, overwrite };

/// A copy by garbage collection, as it concerns one entry.
struct Remap {
  MapKey key{};
  SlotId from{};
  SlotId to{};
};

/// What a layout tells its map store about the slots that entries lead to. No call blocks, and
/// none is made for `no_slot`.
class MappedSlots {
 public:
  virtual ~MappedSlots() = default;

  /// The entry leads there no more, or never will.
  virtual void release(Mapping mapping) = 0;
  /// Whether it has not been released yet.
  [[nodiscard]] virtual bool held(Mapping mapping) const = 0;
  /// Keeps the slot's block from being erased, until `unpin`.
  virtual void pin(Mapping mapping) = 0;
  virtual void unpin(Mapping mapping) = 0;
  /// How many more slots than the layout can need may be held without stopping garbage collection.
  [[nodiscard]] virtual std::uint64_t slack() const = 0;
};

/// Where a page-mapped scheme keeps its map. Every entry starts as `no_slot`.
///
/// No call ever waits for free space for data, so garbage collection can use the map at any time.
class MapStore {
 public:
  virtual ~MapStore() = default;

  /// The blocks of each plane that it needs for itself.
  [[nodiscard]] virtual std::uint32_t blocks_needed() const { return 0; }
  /// Whether the whole L2P table is in RAM, so that no lookup reads flash.
  [[nodiscard]] virtual bool all_in_ram() const { return false; }
  /// The last step of the layout's construction, once its other tables have taken their RAM.
  virtual void attach(MappedSlots& slots, FlashSpace& data) = 0;

  /// A layout that has no use for its own slack says so after `attach`.
  virtual void offer_slack() {}

  /// Fills in the slots, for keys in ascending order. They hold the entries' data until the caller
  /// next blocks. An overwrite is told no slots.
  virtual void look_up(Task& task, std::span<Mapping> mappings, Purpose purpose) = 0;

  /// Changes an entry, without blocking. Its old slot is released, now or later.
  virtual void assign(Task& task, Mapping mapping) = 0;
  /// Does the flash work that `assign` has put off. It must come before any wait for free space.
  virtual void commit(Task& /*task*/) {}
  /// Sets these entries to `no_slot`.
  virtual void clear(Task& task, MapKey first, std::uint32_t count) = 0;

  /// Follows copies. Before it first blocks it releases one slot of each: `from` if the entry
  /// still led there, else `to`. Returns how many it did not follow.
  virtual std::uint64_t follow(Task& task, std::span<const Remap> copies) = 0;

  /// The pages that its data queue holds; zero if it needs none.
  [[nodiscard]] virtual std::uint32_t queue_depth() const { return 0; }
  /// No more work is in sight.
  virtual void data_queue_emptied() {}
  /// On a flush: a batch of write-backs that waits to grow must go.
  virtual void release_batch() {}
  /// Writes back and empties the cache.
  virtual void go_cold(Task& /*task*/) {}

  /// As those of Ftl. The layout of the data is filled in only after `compute`.
  [[nodiscard]] virtual bool can_compute(const StateOrder& /*order*/) const { return false; }
  virtual void compute() {}

  /// A store that says yes overrides the four that follow as it needs.
  [[nodiscard]] virtual bool can_recover() const { return false; }
  /// Tells for each key from `first` on whether its entry is `no_slot`. It leaves the cache alone.
  virtual void find_unmapped(Task& /*task*/, MapKey /*first*/, std::span<bool> /*unmapped*/) {}
  /// The RAM that it has no use for until recovery has ended.
  [[nodiscard]] virtual std::uint64_t cache_bytes() const { return 0; }
  /// After a power cut: has the scan find the newest version of all data.
  virtual void find_data(Task& /*task*/, RecoveryScan& /*scan*/) {}
  /// Then, once the space has adopted those versions: enters them in the map.
  virtual void recover(Task& /*task*/, RecoveryScan& /*scan*/) {}

  /// As Ftl::persist.
  virtual void persist(Archive& /*archive*/) { Archive::unsupported(typeid(*this), "map store"); }
};

}  // namespace ssdtlm
