#pragma once

#include <cstdint>

#include "firmware/core/metered_table.hpp"
#include "firmware/page_mapped/map_store.hpp"

namespace ssdtlm {

class ComputedLayout;

/// The whole map in RAM, four bytes to an entry.
class RamMap : public MapStore {
 public:
  explicit RamMap(FirmwareContext& context, std::uint32_t extra = 0);

  [[nodiscard]] bool all_in_ram() const override { return true; }
  void attach(MappedSlots& slots, FlashSpace& /*data*/) override { slots_ = &slots; }
  void look_up(Task& task, std::span<Mapping> mappings, Purpose purpose) override;
  void assign(Task& task, Mapping mapping) override;
  void clear(Task& task, MapKey first, std::uint32_t count) override;
  std::uint64_t follow(Task& task, std::span<const Remap> copies) override;
  [[nodiscard]] bool can_compute(const StateOrder& /*order*/) const override { return true; }
  void compute() override;
  [[nodiscard]] bool can_recover() const override { return true; }
  void find_unmapped(Task& task, MapKey first, std::span<bool> unmapped) override;
  void find_data(Task& task, RecoveryScan& scan) override;
  void recover(Task& task, RecoveryScan& scan) override;

  void persist(Archive& archive) override;

 protected:
  virtual SlotId get(Task& task, MapKey key);
  /// Returns the slot that the entry had.
  virtual SlotId exchange(Task& task, MapKey key, SlotId slot);
  /// Follows a copy, unless the entry has left `from`. Returns whether it did.
  virtual bool move(Task& task, MapKey key, SlotId from, SlotId to);

 private:
  [[nodiscard]] SlotId decode(MapKey key, std::uint32_t entry) const;

  FirmwareContext& context_;
  /// The slot's complement. Zero is for an entry that is as at the start.
  MeteredTable<std::uint32_t> table_;
  const ComputedLayout* computed_ = nullptr;
  MappedSlots* slots_ = nullptr;
  Cost lookup_;
  Cost update_;
  std::uint64_t& lookups_;
};

}  // namespace ssdtlm
