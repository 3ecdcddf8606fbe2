#pragma once

#include <memory>
#include <utility>

#include "firmware/core/ftl.hpp"
#include "firmware/page_mapped/map_store.hpp"
#include "firmware/space/flash_space.hpp"

namespace ssdtlm {

class TrimRecords;

/// The base of the page-mapped layouts. Any unit can lie in any slot. A write goes to a
/// fresh page, and part of a unit is merged with the rest of its old slot first.
class PageMappedFtl : public Ftl, public SlotOwner, public MappedSlots {
 public:
  /// A layout's own tables must be made first, if a map cache is to take the RAM that is left.
  ///
  /// A layout that can recover from a power cut gives `addresses_per_unit`: its spare areas have
  /// addresses below so many times the units.
  PageMappedFtl(FirmwareContext& context, std::unique_ptr<MapStore> map,
                std::uint32_t host_streams = 1, Numbering numbering = Numbering::physical,
                std::uint32_t addresses_per_unit = 0);
  ~PageMappedFtl() override;

  void read(Task& task, std::span<Piece> pieces) override;
  void write(Task& task, std::span<Piece> pieces) override;
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override;
  void flush(Task& task) override;
  [[nodiscard]] bool can_recover() const override;
  void recover(Task& task) override;
  void go_cold(Task& task) override { map_->go_cold(task); }

  void relocate(Task& task, std::span<const Move> moves) override;
  [[nodiscard]] bool relocates_in_bulk() const override { return !map_->all_in_ram(); }
  void commit(Task& task) override { map_->commit(task); }

  void release(Mapping mapping) override { space_.invalidate(mapping.slot); }
  [[nodiscard]] bool held(Mapping mapping) const override { return space_.valid(mapping.slot); }
  void pin(Mapping mapping) override { space_.pin(mapping.slot); }
  void unpin(Mapping mapping) override { space_.unpin(mapping.slot); }
  [[nodiscard]] std::uint64_t slack() const override {
    return space_.most_valid_slots() - context_.units;
  }

  /// A layout that has snapshots overrides it, and calls `persist_map_and_space`.
  void persist(Archive& /*archive*/) override { Archive::unsupported(typeid(*this), "layout"); }

 protected:
  [[nodiscard]] FirmwareContext& context() const { return context_; }
  void persist_map_and_space(Archive& archive) { archive(space_, *map_); }

  /// MapStore::look_up, for the units that the keys number.
  virtual void translate(Task& task, std::span<Mapping> units, Purpose purpose) {
    map_->look_up(task, units, purpose);
  }
  /// Takes the data of a whole unit.
  Slot slot_for(Piece& piece) {
    return {std::move(piece.data),
            {.address = raw(piece.unit),
             .kind = SlotKind::data,
             .sequence = context_.count_host_write()}};
  }
  /// Translates for a write, and widens each partial piece to its whole unit by reading the rest.
  void complete_units(Task& task, std::span<Piece> pieces);
  /// Programs whole units, and enters them in the map.
  void place_units(Task& task, std::span<Piece> pieces, Stream stream);

  /// The next flush is to make it durable that these addresses of the spare areas have no slot.
  void note_trim(std::uint32_t first, std::uint32_t count);
  /// Tells that flush, for each address from `first` on, whether it has none.
  virtual void find_unmapped(Task& task, std::uint32_t first, std::span<bool> unmapped) {
    map_->find_unmapped(task, MapKey{first}, unmapped);
  }
  /// The first step of recovery: finds the newest version of each address that is not trimmed. The
  /// layout lends it `idle_bytes` of its own tables.
  std::unique_ptr<RecoveryScan> find_data(Task& task, std::uint64_t idle_bytes);
  /// The second: the space takes those versions over, and the map enters the units.
  void adopt(Task& task, RecoveryScan& scan);

  FirmwareContext& context_;
  std::uint32_t unit_sectors_;
  std::unique_ptr<MapStore> map_;
  FlashSpace space_;
  std::uint64_t& outdated_copies_;

 private:
  std::uint32_t addresses_;
  std::unique_ptr<TrimRecords> trims_;  ///< Only if it saves records.
};

}  // namespace ssdtlm
