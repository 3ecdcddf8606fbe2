// A page-mapped FTL from scratch: its map is one table in RAM. FlashSpace allocates, collects
// garbage and hides bad blocks.

#include <ssdtlm/ftl.hpp>
#include <utility>
#include <vector>

namespace {

using namespace ssdtlm;

class FlatFtl final : public Ftl, public SlotOwner {
 public:
  explicit FlatFtl(FirmwareContext& context)
      : context_(context),
        map_(context, context.units),
        space_(context, *this),
        lookup_(map_lookup_cost(context)),
        update_(context.cost(map_update_cycles)) {}

  void read(Task& task, std::span<Piece> pieces) override {
    for (Piece& piece : pieces) {
      const SlotId slot = find(task, raw(piece.unit));
      piece.unmapped = slot == no_slot;
      piece.data = fetch(task, Cause::host, slot, piece.first, piece.sectors)
                       .slice(piece.first, piece.sectors);
    }
  }

  void write(Task& task, std::span<Piece> pieces) override {
    const std::uint32_t whole = context_.geometry.sectors_per_slot();
    std::vector<Slot> slots;
    for (Piece& piece : pieces) {
      const std::uint32_t unit = raw(piece.unit);
      if (piece.sectors < whole) {
        piece.data = fetch(task, Cause::rmw, find(task, unit), 0, whole)
                         .overlaid(whole, piece.first, piece.sectors, piece.data);
      }
      slots.push_back(
          {.data = std::move(piece.data),
           .spare = {
               .address = unit, .kind = SlotKind::data, .sequence = context_.count_host_write()}});
    }
    space_.append(task, Cause::host, slots,
                  [&](const Spare& spare, SlotId slot) { assign(task, spare.address, slot); });
  }

  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    for (std::uint32_t unit = 0; unit < units; ++unit) assign(task, raw(first) + unit, no_slot);
  }

  void relocate(Task& task, std::span<const Move> moves) override {
    for (const Move& move : moves) {
      if (find(task, move.spare.address) == move.from) {
        assign(task, move.spare.address, move.to);
      } else {
        space_.invalidate(move.to);  // The host has overwritten the unit during the copy.
      }
    }
  }

  void persist(Archive& archive) override {
    archive.section("flat");
    archive(map_, space_);
  }

 private:
  // Entries are inverted, so that the zeros of a new table read as no_slot.
  SlotId find(Task& task, std::uint32_t unit) {
    task.spend(lookup_);
    return SlotId{~map_.get(task, unit)};
  }

  void assign(Task& task, std::uint32_t unit, SlotId slot) {
    task.spend(update_);
    const SlotId old{~std::exchange(map_.at(task, unit), ~raw(slot))};
    if (old != no_slot) space_.invalidate(old);
  }

  Data fetch(Task& task, Cause cause, SlotId slot, std::uint32_t first, std::uint32_t sectors) {
    SlotRead read{.slot = slot, .first = first, .sectors = sectors};
    if (slot != no_slot) space_.read(task, cause, {&read, 1});
    return read.contents.data;
  }

  FirmwareContext& context_;
  MeteredTable<std::uint32_t> map_;
  FlashSpace space_;
  Cost lookup_;
  Cost update_;
};

const Registration<FtlFactory> flat{
    {"flat", "One table in RAM, read a unit at a time.", FtlFactory::construct<FlatFtl>}};

}  // namespace
