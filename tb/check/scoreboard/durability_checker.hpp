#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "tb/check/scoreboard/scoreboard.hpp"
#include "tb/check/scoreboard/wear_checker.hpp"
#include "tb/check/scoreboard/zone_durability.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/drive/power_supply.hpp"

namespace ssdtlm {

class Archive;

/// Knows, from the host's commands and their completions alone, what each sector may hold after a
/// power cut: its last durable value, or a later one. It throws a Fault for anything else, and
/// tells the scoreboard which of them the sector has.
class DurabilityChecker final : public tlm::tlm_analysis_if<const tlm::tlm_generic_payload*>,
                                public PowerObserver {
 public:
  DurabilityChecker(DriveModel& drive, const Stamps& stamps, Scoreboard& scoreboard);

  /// After the scoreboard has.
  void start_from_computed(std::uint32_t units);
  void fetched(const HostRequest& request);
  void completed(const HostRequest& request);

  void power_failed() override;
  void buffer_saved() override;
  std::vector<std::uint32_t> units_to_check() override;
  void check(std::uint32_t unit, const Data& data) override;
  void checked() override;

  void persist(Archive& archive);

 private:
  /// A write or trim; or one of no sectors, for what a command does to zones.
  struct Change {
    std::uint64_t sector;
    std::uint64_t stamp;  ///< Of its first sector; zero for a trim.
    std::uint32_t sectors;
    bool durable = false;
    std::vector<ZoneDurability::Promise> promises{};
    bool continued = false;  ///< The next is of the same write.
  };
  struct Completed {
    std::uint64_t number;  ///< Among all completions.
    std::uint64_t change;
  };

  /// TLM's name for any call through an analysis port.
  void write(const tlm::tlm_generic_payload* const& request) override {
    fetched(static_cast<const HostRequest&>(*request));
  }

  /// The changes among so many first completions.
  void make_durable(std::uint64_t completions);
  void make_change_durable(std::uint64_t change);
  void apply(const Change& change);
  void check_sector(std::uint64_t sector, const Data& found,
                    const std::vector<const Change*>& changes);

  const DriveModel& drive_;
  const HardwareContext& hardware_;
  const Stamps& stamps_;
  Scoreboard& scoreboard_;
  std::uint32_t unit_sectors_;
  bool buffered_;
  bool keeps_trims_;

  WearChecker wear_;
  ZoneDurability zones_;
  /// What the sectors held before the first of `changes_`. One whose trim a cut has interrupted has
  /// its unused stamp, and may hold any of its old values.
  Scoreboard durable_;
  /// One for the units that have held data. They are read back even if they must hold zeros.
  AddressTable<std::uint8_t> once_used_;
  std::deque<Change> changes_;  ///< In the order of their fetch.
  std::uint64_t first_change_ = 0;
  /// By request: a change's number, or the completions before a flush.
  std::unordered_map<std::uint64_t, std::uint64_t> outstanding_;
  std::deque<Completed> volatile_;
  std::uint64_t completions_ = 0;
  std::uint64_t completions_at_failure_ = 0;
  bool failed_ = false;
  std::unordered_map<std::uint32_t, std::vector<const Change*>> changes_of_unit_;
};

}  // namespace ssdtlm
