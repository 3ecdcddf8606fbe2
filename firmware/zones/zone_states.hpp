#pragma once

#include <cstdint>
#include <vector>

#include "firmware/core/context.hpp"
#include "firmware/core/zoning.hpp"

namespace ssdtlm {

/// The zone state machine of NVMe's Zoned Namespace command set, with the write pointers and the
/// limits on open and active zones. It knows nothing of the flash. A refusal changes nothing.
class ZoneStates {
 public:
  ZoneStates(const Environment& environment, const ZoneLayout& layout);

  [[nodiscard]] const std::vector<ZoneDescriptor>& all() const { return zones_; }

  /// `offset` is in the zone. For an append it must be zero, and becomes the write pointer.
  CommandStatus write(std::uint32_t zone, std::uint32_t& offset, std::uint32_t sectors,
                      bool append);
  [[nodiscard]] CommandStatus read(std::uint32_t first_zone, std::uint32_t last_zone) const;
  CommandStatus manage(std::uint32_t zone, ZoneAction action);
  /// For the zones of that zone's namespace which the action suits. It adds those to `chosen`.
  CommandStatus manage_all(std::uint32_t zone, ZoneAction action, Scratch<std::uint32_t>& chosen);

  /// For recovery and computed states, whatever the limits say.
  void set(std::uint32_t zone, ZoneDescriptor to);

  void persist(Archive& archive);

 private:
  struct Resources {
    std::uint32_t open = 0;
    std::uint32_t active = 0;
    std::vector<std::uint32_t> implicit;  ///< In the order of their opening.
  };

  Resources& resources_of(std::uint32_t zone) { return resources_[zone / layout_.zones]; }
  /// Finds an empty or closed zone what it needs to be opened.
  CommandStatus make_room(std::uint32_t zone);
  void enter(std::uint32_t zone, ZoneState state);
  void count(std::uint32_t zone, int step);

  const ZoneLayout& layout_;
  std::vector<ZoneDescriptor> zones_;
  std::vector<Resources> resources_;  ///< By namespace.
  std::array<std::uint64_t, zone_state_names.size()> in_state_{};
  std::vector<Signal> signals_;  ///< By state.
  std::uint64_t& closed_by_drive_;
};

}  // namespace ssdtlm
