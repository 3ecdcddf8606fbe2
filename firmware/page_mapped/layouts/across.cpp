// Across-FTL's layout (Cai et al., ICPP 2023): a write of at most a page that straddles two pages
// goes to one physical page, an across-page area.

#include <algorithm>
#include <limits>
#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "firmware/core/range_locks.hpp"
#include "firmware/page_mapped/layouts/across_plan.hpp"
#include "firmware/page_mapped/layouts/area_patches.hpp"
#include "firmware/page_mapped/layouts/area_recovery.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/page_mapped_ftl.hpp"

namespace ssdtlm {
namespace {

const NumberSetting across_spare_share{
    {.key = "across.spare_share",
     .initial = "0.5",
     .min = "0",
     .max = "0.5",
     .description = "An across-page area is a live page on top of the two that it straddles. Areas "
                    "may take this share of the spare beyond the least, and their table is sized "
                    "to match."}};

struct AcrossCounters {
  Statistics& statistics;

  [[nodiscard]] std::uint64_t& declare(const std::string& name, const char* description) const {
    return statistics.counter("across." + name, description);
  }

  std::uint64_t& direct_writes = declare("direct_writes", "Across-page writes that made an area.");
  std::uint64_t& profitable_merges = declare("profitable_merges", "Those merged into an area.");
  std::uint64_t& unprofitable_merges = declare("unprofitable_merges", "Other writes merged so.");
  std::uint64_t& rollbacks = declare("rollbacks", "Areas that were written back to their pages.");
  std::uint64_t& superseded = declare("superseded", "Areas wholly overwritten or trimmed.");
  std::uint64_t& refused = declare("refused", "Across-page writes that found no room for an area.");
  std::uint64_t& direct_reads = declare("direct_reads", "Reads that areas alone served.");
  std::uint64_t& merged_reads = declare("merged_reads", "Reads of both areas and normal pages.");
};

/// One for the unit, and one for the area at its end. None where the layout cannot recover.
std::uint32_t addresses_per_unit(const Geometry& geometry, const AreaTable& table) {
  const bool recovers = table.in_map_entries() &&
                        geometry.sectors_per_slot() <= AreaMarks::most_unit_sectors &&
                        geometry.slots() <= std::numeric_limits<std::uint32_t>::max() / 2;
  return recovers ? 2 : 0;
}

class AcrossLayout final : public PageMappedFtl {
 public:
  AcrossLayout(FirmwareContext& context, AreaTable table, std::unique_ptr<MapStore> map)
      : PageMappedFtl(context, std::move(map), 1, Numbering::any,
                      addresses_per_unit(context.geometry, table)),
        table_(std::move(table)),
        most_areas_(std::min<std::uint64_t>(
            table_.entries(),
            static_cast<std::uint64_t>(context.settings.get(across_spare_share) *
                                       static_cast<double>(PageMappedFtl::slack())))),
        count_{context.statistics} {
    if (PageMappedFtl::can_recover()) marks_.emplace(context.spare_fields);
    context.statistics.constant("across.most_areas", "The areas that can exist.", most_areas_);
    context.statistics.derived("across.areas", "Those that did at the end.",
                               [this](Time) { return table_.size(); });
  }

  void read(Task& task, std::span<Piece> pieces) override {
    const auto holds = lock_runs(task, pieces, false);
    Scratch<Area> areas = areas_beside(task, pieces, Purpose::read);
    if (areas.empty()) return PageMappedFtl::read(task, pieces);

    AreaPatches patchwork(table_, unit_sectors_);
    bool from_area = false;
    bool from_own = false;
    for (Piece& piece : pieces) {
      const std::uint32_t unit = raw(piece.unit);
      const Area* before = find_area(areas.all(), unit - 1);
      const Area* after = find_area(areas.all(), unit);
      piece.unmapped = true;
      from_area |= patchwork.add_areas(piece, before, after);
      from_own |= patchwork.add_own_slot(piece, before, after);
    }
    if (from_area) ++(from_own ? count_.merged_reads : count_.direct_reads);
    consult(task, pieces, areas.all(), [&](MapKey key) { return patchwork.draws_on(key); });
    patchwork.apply(task, *map_, space_, Purpose::read);
  }

