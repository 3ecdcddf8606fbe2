#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "hw/context.hpp"
#include "hw/nand/nand_features.hpp"

namespace ssdtlm {

/// What the dies and buses have lately done, and for whom.
class FlashHistory final : tlm::tlm_analysis_if<Grant> {
 public:
  struct Work {
    FlashCommand command = FlashCommand::read;
    Cause cause = Cause::host;
    TrafficClass traffic_class = TrafficClass::host_read;
    PageAddress address;
    std::uint64_t request = no_request;
    bool suspending = false;  ///< The die is only bringing it to a halt.

    bool operator==(const Work&) const = default;
  };

  /// The time for which some work held a die or a bus.
  struct Hold {
    Work work;
    Time time{};
  };

  explicit FlashHistory(HardwareContext& hardware);

  /// In each of these, an operation stands once, and one of several planes for them all.
  /// A read waits for no other group of planes that reads independently.
  [[nodiscard]] std::vector<Hold> on_die(PlaneId plane, bool read, Time from, Time to) const;
  [[nodiscard]] std::vector<Hold> on_bus(PlaneId plane, Time from, Time to) const;
  [[nodiscard]] std::vector<Hold> on_all_dies(Time from, Time to) const;

  void forget_before(Time time);

 private:
  struct Spell {
    Work work;
    Time from{};
    Time to{};
  };
  /// Spells do not overlap, and stand in the order of time.
  using Track = std::deque<Spell>;

  void write(const Grant& grant) override;
  static void collect(const Track& track, Time from, Time to, std::vector<Hold>& holds);

  const Geometry& geometry_;
  PlaneGroups groups_;
  std::vector<Track> dies_;
  std::vector<Track> plane_reads_;  ///< Of each independent group, die by die.
  std::vector<Track> buses_;
};

}  // namespace ssdtlm
