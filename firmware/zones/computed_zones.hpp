#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "firmware/core/state_order.hpp"
#include "firmware/zones/zone_plan.hpp"

namespace ssdtlm {

/// What the superblocks of zones hold that a drive starts with full, as a function.
class ComputedZones final : public PreloadedContents {
 public:
  /// `conventional` answers for the superblocks before the zones', if any is preloaded.
  ComputedZones(const ZonePlan& plan, std::uint32_t sets, const StateOrder& order,
                std::shared_ptr<const PreloadedContents> conventional);

  /// The superblock is that one of the zone's. Returns what to preload it with.
  Preload add(PageAddress block, std::uint32_t zone, std::uint32_t index);

  [[nodiscard]] Slot slot(const Preload& block, std::uint32_t page,
                          std::uint32_t slot) const override;

  void persist(Archive& archive);

 private:
  // The dies keep this through a power cut, which the plan does not survive.
  ZoneLayout layout_;
  std::uint32_t slot_sectors_;
  std::uint32_t page_slots_;
  std::uint32_t block_pages_;
  std::uint32_t row_pages_;
  std::uint32_t zone_pages_;
  std::uint32_t sets_;
  std::uint32_t first_tag_;
  std::uint64_t stamp_;
  std::uint64_t stamp_period_;
  std::vector<std::uint64_t> first_sectors_;  ///< By tag, from the first.
  std::shared_ptr<const PreloadedContents> conventional_;
};

}  // namespace ssdtlm
