#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hw/context.hpp"

namespace ssdtlm {

/// Retention and read disturb in one die: when each page was programmed, and how often each block
/// has been read. It begins with the timed run, so a snapshot holds none of it.
class CellAgeing {
 public:
  /// Null if bit errors grow with neither. All that the die holds is `nand.initial_age` old.
  static std::unique_ptr<CellAgeing> from_now_on(const HardwareContext& context);

  CellAgeing(const HardwareContext& context, Time retention_time, std::uint64_t disturb_reads);

  void sensed(PageAddress page);
  void programmed(PageAddress page);
  void erased(PageAddress block) { history(block) = {}; }

  /// By how much they multiply that page's bit error rate.
  [[nodiscard]] double error_factor(PageAddress page);

 private:
  struct History {
    std::uint64_t reads = 0;
    std::uint32_t old_pages = 0;   ///< Those from before the timed run.
    std::vector<Time> programmed;  ///< Of the pages after them.
  };

  History& history(PageAddress block);
  [[nodiscard]] double age_in_seconds(const History& block, std::uint32_t page) const;

  const HardwareContext& context_;
  Time start_;
  Time initial_age_{};
  double per_second_;
  double per_read_;
  std::vector<History> blocks_;
};

}  // namespace ssdtlm
