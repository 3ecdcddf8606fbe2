// A layout after MRSM (Chen, Tsao and Chang, IEEE TCAD 2020): the granularity of the map follows
// the writes. A region is a page's worth of units. It splits into halves and quarters where a write
// covers less, and joins again where one covers more.
//
// Each part of a region is an extent: aligned, consecutive slots of one page, with one map entry.
// The entries of all regions' first units come first, so whole pages map as densely as in `page`.

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "firmware/page_mapped/layouts/patchwork.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/page_mapped_ftl.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint32_t most_region_units = 8;

std::uint32_t region_units(const Geometry& geometry) {
  return std::gcd(geometry.slots_per_page, most_region_units);
}

/// A bit for each unit or slot, kept a region to a byte.
class RegionBits {
 public:
  RegionBits(std::uint64_t size, std::uint32_t width)
      : width_(width), bytes_(static_cast<std::uint32_t>(size / width)) {}

  [[nodiscard]] bool get(std::uint32_t index) const {
    return (bytes_.get(index / width_) >> index % width_ & 1U) != 0;
  }
  void set(std::uint32_t index, bool value) {
    if (get(index) != value) bytes_.at(index / width_) ^= 1U << index % width_;
  }

  void persist(Archive& archive) { archive.table(bytes_); }

 private:
  std::uint32_t width_;
  AddressTable<std::uint8_t> bytes_;
};

class SubPageLayout final : public PageMappedFtl {
 public:
  SubPageLayout(FirmwareContext& context, std::unique_ptr<MapStore> map)
      : PageMappedFtl(context, std::move(map)),
        width_(region_units(context.geometry)),
        regions_(context.units / width_),
        cuts_(context.units, width_),
        continued_(context.geometry.slots(), width_),
        fine_entries_(context.signals, "firmware.mrsm.fine_entries"),
        splits_(context.statistics.counter("mrsm.splits", "Extents that were halved.")),
        joins_(context.statistics.counter("mrsm.joins", "Extents that a larger write took in.")) {
    context.statistics.derived("mrsm.entries", "The map's entries in use at the end.",
                               [this](Time) { return regions_ + fine_entries_.value(); });
  }

