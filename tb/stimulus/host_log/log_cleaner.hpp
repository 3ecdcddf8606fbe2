#pragma once

#include <cstdint>
#include <optional>

#include "tb/stimulus/host_log/log_map.hpp"
#include "tb/stimulus/host_log/log_queue.hpp"

namespace ssdtlm {

/// The host-side log's garbage collection: it reads the valid blocks of the zone with the fewest,
/// writes them to a zone of its own, and resets the first. Copies and the load's writes keep in
/// step: neither gets far ahead of the other.
class LogCleaner {
 public:
  /// Its commands are numbered from here, where no request of a load is.
  static constexpr std::uint64_t first_id = 1'000'000'000'000;

  LogCleaner(HardwareContext& hardware, LogMap& map, LogQueue& queue);

  /// Adds the commands that are due; in a `hurry`, all that its depth allows.
  void work(bool hurry);
  void answered(const LogCommand& command);

  /// How many of so many blocks the load may write now: it gets a victim's stale blocks in step
  /// with the copies of its valid ones.
  std::uint32_t allow(std::uint32_t blocks);

 private:
  struct Victim {
    std::uint32_t zone;
    std::uint32_t valid;       ///< When it was chosen.
    std::uint32_t passed = 0;  ///< Of its places.
    std::uint32_t read = 0;    ///< Of those.
    std::uint32_t granted = 0;
  };

  void read_next_run(Victim& victim);
  void grant(Victim& victim);
  void copy(const LogCommand& read);

  const HardwareContext& hardware_;
  LogMap& map_;
  const LogLayout& layout_;
  LogQueue& queue_;
  std::optional<Victim> victim_;
  std::uint32_t under_way_ = 0;
  std::uint32_t lead_ = layout_.zone_blocks / 8 + 1;  ///< The allowance that it keeps for bursts.
  std::uint32_t allowance_ = lead_;
  std::uint64_t next_id_ = first_id;
  std::uint64_t& victims_;
  std::uint64_t& bytes_copied_;
};

}  // namespace ssdtlm
