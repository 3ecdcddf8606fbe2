#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "firmware/core/context.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {

class PlanePool;

/// Refresh and read reclaim: has the collector rewrite a block, or a superblock, before retention
/// or read disturb makes it unreadable.
///
/// It has no timer. It learns the time from the host's flash operations, so its own work never
/// makes more, and a drive that is left alone comes to rest. It begins anew with the timed run and
/// after a power cut, so a snapshot holds nothing of it.
class Refresher {
 public:
  /// Null if both are off.
  static std::unique_ptr<Refresher> make(FirmwareContext& context);

  Refresher(FirmwareContext& context, Time max_age, std::uint32_t max_reads);

  /// For the data's space, and for the map's. `rewrite` asks that space's collector.
  void serve(bool of_map, const std::vector<PlanePool>& pools,
             std::function<void(PageAddress)> rewrite);

  /// The operation has ended. The pool knows that already.
  void was_read(const FlashOp& op);
  void was_programmed(const FlashOp& op);
  /// Hands the collector the plane's next block, if it has taken the last. So it is never far
  /// ahead when the load ends.
  void advance(bool of_map, PlaneId plane);

 private:
  /// A block, until its next erase.
  struct Contents {
    PageAddress block;
    std::uint32_t erases = 0;
    bool of_map = false;
  };
  struct Ageing {
    Contents contents;
    Time deadline{};
  };
  struct Due {
    Contents contents;
    std::uint64_t* counter;  ///< Of its reason; null once it has been counted.
  };
  struct Space {
    const std::vector<PlanePool>* pools = nullptr;
    std::function<void(PageAddress)> rewrite;
    std::vector<std::deque<Due>> due;  ///< By plane.
  };

  void begin();
  [[nodiscard]] Contents contents_of(PageAddress block) const;
  std::deque<Due>& due_beside(const Contents& contents);
  /// One for each block in the dies.
  std::span<std::uint32_t> read_counts(PageAddress block);
  void note_time(const FlashOp& op);

  FirmwareContext& context_;
  Time max_age_;             ///< Zero for no limit.
  std::uint32_t max_reads_;  ///< Likewise.
  Time first_deadline_{};    ///< That of the preconditioned data.
  std::uint32_t members_;    ///< The blocks of a superblock.
  bool active_ = false;
  std::array<Space, 2> spaces_;
  Fifo<Ageing> ageing_;                            ///< The oldest first.
  std::vector<std::vector<std::uint32_t>> reads_;  ///< By plane.
  std::uint64_t& too_old_;
  std::uint64_t& read_too_often_;
};

}  // namespace ssdtlm
