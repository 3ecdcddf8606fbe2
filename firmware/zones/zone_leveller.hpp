#pragma once

#include <cstdint>
#include <vector>

#include "firmware/zones/zone.hpp"
#include "firmware/zones/zone_blocks.hpp"

namespace ssdtlm {

/// Static wear levelling: it moves a superblock of a full zone to a worn one, since a zone that is
/// never reset would keep its superblocks from wearing.
class ZoneLeveller {
 public:
  ZoneLeveller(FirmwareContext& context, const ZonePlan& plan, std::vector<Zone>& zones,
               ZoneBlocks& blocks);

  /// A zone has taken that superblock. Starts a move if one of its set lags it too far.
  void check(PageAddress taken);
  /// The zone is being reset.
  void forget(std::uint32_t zone) { wanted_ &= zone != moving_; }

 private:
  void level(Task& task, PageAddress taken);

  Hal& hal_;
  const ZonePlan& plan_;
  std::vector<Zone>& zones_;
  ZoneBlocks& blocks_;
  std::uint64_t gap_;
  bool at_work_ = false;
  std::uint32_t moving_ = 0;
  bool wanted_ = false;  ///< The zone still needs the copy.
  Cost search_;
  std::uint64_t& levelled_;
};

}  // namespace ssdtlm
