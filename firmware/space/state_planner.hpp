#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/computed/computed_state.hpp"
#include "firmware/space/garbage_collector.hpp"
#include "firmware/space/plane_chooser.hpp"

namespace ssdtlm {

/// Works out which blocks of a new space hold how much in a computed state, and enters them in its
/// pools and in the dies.
class StatePlanner {
 public:
  struct Space {
    FirmwareContext& context;
    const Region& region;
    const std::vector<PlanePool>& pools;
    const PlaneChooser& chooser;
    const GarbageCollector& collector;
  };

  /// The space is to hold so many units, or translation pages.
  StatePlanner(const Space& space, bool steady, std::uint32_t items);

  /// Whether that state is known, and fits.
  [[nodiscard]] bool holds() const;
  /// In the steady state, the valid slots of a plane's victim if the plane has `more` blocks than
  /// now. Nothing if its items would not fit.
  [[nodiscard]] std::optional<double> victim_slots(PlaneId plane, std::int32_t more) const;

  /// Gives the blocks the erases of a drive that has been overwritten ten times.
  void wear(FreeBlocks& free, PlaneId plane);
  void enter(std::vector<PlanePool>& pools, const SlotNumbers& numbers, ComputedLayout& layout);

  [[nodiscard]] std::uint64_t turns() const;
  /// No sequence number in the layout is higher.
  [[nodiscard]] std::uint64_t clock() const;
  /// After `enter`: the pages that a victim frees there.
  [[nodiscard]] double gain(PlaneId plane) const { return gains_[raw(plane)]; }

 private:
  struct PlannedBlock {
    Stream stream = Stream::host;
    std::uint32_t pages = 0;
    std::uint32_t valid = 0;  ///< Items.
    std::uint64_t filled_at = 0;
  };
  using Plan = std::vector<PlannedBlock>;  ///< Of a plane, the oldest first.
  struct Balance {
    GarbageCollector::Level level;
    double victim_share;
  };

  [[nodiscard]] Dealing deal();
  [[nodiscard]] std::optional<Balance> balance(PlaneId plane, std::int32_t more) const;
  [[nodiscard]] Plan plan_in_order(PlaneId plane) const;
  [[nodiscard]] Plan plan_steady(PlaneId plane, std::uint32_t host_pages);
  /// The pages of the open blocks, and of the full ones, the youngest first.
  [[nodiscard]] Plan draw_blocks(PlaneId plane, const GarbageCollector::Level& level,
                                 std::uint32_t host_pages);
  [[nodiscard]] std::uint32_t draw_open_pages();

  Space space_;
  const Geometry& geometry_ = space_.context.geometry;
  bool steady_;
  std::uint32_t items_;
  std::uint32_t item_slots_ = space_.region.of_map ? geometry_.slots_per_page : 1;
  std::uint32_t page_items_ = geometry_.slots_per_page / item_slots_;
  std::uint32_t block_pages_ = space_.region.block_pages;
  std::uint32_t row_pages_;  ///< Only whole rows are programmed.
  std::uint32_t run_ = page_items_ * space_.region.program_unit;  ///< What a plane takes in a turn.
  /// A victim's last program is half padding, on average, and there is a victim for each block.
  double unpadded_ = 1 - (run_ - 1) / (2.0 * block_pages_ * page_items_);
  Random random_;
  Dealing dealing_ = deal();
  std::vector<double> gains_;
};

}  // namespace ssdtlm
