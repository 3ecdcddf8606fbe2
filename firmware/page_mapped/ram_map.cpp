#include "firmware/page_mapped/ram_map.hpp"

#include <utility>

#include "firmware/computed/computed_state.hpp"
#include "firmware/core/costs.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "firmware/recovery/recovery_scan.hpp"
#include "firmware/space/flash_space.hpp"

namespace ssdtlm {
namespace {

const Registration<MapStoreFactory> ram_store{
    {"ram", "The whole map is in RAM.",
     [](FirmwareContext& context, const MapDesign& /*design*/, std::uint32_t extra) {
       return std::make_unique<RamMap>(context, extra);
     }}};

/// The entry of a unit that a computed state has, and that is trimmed. No slot has its complement.
constexpr std::uint32_t trimmed_entry = 1;

}  // namespace

inline SlotId RamMap::decode(MapKey key, std::uint32_t entry) const {
  if (entry > trimmed_entry) return SlotId{~entry};
  return entry == 0 && computed_ != nullptr ? computed_->slot_of(raw(key)) : no_slot;
}

RamMap::RamMap(FirmwareContext& context, std::uint32_t extra)
    : context_(context),
      table_(context, map_entries(context, extra)),
      lookup_(map_lookup_cost(context)),
      update_(context.cost(map_update_cycles)),
      lookups_(
          context.statistics.counter("map.lookups", "Map entries that the host's commands used.")) {
  context.statistics.derived(
      "map.hit_ratio", "Share of those that were in RAM.",
      [&lookups = lookups_](Time) { return Statistics::ratio(lookups, lookups); });
  context.cache_hints.lookup.emplace_back([this](LogicalUnit unit) { table_.prefetch(raw(unit)); });
  context.cache_hints.slot_of = [this](LogicalUnit unit) {
    return decode(MapKey{raw(unit)}, table_.peek(raw(unit)));
  };
}

void RamMap::look_up(Task& task, std::span<Mapping> mappings, Purpose purpose) {
  for (Mapping& mapping : mappings) {
    if (purpose != Purpose::overwrite) mapping.slot = get(task, mapping.key);
  }
}

void RamMap::assign(Task& task, Mapping mapping) {
  const SlotId old = exchange(task, mapping.key, mapping.slot);
  if (old != no_slot) slots_->release({mapping.key, old});
}

void RamMap::clear(Task& task, MapKey first, std::uint32_t count) {
  for (std::uint32_t key = raw(first); key < raw(first) + count; ++key)
    assign(task, {MapKey{key}, no_slot});
}

std::uint64_t RamMap::follow(Task& task, std::span<const Remap> copies) {
  std::uint64_t outdated = 0;
  for (const Remap& copy : copies) table_.prefetch(raw(copy.key));
  for (const Remap& copy : copies) {
    const bool followed = move(task, copy.key, copy.from, copy.to);
    if (!followed) ++outdated;
    slots_->release({copy.key, followed ? copy.from : copy.to});
  }
  return outdated;
}

void RamMap::find_unmapped(Task& task, MapKey first, std::span<bool> unmapped) {
  task.look_up_entries(divide_up(unmapped.size(), map_entries_per_access));
  for (std::uint32_t index = 0; index < unmapped.size(); ++index) {
    const std::uint32_t key = raw(first) + index;
    unmapped[index] = decode(MapKey{key}, table_.peek(key)) == no_slot;
  }
}

void RamMap::compute() { computed_ = &context_.computed->data; }

void RamMap::find_data(Task& task, RecoveryScan& scan) { scan.scan_data(task); }

void RamMap::recover(Task& task, RecoveryScan& scan) {
  for (const std::uint32_t unit : scan.data.addresses()) {
    if (unit < scan.units()) table_.at(task, unit) = ~raw(scan.data.find(unit));
  }
}

SlotId RamMap::get(Task& task, MapKey key) {
  task.spend(lookup_);
  ++lookups_;
  return decode(key, table_.get(task, raw(key)));
}

SlotId RamMap::exchange(Task& task, MapKey key, SlotId slot) {
  task.spend(update_);
  ++lookups_;
  // A trim of what was never written must not make an entry in the simulator's hash.
  if (slot == no_slot && decode(key, table_.peek(raw(key))) == no_slot) {
    task.look_up_entries(1);
    return no_slot;
  }
  const std::uint32_t entry = slot == no_slot && computed_ != nullptr ? trimmed_entry : ~raw(slot);
  return decode(key, std::exchange(table_.at(task, raw(key)), entry));
}

bool RamMap::move(Task& task, MapKey key, SlotId from, SlotId to) {
  task.spend(update_);
  std::uint32_t& entry = table_.at(task, raw(key));
  if (decode(key, entry) != from) return false;
  entry = ~raw(to);
  return true;
}

void RamMap::persist(Archive& archive) {
  archive.section("ram map");
  archive(table_);
  if (context_.computed != nullptr) compute();
}

}  // namespace ssdtlm
