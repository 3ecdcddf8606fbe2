#pragma once

#include <cstdint>
#include <functional>

#include "firmware/space/slot_io.hpp"

namespace ssdtlm {

/// Erases emptied victims, and gives them back to their pools. A superblock is erased on a few dies
/// at a time, so that the others go on serving the host.
class VictimEraser {
 public:
  /// `erased_later` is called when an erase has ended after `erase` has returned.
  VictimEraser(FirmwareContext& context, SlotIo& io, std::function<void(PlanePool&)> erased_later);

  /// Returns when a power cut could not bring the victim back and, if `at_once`, when it is free.
  void erase(Task& task, PlanePool& pool, std::uint32_t victim, Cause cause, bool at_once);

 private:
  void erase_dies(Task& task, PageAddress block, Cause cause, std::uint32_t first,
                  std::uint32_t count);
  void erase_rest(Task& task, PlanePool& pool, std::uint32_t victim, Cause cause, bool at_once);

  FirmwareContext& context_;
  SlotIo& io_;
  std::function<void(PlanePool&)> erased_later_;
  Cost flash_op_;
  std::uint32_t dies_ = 1;  ///< Of a superblock.
  std::uint32_t dies_at_once_ = 1;
  std::uint64_t& blocks_retired_;
};

}  // namespace ssdtlm
