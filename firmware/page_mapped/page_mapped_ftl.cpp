#include "firmware/page_mapped/page_mapped_ftl.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "firmware/page_mapped/trim_records.hpp"
#include "firmware/recovery/recovery_scan.hpp"
#include "firmware/recovery/recovery_setting.hpp"

namespace ssdtlm {
namespace {

std::optional<RecordPlan> plan_records(const FirmwareContext& context,
                                       std::uint32_t addresses_per_unit) {
  if (addresses_per_unit == 0 || !prepares_for_recovery(context.settings)) return std::nullopt;
  if (!saves_records(context.settings))
    return RecordPlan{context.units * addresses_per_unit, 0, false};
  // Sized for the raw capacity, so that the least spare factor does not depend on itself.
  const Geometry& geometry = context.geometry;
  return RecordPlan{context.units * addresses_per_unit,
                    TrimRecords::records_needed(geometry, geometry.slots() * addresses_per_unit)};
}

}  // namespace

PageMappedFtl::PageMappedFtl(FirmwareContext& context, std::unique_ptr<MapStore> map,
                             std::uint32_t host_streams, Numbering numbering,
                             std::uint32_t addresses_per_unit)
    : context_(context),
      unit_sectors_(context.geometry.sectors_per_slot()),
      map_(std::move(map)),
      space_(context, *this, host_streams, map_->blocks_needed(),
             plan_records(context, addresses_per_unit)),
      outdated_copies_(context.statistics.counter(
          "gc.outdated_copies", "Copies of units that the host had overwritten or trimmed.")),
      addresses_(context.units * addresses_per_unit) {
  context.cache_hints.invalidation = [this](SlotId slot) { space_.prefetch(slot); };
  if (addresses_ != 0 && saves_records(context.settings)) {
    trims_ = std::make_unique<TrimRecords>(
        context, space_, addresses_,
        [this](Task& task, std::uint32_t first, std::span<bool> unmapped) {
          find_unmapped(task, first, unmapped);
        });
  }
  space_.allow(numbering);
  map_->attach(*this, space_);
}

PageMappedFtl::~PageMappedFtl() = default;

void PageMappedFtl::read(Task& task, std::span<Piece> pieces) {
  Scratch<Mapping> mappings;
  for (const Piece& piece : pieces) mappings.push_back({MapKey{raw(piece.unit)}});
  translate(task, mappings.all(), Purpose::read);
  Scratch<SlotRead> reads;
  auto mapping = mappings.begin();
  for (Piece& piece : pieces) {
    const SlotId slot = (mapping++)->slot;
    piece.unmapped = slot == no_slot;
    if (!piece.unmapped) reads.push_back({slot, piece.first, piece.sectors});
  }
  space_.read(task, Cause::host, reads.all());
  auto read = reads.begin();
  for (Piece& piece : pieces) {
    if (!piece.unmapped) piece.data = (read++)->contents.data.slice(piece.first, piece.sectors);
  }
}

void PageMappedFtl::complete_units(Task& task, std::span<Piece> pieces) {
  Scratch<Mapping> whole;
  Scratch<Mapping> partial;
  for (const Piece& piece : pieces)
    (piece.sectors == unit_sectors_ ? whole : partial).push_back({MapKey{raw(piece.unit)}});
  translate(task, whole.all(), Purpose::overwrite);
  if (partial.empty()) return;
  translate(task, partial.all(), Purpose::modify);
  Scratch<SlotRead> reads;
  for (const Mapping& mapping : partial) {
    if (mapping.slot != no_slot) reads.push_back({mapping.slot, 0, unit_sectors_});
  }
  space_.read(task, Cause::rmw, reads.all());
  auto mapping = partial.begin();
  auto read = reads.begin();
  for (Piece& piece : pieces) {
    if (piece.sectors == unit_sectors_) continue;
    const Data old = (mapping++)->slot == no_slot ? Data() : std::move((read++)->contents.data);
    piece.data = old.overlaid(unit_sectors_, piece.first, piece.sectors, piece.data);
  }
}

void PageMappedFtl::place_units(Task& task, std::span<Piece> pieces, Stream stream) {
  Scratch<Slot> slots;
  for (Piece& piece : pieces) slots.emplace_back() = slot_for(piece);
  const auto placed = [&](const Spare& spare, SlotId slot) {
    map_->assign(task, {MapKey{spare.address}, slot});
  };
  space_.append(task, Cause::host, slots.all(), placed, stream);
}

void PageMappedFtl::write(Task& task, std::span<Piece> pieces) {
  complete_units(task, pieces);
  place_units(task, pieces, Stream::host);
}

void PageMappedFtl::trim(Task& task, LogicalUnit first, std::uint32_t units) {
  map_->clear(task, MapKey{raw(first)}, units);
  note_trim(raw(first), units);
}

void PageMappedFtl::note_trim(std::uint32_t first, std::uint32_t count) {
  if (trims_) trims_->trimmed(first, count);
}

void PageMappedFtl::flush(Task& task) {
  if (!trims_ || context_.draining_data) return;
  trims_->flush(task);
  space_.save_block_table(task);
}

bool PageMappedFtl::can_recover() const {
  return addresses_ != 0 && prepares_for_recovery(context_.settings) && map_->can_recover();
}

void PageMappedFtl::recover(Task& task) {
  adopt(task, *find_data(task, 0));
  space_.restore_reserve(task);
}

std::unique_ptr<RecoveryScan> PageMappedFtl::find_data(Task& task, std::uint64_t idle_bytes) {
  // Any firmware has the RAM to read a page into.
  idle_bytes = std::max<std::uint64_t>(idle_bytes + map_->cache_bytes() + context_.buffer_bytes,
                                       context_.geometry.page_size);
  auto scan = std::make_unique<RecoveryScan>(
      context_, task,
      RecoveryScan::Plan{.addresses = addresses_,
                         .records = space_.records().size(),
                         .in_l2p = map_->all_in_ram() ? context_.units : 0,
                         .idle_bytes = idle_bytes,
                         .erase_count = space_.erase_count_field()});
  const auto apply_records = [&] {
    space_.recover_block_table(task, *scan);
    if (trims_) trims_->recover(task, *scan);
    scan->choose_copies(scan->data);
  };
  map_->find_data(task, *scan);
  apply_records();
  // Only a whole scan shows all the copies of an interrupted collection.
  if (scan->shortened && !scan->leaves_room(space_.quotas(*scan))) {
    scan->distrust_directory();
    scan->scan_data(task);
    apply_records();
  }
  if (scan->shortened) ++scan->figures.short_scans;
  return scan;
}

void PageMappedFtl::adopt(Task& task, RecoveryScan& scan) {
  space_.adopt(task, scan);
  map_->recover(task, scan);
}

void PageMappedFtl::relocate(Task& task, std::span<const Move> moves) {
  std::vector<Remap> copies;
  copies.reserve(moves.size());
  for (const Move& move : moves) copies.push_back({MapKey{move.spare.address}, move.from, move.to});
  const std::uint64_t outdated = map_->follow(task, copies);
  outdated_copies_ += outdated;
}

}  // namespace ssdtlm
