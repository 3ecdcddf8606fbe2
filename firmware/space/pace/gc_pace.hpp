#pragma once

#include <cstdint>
#include <limits>

#include "firmware/core/context.hpp"
#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// The free space of a plane or, with superblocks, of a set of dies.
struct FreeSpace {
  std::int32_t blocks = 0;  ///< Erased, or being erased.
  std::int64_t pages = 0;   ///< Those of these blocks, and what is left of the open ones.
  std::uint32_t block_pages = 0;
  std::uint32_t host_streams = 1;  ///< The open blocks that the host's writes can have.
  std::int32_t threshold = 0;      ///< `gc.threshold` in blocks, and at least two.
  double usual_gain = 0;           ///< The pages that a victim has freed of late.
  bool collecting = false;         ///< A victim has just been finished.
};

/// The collection of one victim.
struct Collection {
  FreeSpace at_start;
  double gain = 0;  ///< The pages that it will free.
  double done = 0;  ///< The share of its valid slots that has been moved.
};

/// Decides when a plane, or a set of dies, is collected, and how fast. Whatever it says, collection
/// runs while the host has no block to write to.
class GcPace {
 public:
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  virtual ~GcPace() = default;

  virtual bool wants_victim(const FreeSpace& space) = 0;

  /// The pages that the host may have written since the victim was chosen. Writes wait for it to
  /// grow, and the collector rests while they leave it unused. If it is `unlimited`, both run as
  /// fast as they can.
  virtual double allowance(const Collection& /*collection*/) { return unlimited; }

  /// For a policy that holds anything. Snapshots keep the victim, and what FreeSpace tells.
  virtual void persist(Archive& /*archive*/) {}
};

using GcPaceFactory = Factory<GcPace, FirmwareContext&>;

/// The share of the blocks that a setting such as `gc.threshold` keeps free.
NumberSetting free_share_setting(const std::string& key, const std::string& description);
std::int32_t blocks_of_share(const FirmwareContext& context, const NumberSetting& share,
                             std::uint32_t blocks);

/// Collects at full speed between `gc.threshold` and `gc.stop_threshold` of so many blocks.
std::unique_ptr<GcPace> make_threshold_pace(FirmwareContext& context, std::uint32_t blocks);

}  // namespace ssdtlm