  void write(Task& task, std::span<Piece> pieces) override {
    Scratch<Extent> extents;
    for (std::size_t index = 0, end = 1; index < pieces.size(); index = end++) {
      while (end < pieces.size() && raw(pieces[end].unit) == raw(pieces[end - 1].unit) + 1) ++end;
      add_extents(raw(pieces[index].unit), raw(pieces[end - 1].unit) + 1, extents);
    }
    for (const Extent& extent : extents) set_apart(task, extent);
    complete_units(task, pieces);

    // The largest go first, so that each is aligned in its page.
    Scratch<Slot> slots;
    for (std::uint32_t units = width_; units != 0; units /= 2) {
      auto piece = pieces.begin();
      for (const Extent& extent : extents) {
        for (std::uint32_t done = 0; done < extent.units; ++done, ++piece) {
          if (extent.units == units) slots.push_back(slot_for(*piece));
        }
      }
    }
    space_.append(task, Cause::host, slots.all(), [&](const Spare& spare, SlotId slot) {
      enter(task, spare.address, slot,
            std::ranges::binary_search(extents.all(), spare.address, {}, &Extent::first));
    });
  }

  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    const std::uint32_t end = raw(first) + units;
    const auto region_of = [&](std::uint32_t unit, std::uint32_t place) {
      return static_cast<std::uint32_t>((std::uint64_t{unit} + width_ - 1 - place) / width_);
    };
    const std::uint32_t whole = std::min(end, region_of(raw(first), 0) * width_);
    Scratch<Extent> edges;
    add_extents(raw(first), whole, edges);
    add_extents(std::max(whole, end - end % width_), end, edges);
    for (const Extent& extent : edges) set_apart(task, extent);
    for (std::uint32_t place = 0; place < width_; ++place) {
      const std::uint32_t region = region_of(raw(first), place);
      map_->clear(task, MapKey{place * regions_ + region}, region_of(end, place) - region);
    }
  }

  [[nodiscard]] std::uint32_t slots_kept_together() const override { return width_; }

  void relocate(Task& task, std::span<const Move> moves) override {
    std::vector<Move> of_heads;
    for (const Move& move : moves) {
      continued_.set(raw(move.to), continued_.get(raw(move.from)));
      if (continued_.get(raw(move.to))) continue;
      of_heads.push_back(move);
      of_heads.back().spare.address = raw(key(move.spare.address));
    }
    PageMappedFtl::relocate(task, of_heads);
  }

  void release(Mapping mapping) override {
    space_.invalidate(mapping.slot);
    for (std::uint32_t slot = raw(mapping.slot) + 1; slot % width_ != 0 && continued_.get(slot);
         ++slot) {
      continued_.set(slot, false);
      space_.invalidate(SlotId{slot});
    }
  }

  void persist(Archive& archive) override {
    persist_map_and_space(archive);
    archive.section("sub-page");
    archive(cuts_, continued_, fine_entries_);
  }

 private:
  struct Extent {
    std::uint32_t first;
    std::uint32_t units;
  };

  [[nodiscard]] MapKey key(std::uint32_t unit) const {
    return MapKey{unit % width_ * regions_ + unit / width_};
  }
  /// The first unit of the extent that holds this one.
  [[nodiscard]] std::uint32_t head(std::uint32_t unit) const {
    while (unit % width_ != 0 && !cuts_.get(unit)) --unit;
    return unit;
  }
  [[nodiscard]] Extent extent_of(std::uint32_t unit) const {
    const std::uint32_t first = head(unit);
    do ++unit;
    while (unit % width_ != 0 && !cuts_.get(unit));
    return {first, unit - first};
  }

  /// The fewest that cover the units from `first` to `end`.
  void add_extents(std::uint32_t first, std::uint32_t end, Scratch<Extent>& extents) const {
    for (; first < end; first += extents.back().units) {
      extents.push_back({first, std::min(std::gcd(first, width_), std::bit_floor(end - first))});
    }
  }

  // Commands on a region's other units may split its extent while this one waits for the map.
  void translate(Task& task, std::span<Mapping> units, Purpose purpose) override {
    Scratch<Mapping> heads;
    const auto current = [&](const Mapping& unit, const Mapping& entry) {
      return key(head(raw(unit.key))) == entry.key;
    };
    while (!std::ranges::equal(units, heads.all(), current)) {
      heads.clear();
      for (const Mapping& unit : units) heads.push_back({key(head(raw(unit.key)))});
      task.look_up(units.size());
      look_up_unordered(task, *map_, heads.all(), purpose);
    }
    for (std::size_t index = 0; index < units.size(); ++index) {
      const std::uint32_t unit = raw(units[index].key);
      const SlotId first = heads[index].slot;
      units[index].slot = first == no_slot ? no_slot : SlotId{raw(first) + unit - head(unit)};
    }
  }

  /// Halves the extent around `wanted` until none reaches beyond it. No data moves.
  void set_apart(Task& task, Extent wanted) {
    if (extent_of(wanted.first).units <= wanted.units) return;
    Mapping unit{MapKey{wanted.first}};
    // The collector may have moved the slot while the entry was on its way.
    do translate(task, {&unit, 1}, Purpose::modify);
    while (unit.slot != no_slot && !space_.valid(unit.slot));
    for (Extent extent = extent_of(wanted.first); extent.units > wanted.units;
         extent = extent_of(wanted.first)) {
      const std::uint32_t middle = extent.first + extent.units / 2;
      cuts_.set(middle, true);
      fine_entries_.up();
      ++splits_;
      if (unit.slot == no_slot) continue;
      const SlotId slot{raw(unit.slot) + middle - wanted.first};
      continued_.set(raw(slot), false);
      map_->assign(task, {key(middle), slot});
    }
    map_->commit(task);
  }

  void enter(Task& task, std::uint32_t unit, SlotId slot, bool is_head) {
    if (is_head) return map_->assign(task, {key(unit), slot});
    continued_.set(raw(slot), true);
    if (!cuts_.get(unit)) return;
    cuts_.set(unit, false);
    fine_entries_.down();
    ++joins_;
    map_->assign(task, {key(unit), no_slot});
  }

  std::uint32_t width_;  ///< The units of a region.
  std::uint32_t regions_;
  RegionBits cuts_;       ///< By unit: an extent begins here, inside its region.
  RegionBits continued_;  ///< By slot: it is valid, and belongs to the extent of the one before.
  Gauge fine_entries_;
  std::uint64_t& splits_;
  std::uint64_t& joins_;
};

const Registration<LayoutFactory> sub_page_layout{
    {"sub-page", "One entry maps a whole page, or as small a part as was written.",
     [](FirmwareContext& context, const MakeMapStore& make_store) {
       const std::uint32_t width = region_units(context.geometry);
       context.claim_ram(divide_up(context.units / width * (width - 1), 8));
       return std::make_unique<SubPageLayout>(context, make_store());
     }}};

}  // namespace
}  // namespace ssdtlm
