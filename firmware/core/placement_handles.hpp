#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "firmware/core/context.hpp"

namespace ssdtlm {

/// The reclaim unit handles of NVMe's Flexible Data Placement (FDP). A reclaim unit is a
/// superblock, and a reclaim group a set of dies. A handle has an open unit in each group.
class PlacementHandles {
 public:
  /// The open units, which the scheme's space keeps. Their identifiers name a group.
  struct OpenUnits {
    /// Zero if the handle's next write begins a unit.
    std::function<std::uint32_t(PlacementId)> pages_written;
    std::function<void(Task&, PlacementId)> close;
  };

  /// Null if the settings ask for none. A scheme that heeds them calls it before it takes any RAM.
  static std::unique_ptr<PlacementHandles> make(FirmwareContext& context);
  /// Once the scheme is built: refuses the settings if they ask for handles that it has not made.
  static void require_heeded(const FirmwareContext& context);

  explicit PlacementHandles(FirmwareContext& context);
  void attach(OpenUnits units) { units_ = std::move(units); }
  /// `buffered` tells the mapping units that wait in the write buffer for a reclaim unit.
  void watch_buffer(std::function<std::uint32_t(PlacementId)> buffered) {
    buffered_ = std::move(buffered);
  }

  [[nodiscard]] bool is_persistent(std::uint32_t handle) const {
    return handle >= layout_.handles - layout_.persistent_handles;
  }
  /// The group that a write must go to; nothing if the drive may choose.
  [[nodiscard]] std::optional<std::uint32_t> group_of(PlacementId id) const {
    if (id.group == PlacementId::any_group || layout_.groups == 1) return std::nullopt;
    return id.group;
  }
  /// Writes can share a page only if they have the same lane. `part` is that of ReservedDies.
  [[nodiscard]] std::uint32_t lane_of(PlacementId id, std::uint32_t part) const {
    const std::optional<std::uint32_t> group = group_of(id);
    return (group ? context_.reserved_dies.parts + *group : part) * layout_.handles + id.handle;
  }
  [[nodiscard]] std::uint32_t lanes() const {
    return (context_.reserved_dies.parts + (layout_.groups == 1 ? 0 : layout_.groups)) *
           layout_.handles;
  }

  /// A slot has its handle in its spare area, by which recovery knows whose a unit is.
  void mark(Spare& spare, std::uint32_t handle) const { field_.set(spare, handle); }
  [[nodiscard]] std::uint32_t handle_of(const Spare& spare) const { return field_.get(spare); }

  /// Reclaim Unit Handle Update: the handle's next write to that group, or to each, begins a unit.
  void update(Task& task, PlacementId id);

  void count_host_write(PlacementId id, std::uint64_t bytes) { of_[id.handle].host += bytes; }
  void count_program(const Spare& spare) { of_[handle_of(spare)].media += slot_bytes_; }
  void count_copy(const Spare& spare) {
    count_program(spare);
    of_[handle_of(spare)].moved += slot_bytes_;
  }
  /// Of a unit that held no other handle's data.
  void count_erase(std::uint32_t handle) { of_[handle].erased += layout_.unit_bytes; }
  /// The handle has been given that page.
  void show(std::uint32_t handle, PageAddress page) const {
    of_[handle].group.set(raw(page.plane));
    of_[handle].unit.set(page.block);
    of_[handle].pages.set(page.page + 1);
  }

 private:
  struct Handle {
    std::uint64_t& host;
    std::uint64_t& media;
    std::uint64_t& moved;
    std::uint64_t& erased;
    std::uint64_t& updates;
    Signal group;
    Signal unit;
    Signal pages;
  };

  void add_handle(std::uint16_t handle);
  void report_totals();
  void add_buffers();
  [[nodiscard]] std::uint64_t available_bytes(PlacementId id) const;

  FirmwareContext& context_;
  const FdpLayout& layout_;
  std::uint32_t slot_bytes_;
  SpareField field_;
  std::vector<Handle> of_;
  OpenUnits units_;
  std::function<std::uint32_t(PlacementId)> buffered_;
};

}  // namespace ssdtlm
