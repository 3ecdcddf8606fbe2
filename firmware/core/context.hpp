#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "firmware/core/cache_hints.hpp"
#include "firmware/core/factory_bad_blocks.hpp"
#include "firmware/core/idle_watch.hpp"
#include "firmware/core/reserved_dies.hpp"
#include "firmware/core/spare_fields.hpp"
#include "firmware/hal/hal.hpp"
#include "hw/base/environment.hpp"
#include "hw/base/placement.hpp"
#include "hw/base/util/archive.hpp"

namespace ssdtlm {

/// Declares the setting `cycles.STEP`: what one step of the firmware costs a core.
CountSetting cycle_setting(const std::string& step, const std::string& initial,
                           const std::string& description);

/// The mapping units that the drive exports.
std::uint32_t exported_units(const Settings& settings, const Geometry& geometry);

/// What the firmware knows of a block that has been erased, or has gone bad in use.
struct WornBlock {
  PageAddress address;
  std::uint32_t erases = 0;
  bool bad = false;
};

class ComputedState;
class PlacementHandles;
class Superblocks;

/// What the parts of one drive's firmware share. On a drive with superblocks, `geometry` and `hal`
/// show those as the blocks, and each set of dies as a plane.
struct FirmwareContext : Environment {
  FirmwareContext(const Environment& environment, Hal& hal);
  /// `seen` and `layer` are the superblocks' view of the environment's flash.
  FirmwareContext(const Environment& environment, const Geometry& seen, Hal& layer);

  /// The price of a step. Its cycles are counted in the results under the setting's key.
  [[nodiscard]] Cost cost(const CountSetting& step) const;

  /// Refuses the settings, naming the least spare factor that works, if the drive exports more
  /// than `most_units`.
  void require_spare(std::uint64_t most_units) const;

  /// Charges the scheme for a table in the controller's RAM, in `map.ram_bytes` and `ftl.ram`.
  void claim_ram(std::uint64_t bytes) { claimed_ram_ += bytes; }
  [[nodiscard]] std::uint64_t claimed_ram() const { return claimed_ram_; }

  /// Counts a mapping unit that is written for the host, and returns its sequence number.
  std::uint64_t count_host_write() { return ++host_writes; }

  /// Adds what the `buffers` hold to `buffer.carried_bytes`.
  void count_carried_bytes(const std::set<LogicalUnit>& being_programmed) const {
    for (const auto& held : buffers) carried_bytes_ += held(being_programmed);
  }

  Hal& hal;
  const Geometry& flash;  ///< As the hardware has it.
  Superblocks* superblocks = nullptr;
  /// The pages that the write buffer hands over together: those that a die programs at once.
  std::uint32_t program_unit = 1;
  /// The pages that a plane programs at once.
  std::uint32_t word_line = 1;
  ReservedDies reserved_dies;
  /// The scheme leaves the choice of blocks to a FlashSpace, and so can have superblocks.
  bool has_flash_space = false;
  std::uint32_t units;  ///< Exported, in the conventional namespaces.
  /// Set by a scheme that heeds Piece::placement.
  FdpLayout fdp;
  PlacementHandles* handles = nullptr;
  /// Null unless the drive has started from one.
  ComputedState* computed = nullptr;

  /// Mapping units written for the host so far. It orders versions, and is the clock by which
  /// policies measure age, since no time passes while preconditioning.
  std::uint64_t host_writes = 0;
  /// RAM that a scheme, while it is built, hands to the write-back buffer on top of `buffer.size`.
  std::uint64_t scheme_buffer_bytes = 0;
  /// All that the buffer has, once the scheme is built.
  std::uint64_t buffer_bytes = 0;
  /// The scheme makes its trims durable, so it must hear of those that change nothing in RAM too.
  bool saves_trims = false;
  /// The flush under way is for the host's data alone, and makes no trim durable.
  bool draining_data = false;

  SpareFields spare_fields;
  FactoryBadBlocks factory_bad{*this, &geometry != &flash};
  IdleWatch idle{*this, hal};
  CacheHints cache_hints;
  /// Called, with the drive at rest, between preconditioning and the timed run.
  std::vector<std::function<void()>> at_start;
  /// For each buffer of host data: the written bytes that it has yet to send to the flash, given
  /// the units whose programs have begun.
  std::vector<std::function<std::uint64_t(const std::set<LogicalUnit>&)>> buffers;
  /// Set by the write buffer: it begins to write out so many pages more, if it has them. With
  /// handles they are for that reclaim unit.
  std::function<bool(std::uint32_t pages, PlacementId unit)> top_up;
  /// Set by a scheme that keeps these across a power cut, for the test bench to check. By plane and
  /// block.
  std::function<std::vector<WornBlock>()> worn_blocks;

 private:
  std::uint64_t& carried_bytes_ = statistics.counter(
      "buffer.carried_bytes", "Bytes of the warm-up's writes that were still buffered at its end.");
  std::uint64_t claimed_ram_ = 0;
};

}  // namespace ssdtlm