  void write(Task& task, std::span<Piece> pieces) override {
    const auto holds = lock_runs(task, pieces, true);
    Scratch<Area> areas = areas_beside(task, pieces, Purpose::modify);
    AcrossPlan plan(unit_sectors_, pieces, areas.all(),
                    most_areas_ - std::min(most_areas_, table_.size()));
    count_.refused += plan.refused;
    if (!areas.empty() || !plan.area_writes.empty())
      consult(task, pieces, areas.all(), [&](MapKey key) { return changes(plan, key); });
    if (!plan.area_writes.empty() || !plan.dropped.empty()) return carry_out(task, plan);
    complete_units(task, pieces);
    place(task, pieces, plan);
  }

  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    const std::uint32_t last = raw(first) + units - 1;
    const auto [from, to] = reach_of_change(raw(first), last);
    RangeLocks::Hold hold(locks_, task, from, to, true);
    hold.wait();
    if (table_.has(raw(first) - 1)) save_other_half(task, raw(first) - 1, first);
    if (table_.has(last)) save_other_half(task, last, LogicalUnit{last});
    for (std::uint32_t boundary = raw(first); boundary < last && table_.size() != 0; ++boundary) {
      if (!table_.has(boundary)) continue;
      table_.drop(task, *map_, boundary);
      ++count_.superseded;
    }
    PageMappedFtl::trim(task, first, units);
    const std::uint32_t first_boundary = std::max(raw(first), 1U) - 1;
    note_trim(context_.units + first_boundary, last - first_boundary + 1);
  }

  void release(Mapping mapping) override {
    if (!table_.is_extent(mapping.key)) PageMappedFtl::release(mapping);
  }
  [[nodiscard]] bool held(Mapping mapping) const override {
    return table_.is_extent(mapping.key) || PageMappedFtl::held(mapping);
  }
  void pin(Mapping mapping) override {
    if (!table_.is_extent(mapping.key)) PageMappedFtl::pin(mapping);
  }
  void unpin(Mapping mapping) override {
    if (!table_.is_extent(mapping.key)) PageMappedFtl::unpin(mapping);
  }
  [[nodiscard]] std::uint64_t slack() const override {
    return PageMappedFtl::slack() - most_areas_;
  }

  void recover(Task& task) override {
    const std::unique_ptr<RecoveryScan> scan = find_data(task, table_.bytes());
    const std::vector<FoundArea> found =
        find_areas(task, *scan, marks_.value(), unit_sectors_, most_areas_);
    adopt(task, *scan);
    for (const FoundArea& each : found) {
      const std::uint32_t boundary = each.area.boundary;
      const SlotId slot = scan->data.find(context_.units + boundary);
      if (each.stray) {
        strays_.emplace(boundary, Stray{each, slot});
        continue;
      }
      table_.reserve(boundary);
      table_.store_extent(task, *map_, each.area);
      map_->assign(task, {table_.slot_key(boundary), slot});
    }
    space_.restore_reserve(task);
    if (!strays_.empty()) space_.resume();
    while (!strays_.empty()) {
      const std::uint32_t boundary = strays_.begin()->first;
      take_in_strays(task, boundary);
      take_in_strays(task, boundary + 1);
      space_.invalidate(strays_.extract(boundary).mapped().slot);
    }
  }

  void relocate(Task& task, std::span<const Move> moves) override {
    if (!marks_) return PageMappedFtl::relocate(task, moves);
    std::vector<Move> keyed;
    for (Move move : moves) {
      const std::uint32_t boundary = move.spare.address - context_.units;
      if (move.spare.address < context_.units) {
        keyed.push_back(move);
      } else if (table_.has(boundary)) {
        move.spare.address = raw(table_.slot_key(boundary));
        keyed.push_back(move);
      } else if (const auto stray = strays_.find(boundary); stray != strays_.end()) {
        space_.invalidate(std::exchange(stray->second.slot, move.to));
      } else {
        space_.invalidate(move.to);
        ++outdated_copies_;
      }
    }
    PageMappedFtl::relocate(task, keyed);
  }

  void persist(Archive& archive) override {
    persist_map_and_space(archive);
    archive.section("across");
    archive(table_);
  }

 private:
  struct UnitRange {
    std::uint32_t first;
    std::uint32_t last;
  };

  struct Stray {
    FoundArea found;
    SlotId slot;
  };

  void find_unmapped(Task& task, std::uint32_t first, std::span<bool> unmapped) override {
    const std::uint32_t units = context_.units;
    const std::size_t own = std::min<std::size_t>(unmapped.size(), units - std::min(units, first));
    PageMappedFtl::find_unmapped(task, first, unmapped.first(own));
    task.look_up(divide_up(unmapped.size() - own, map_entries_per_access));
    for (std::size_t index = own; index < unmapped.size(); ++index) {
      const auto boundary = static_cast<std::uint32_t>(first + index - units);
      unmapped[index] = true;
      // An area has its entry before it has its slot.
      if (table_.has(boundary))
        map_->find_unmapped(task, table_.slot_key(boundary), unmapped.subspan(index, 1));
    }
  }

