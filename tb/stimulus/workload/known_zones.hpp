#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "tb/stimulus/workload/zone_use.hpp"

namespace ssdtlm {

/// What the generators on one zoned namespace know of its zones, and which of those writers hold.
class KnownZones {
 public:
  enum class Hold : std::uint8_t { none, before_reset, in_reset, writing };

  struct Zone {
    std::uint32_t pointer = 0;   ///< After the writes that have been sent.
    std::uint32_t readable = 0;  ///< What has completed, and is not about to be reset.
    std::uint32_t in_flight = 0;
    Hold hold = Hold::none;
    bool writable = true;
  };

  /// All are empty.
  explicit KnownZones(const ZoneLayout& layout);

  [[nodiscard]] const ZoneLayout& layout() const { return layout_; }
  Zone& operator[](std::uint32_t zone) { return zones_[zone]; }

  /// Only while no command is in flight. Returns the zones that are active, and no writer's.
  std::vector<std::uint32_t> learn(std::span<const ZoneDescriptor> report);

  /// Gives a writer the first empty zone of its span from `from` on, round the end; or else the
  /// first that no writer holds.
  std::uint32_t take(const ZoneUse& use, std::uint32_t from);
  void set_readable(std::uint32_t zone, std::uint32_t sectors);

  /// The first zone of the span with something to read from `from` on, round the end.
  [[nodiscard]] std::optional<std::uint32_t> next_readable(const ZoneUse& use,
                                                           std::uint32_t from) const;
  /// One of those, such that even draws are spread over all that lie side by side.
  [[nodiscard]] std::optional<std::uint32_t> some_readable(const ZoneUse& use,
                                                           std::uint64_t draw) const;

 private:
  ZoneLayout layout_;
  std::vector<Zone> zones_;
  std::set<std::uint32_t> empty_;  ///< Those that no writer holds.
  std::set<std::uint32_t> readable_;
};

}  // namespace ssdtlm
