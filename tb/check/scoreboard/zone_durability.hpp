#pragma once

#include <cstdint>
#include <vector>

#include "tb/check/scoreboard/scoreboard.hpp"
#include "tb/check/scoreboard/zone_scoreboard.hpp"

namespace ssdtlm {

/// The durability checker's part for zones. After a power cut a zone must hold a prefix of what was
/// written since its last durable reset, or since a later one, and no less than what was durable.
/// A finish counts as a write of zeros.
class ZoneDurability {
 public:
  /// What a command vouches for once it is durable: so many sectors of one generation of a zone.
  struct Promise {
    std::uint32_t zone;
    std::uint32_t sectors;
    std::uint64_t generation;
  };

  ZoneDurability(const Stamps& stamps, Scoreboard& scoreboard, std::uint32_t unit_sectors);

  /// What the scoreboard now takes the zones to hold is durable.
  void restart();
  /// Follows a write to a zone, or a zone command, that the scoreboard has accepted.
  std::vector<Promise> fetched(const HostRequest& request);
  void make_durable(const Promise& promise);

  /// Checks the states and write pointers after a recovery, and adds the mapping units to read
  /// back. This and `check` throw a Fault for what no cut may leave.
  void recovered(std::vector<ZoneDescriptor> found, std::vector<std::uint32_t>& units);
  void check(std::uint32_t unit, const Data& data);
  /// Tells the scoreboard what the zones have turned out to hold.
  void checked();

 private:
  /// A zone from one reset to the next. Going offline also begins one.
  struct Generation {
    ZoneContents contents;
    ZoneState unwritten = ZoneState::empty;  ///< Its state with nothing in it.
    std::uint32_t durable = 0;               ///< Of its sectors.
  };
  struct History {
    std::uint64_t first = 0;  ///< The number of the oldest that it may still come back as.
    std::vector<Generation> generations;
  };

  [[nodiscard]] Promise promise_all_of(std::uint32_t zone) const;
  [[nodiscard]] ZoneDescriptor after_cut(const Generation& generation, std::uint32_t kept) const;

  const Stamps& stamps_;
  const Scoreboard& scoreboard_;
  ZoneScoreboard& zones_;
  const ZoneLayout& layout_;
  std::uint32_t unit_sectors_;
  std::vector<History> histories_;
  std::vector<ZoneDescriptor> found_;
};

}  // namespace ssdtlm