  /// Programs the plan's units and then its areas, with AreaMarks if it prepares for recovery.
  void place(Task& task, std::span<Piece> pieces, const AcrossPlan& plan) {
    if (!marks_) return place_units(task, pieces, Stream::host);
    const auto stays = [&](std::uint32_t boundary) {
      const auto is_new = [&](const AcrossPlan::AreaWrite& write) {
        return write.area.boundary == boundary && write.old.head == 0;
      };
      return table_.has(boundary) && std::ranges::none_of(plan.area_writes, is_new) &&
             std::ranges::find(plan.dropped, boundary) == plan.dropped.end();
    };
    Scratch<Slot> slots;
    auto write = plan.area_writes.begin();
    for (Piece& piece : pieces) {
      Spare& spare = slots.emplace_back(slot_for(piece)).spare;
      if (spare.address < context_.units) {
        marks_->set_cover(spare, {stays(spare.address - 1), stays(spare.address)});
      } else {
        spare.address = context_.units + write->area.boundary;
        marks_->set_extent(spare, (write++)->area);
      }
    }
    space_.append(task, Cause::host, slots.all(), [&](const Spare& spare, SlotId slot) {
      const bool own = spare.address < context_.units;
      map_->assign(
          task,
          {own ? MapKey{spare.address} : table_.slot_key(spare.address - context_.units), slot});
    });
  }

  /// Writes the unit anew with what the strays beside it hold of it, the newer on top.
  void take_in_strays(Task& task, std::uint32_t unit) {
    Scratch<Stray*> sides;
    for (const std::uint32_t boundary : {unit - 1, unit}) {
      const auto stray = strays_.find(boundary);
      if (stray == strays_.end()) continue;
      FoundArea& found = stray->second.found;
      if (std::exchange(boundary == unit ? found.head_lives : found.tail_lives, false))
        sides.push_back(&stray->second);
    }
    if (sides.empty()) return;
    std::ranges::sort(sides, {}, [](const Stray* stray) { return stray->found.order; });
    Piece whole{LogicalUnit{unit}, 0, unit_sectors_};
    PageMappedFtl::read(task, {&whole, 1});
    for (const Stray* stray : sides) {
      const auto [boundary, head, tail] = stray->found.area;
      SlotRead read{stray->slot, 0, unit_sectors_};
      space_.read(task, Cause::rmw, {&read, 1});
      const Data& data = read.contents.data;
      whole.data =
          boundary == unit
              ? whole.data.overlaid(unit_sectors_, unit_sectors_ - head, head, data.slice(0, head))
              : whole.data.overlaid(unit_sectors_, 0, tail, data.slice(head, tail));
    }
    place(task, {&whole, 1}, AcrossPlan(unit_sectors_, {}, {}, 0));
  }

  /// A change of an area at either end reaches the unit beyond. No area can appear there meanwhile,
  /// since that takes a write of one of these units.
  [[nodiscard]] UnitRange reach_of_change(std::uint32_t first, std::uint32_t last) const {
    return {table_.has(first - 1) ? first - 1 : first, table_.has(last) ? last + 1 : last};
  }

  /// The write buffer packs units from all over the drive into one call, so what lies between the
  /// runs of adjacent units stays free. All take their places at once, which rules out a deadlock.
  std::list<RangeLocks::Hold> lock_runs(Task& task, std::span<const Piece> pieces, bool to_change) {
    Scratch<UnitRange> runs;
    for (const Piece& piece : pieces) {
      const std::uint32_t unit = raw(piece.unit);
      const UnitRange reach = to_change ? reach_of_change(unit, unit) : UnitRange{unit, unit};
      if (runs.empty() || reach.first > runs.back().last + 1) runs.push_back(reach);
      runs.back().last = reach.last;
    }
    std::list<RangeLocks::Hold> holds;
    for (const UnitRange& run : runs)
      holds.emplace_back(locks_, task, run.first, run.last, to_change);
    for (RangeLocks::Hold& hold : holds) hold.wait();
    return holds;
  }

  Scratch<Area> areas_beside(Task& task, std::span<const Piece> pieces, Purpose purpose) {
    Scratch<Area> areas;
    if (!table_.in_map_entries()) task.look_up(pieces.size());
    for (const Piece& piece : pieces) {
      for (const std::uint32_t boundary : {raw(piece.unit) - 1, raw(piece.unit)}) {
        if (table_.has(boundary) && (areas.empty() || areas.back().boundary != boundary))
          areas.push_back({boundary});
      }
    }
    if (!areas.empty()) table_.load(task, *map_, areas.all(), purpose);
    return areas;
  }

