#pragma once

#include <cstdint>
#include <vector>

#include "tb/check/scoreboard/zone_contents.hpp"
#include "tb/check/scoreboard/zone_model.hpp"

namespace ssdtlm {

/// The scoreboard's part for zones: their model, and what each must hold.
class ZoneScoreboard {
 public:
  explicit ZoneScoreboard(const Namespaces& namespaces)
      : model_(namespaces), contents_(layout().count()) {}

  [[nodiscard]] const ZoneLayout& layout() const { return model_.layout(); }
  [[nodiscard]] ZoneState state_of(std::uint32_t zone) const { return model_.zones()[zone].state; }
  [[nodiscard]] const ZoneContents& contents_of(std::uint32_t zone) const {
    return contents_[zone];
  }

  /// The zone is full, with the stamps of a computed state.
  void start_from_computed(std::uint32_t zone);
  /// Notes in the request how it must end, and follows what it changes in the zones.
  void fetched(const HostRequest& request);
  /// Adds what these sectors of the drive, which lie in its zones, must hold.
  void expect(std::uint64_t sector, std::uint32_t sectors,
              std::vector<Expectation>& expected) const;
  void assume(std::uint32_t zone, ZoneState state, ZoneContents contents);

  void persist(Archive& archive);

 private:
  ZoneModel model_;
  std::vector<ZoneContents> contents_;  ///< Each ends at its zone's write pointer.
};

}  // namespace ssdtlm
