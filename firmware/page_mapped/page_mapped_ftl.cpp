#include "firmware/page_mapped/page_mapped_ftl.hpp"

#include <utility>
#include <vector>

namespace ssdtlm {

PageMappedFtl::PageMappedFtl(FirmwareContext& context, std::unique_ptr<MapStore> map,
                             std::uint32_t host_streams, Numbering numbering)
    : context_(context),
      unit_sectors_(context.geometry.sectors_per_slot()),
      map_(std::move(map)),
      space_(context, *this, host_streams, map_->blocks_needed()),
      outdated_copies_(context.statistics.counter(
          "gc.outdated_copies", "Copies of units that the host had overwritten or trimmed.")) {
  space_.allow(numbering);
  map_->attach(*this, space_);
}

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

void PageMappedFtl::relocate(Task& task, std::span<const Move> moves) {
  std::vector<Remap> copies;
  copies.reserve(moves.size());
  for (const Move& move : moves) copies.push_back({MapKey{move.spare.address}, move.from, move.to});
  const std::uint64_t outdated = map_->follow(task, copies);
  outdated_copies_ += outdated;
}

}  // namespace ssdtlm
