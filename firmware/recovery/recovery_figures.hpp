#pragma once

#include <cstdint>
#include <string>

#include "hw/base/stats/statistics.hpp"

namespace ssdtlm {

/// What recovery counts. A drive that expects cuts has them from the start.
struct RecoveryFigures {
  Statistics& statistics;

  [[nodiscard]] std::uint64_t& count(const char* name, const char* description) const {
    return statistics.counter(std::string("power.recovery.") + name, description);
  }

  std::uint64_t& spare_reads = count("spare_reads", "Spare areas that recovery read.");
  std::uint64_t& page_reads = count("page_reads", "Translation pages and records that it read.");
  std::uint64_t& passes = count("passes", "Its passes over the blocks of data.");
  std::uint64_t& erases = count("erases", "Blocks that it erased.");
  std::uint64_t& pages_written = count("pages_written", "Translation pages that it corrected.");
  std::uint64_t& short_scans = count("short_scans", "Scans that a saved directory shortened.");
  std::uint64_t& ram_bytes =
      count("ram_bytes", "The most that its table took of map.ram_bytes and the buffer.");
};

}  // namespace ssdtlm
