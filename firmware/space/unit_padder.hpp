#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "firmware/space/slot_io.hpp"

namespace ssdtlm {

/// Fills a program unit with padding if no further page has come for it in time.
class UnitPadder {
 public:
  /// `padded` is called when the padding has been allocated, and when it has been programmed.
  UnitPadder(FirmwareContext& context, const Region& region, SlotIo& io,
             std::function<void(PlanePool&)> padded);

  /// A write for that cause has left the stream's program unit open.
  void watch(PlanePool& pool, Stream stream, Cause cause);

 private:
  /// Waits for the open unit to be filled.
  bool fills_in_time(Task& task, const PlanePool& pool, Stream stream);
  void pad(Task& task, PlanePool& pool, Stream stream, Cause cause);

  Hal& hal_;
  SlotIo& io_;
  const std::function<bool(std::uint32_t, PlacementId)>& top_up_;
  std::function<void(PlanePool&)> padded_;
  std::uint32_t streams_;
  Time wait_{};
  std::vector<bool> watched_;  ///< By plane and stream.
  std::uint64_t* pages_ = nullptr;
};

}  // namespace ssdtlm
