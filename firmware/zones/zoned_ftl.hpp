#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "firmware/core/ftl.hpp"
#include "firmware/core/zoning.hpp"
#include "firmware/zones/computed_zones.hpp"
#include "firmware/zones/zone_leveller.hpp"
#include "firmware/zones/zone_states.hpp"
#include "firmware/zones/zone_writer.hpp"

namespace ssdtlm {

/// The zoned namespaces of a drive. It passes the units before them on to the conventional ones'
/// FTL, which has other superblocks.
class ZonedFtl final : public Ftl, public Zoning {
 public:
  /// It has the superblocks from `first_block` up to `end_block` in each set.
  ZonedFtl(FirmwareContext& context, std::uint32_t first_block, std::uint32_t end_block);

  /// Completes it. That FTL, which is null if all namespaces are zoned, is built later since it may
  /// take the RAM that is left.
  void join(std::unique_ptr<Ftl> conventional);

  [[nodiscard]] const ZoneLayout& layout() const { return plan_.layout; }
  [[nodiscard]] const std::vector<ZoneDescriptor>& zones() const { return states_.all(); }

  void admit(Task& task, HostCommand& command, Extent& extent) override;
  void manage(Task& task, ZoneAction action, const Extent& extent) override;
  void save_states(Task& task, bool on_trust) override;

  void read(Task& task, std::span<Piece> pieces) override;
  void write(Task& task, std::span<Piece> pieces) override;
  void write_through(Task& task, std::span<Piece> pieces) override;
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    conventional_->trim(task, first, units);
  }
  void flush(Task& task) override;

  [[nodiscard]] bool can_compute(const StateOrder& order) const override {
    return order.units == 0 || (conventional_ && conventional_->can_compute(order));
  }
  void compute() override { conventional_->compute(); }
  /// Fills the order's zones. `computed` is what the conventional part starts from, if anything.
  void compute_zones(const StateOrder& order, std::shared_ptr<const PreloadedContents> computed);

  void go_cold(Task& task) override;
  [[nodiscard]] bool can_recover() const override {
    return !conventional_ || conventional_->can_recover();
  }
  void recover(Task& task) override;

  void persist(Archive& archive) override {
    if (conventional_) archive(*conventional_);
  }
  void persist_zones(Archive& archive, std::shared_ptr<const PreloadedContents> computed);

 private:
  [[nodiscard]] std::uint64_t sector_of(const Piece& piece) const {
    return std::uint64_t{raw(piece.unit)} * plan_.slot_sectors + piece.first;
  }
  CommandStatus admit_write(Task& task, HostCommand& command, Extent& extent);
  CommandStatus admit_action(Task& task, HostCommand& command, Extent& extent);
  void reset(Task& task, std::uint32_t number);
  /// The pieces are of one zone.
  void read_zone(Task& task, std::uint32_t number, std::span<Piece> pieces);

  FirmwareContext& context_;
  ZonePlan plan_;
  ZoneStates states_;
  std::vector<Zone> zones_;
  ZoneBlocks blocks_;
  ZoneJournal journal_;
  ZoneLeveller leveller_;
  ZoneWriter writer_;
  std::vector<PageAddress> of_reset_zones_;  ///< They are free once the resets are durable.
  std::shared_ptr<ComputedZones> computed_;
  std::unique_ptr<Ftl> conventional_;

  Cost write_;
  Cost append_;
  Cost management_;
  Cost report_;
  Cost reset_;
  Cost reset_unit_;
  Cost lookup_;
  Cost flash_op_;
  std::uint64_t& resets_;
  std::uint64_t& finishes_;
};

}  // namespace ssdtlm