  /// A request needs the entries of its units, of the areas beside them, and of the unit that
  /// numbers each area. This accesses those that are not `used` for their slots anyway.
  template <class Predicate>
  void consult(Task& task, std::span<const Piece> pieces, std::span<const Area> areas,
               Predicate used) {
    if (!table_.in_map_entries()) return;
    Scratch<Mapping> entries;
    const auto add = [&](MapKey key) {
      if (!used(key)) entries.push_back({key});
    };
    for (const Piece& piece : pieces) add(MapKey{raw(piece.unit)});
    for (const Area& area : areas) {
      add(MapKey{area.boundary});
      add(table_.slot_key(area.boundary));
    }
    look_up_unordered(task, *map_, entries.all(), Purpose::read);
  }

  /// Whether the plan replaces or clears the slot of an entry that exists.
  [[nodiscard]] bool changes(const AcrossPlan& plan, MapKey key) const {
    const auto of_area = [&](std::uint32_t boundary) {
      return table_.has(boundary) && table_.slot_key(boundary) == key;
    };
    return std::ranges::binary_search(plan.unit_writes, raw(key), {},
                                      &AcrossPlan::UnitWrite::unit) ||
           std::ranges::any_of(plan.dropped, of_area) ||
           std::ranges::any_of(plan.area_writes, of_area,
                               [](const auto& write) { return write.area.boundary; });
  }

  void carry_out(Task& task, const AcrossPlan& plan) {
    for (const AcrossPlan::AreaWrite& write : plan.area_writes) {
      if (write.old.head == 0) {
        table_.reserve(write.area.boundary);
        ++count_.direct_writes;
      } else {
        ++(write.across ? count_.profitable_merges : count_.unprofitable_merges);
      }
    }
    Scratch<Piece> slots;
    AreaPatches patchwork(table_, unit_sectors_);
    Scratch<Mapping> unread = patchwork.add_old_data(plan, slots);
    look_up_unordered(task, *map_, unread.all(), Purpose::overwrite);
    patchwork.apply(task, *map_, space_, Purpose::modify);
    auto slot = slots.begin();
    // `origin` is where the piece's unit begins in the slot, modulo 2^32.
    const auto lay = [&](const Piece* piece, std::uint32_t origin) {
      if (piece == nullptr) return;
      slot->data =
          slot->data.overlaid(unit_sectors_, origin + piece->first, piece->sectors, piece->data);
    };
    for (const AcrossPlan::UnitWrite& write : plan.unit_writes) {
      lay(write.piece, 0);
      ++slot;
    }
    for (const AcrossPlan::AreaWrite& write : plan.area_writes) {
      lay(write.left, write.area.head - unit_sectors_);
      lay(write.right, write.area.head);
      table_.store_extent(task, *map_, write.area);
      ++slot;
    }
    if (!plan.area_writes.empty()) map_->commit(task);
    place(task, slots.all(), plan);
    for (const std::uint32_t boundary : plan.dropped) table_.drop(task, *map_, boundary);
    count_.rollbacks += plan.rollbacks;
    count_.superseded += plan.dropped.size() - plan.rollbacks;
  }

  /// Rolls back an area of which a trim covers one unit, as a write of that whole unit would.
  void save_other_half(Task& task, std::uint32_t boundary, LogicalUnit trimmed) {
    Area area{boundary};
    table_.load(task, *map_, {&area, 1}, Purpose::modify);
    const Piece whole{trimmed, 0, unit_sectors_};
    AcrossPlan plan(unit_sectors_, {&whole, 1}, {&area, 1}, 0);
    plan.unit_writes.erase(plan.unit_writes.begin() + (raw(trimmed) - boundary));
    carry_out(task, plan);
  }

  AreaTable table_;
  std::uint64_t most_areas_;
  std::optional<AreaMarks> marks_;
  std::map<std::uint32_t, Stray> strays_;  ///< By boundary; only during recovery.
  AcrossCounters count_;
  RangeLocks locks_;
};

const Registration<LayoutFactory> across_layout{
    {"across", "A small write that straddles two units takes one slot.",
     [](FirmwareContext& context, const MakeMapStore& make_store) {
       const auto spare = static_cast<double>(context.geometry.slots() - context.units);
       const std::uint32_t entries =
           std::min(context.units - 1,
                    static_cast<std::uint32_t>(context.settings.get(across_spare_share) * spare));
       auto store = make_store.with_extra_entries(entries * AreaTable::entry_words);
       AreaTable table(context, entries, *store);
       return std::make_unique<AcrossLayout>(context, std::move(table), std::move(store));
     }}};

}  // namespace
}  // namespace ssdtlm
