#pragma once

#include <cstdint>

#include "hw/flash_controller/scheduler.hpp"

namespace ssdtlm {

/// Reads that requests wait for go before everything else, but only so many before any one
/// operation.
class ReadFirstScheduler : public Scheduler {
 public:
  explicit ReadFirstScheduler(const Settings& settings);

  [[nodiscard]] std::size_t next(const DieQueue& queue) const override;
  [[nodiscard]] std::size_t read_for(const DieQueue& queue, PlaneSet idle) const override;

 private:
  std::uint32_t most_overtakes_;
};

}  // namespace ssdtlm
