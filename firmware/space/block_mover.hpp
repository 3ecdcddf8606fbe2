#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "firmware/space/slot_io.hpp"

namespace ssdtlm {

/// A copy that garbage collection has made.
struct Move {
  Spare spare;
  SlotId from{};
  SlotId to{};
};

/// Copies the valid slots of a plane's victim to an open block of that plane, a batch at a time.
/// Several threads can each be at a batch, unless there are copy-backs.
class BlockMover {
 public:
  /// An aligned run of up to `kept_together` valid slots is copied to an aligned run.
  struct Order {
    std::uint32_t block = 0;
    Cause cause = Cause::gc;
    Stream stream = Stream::gc;
    std::uint32_t kept_together = 1;
  };

  BlockMover(FirmwareContext& context, const SlotIo& io, PlanePool& pool,
             std::uint32_t program_unit);

  /// No batch may be under way. What has been read and not programmed is dropped.
  void begin(const Order& order);
  [[nodiscard]] const Order& order() const { return order_; }

  /// It is called when the victim's last copy has been given its page.
  void on_last_program(std::function<void()> handler) { last_program_ = std::move(handler); }

  [[nodiscard]] std::uint32_t batch_pages() const { return batch_pages_; }
  [[nodiscard]] bool has_batches() const { return !last_begun_; }
  /// It programs only whole program units, and keeps the rest for a later batch.
  void copy_batch(Task& task);
  /// The slots of the batches that have begun, and that are not copied yet.
  [[nodiscard]] std::uint32_t under_way() const { return under_way_; }

  /// The copies are valid, as are the originals. The caller takes them out of the list.
  [[nodiscard]] std::vector<Move>& moves() { return moves_; }
  [[nodiscard]] const std::vector<Move>& moves() const { return moves_; }
  /// The blocks that have got copies since `begin`.
  [[nodiscard]] const std::vector<std::uint32_t>& targets() const { return targets_; }

  void persist(Archive& archive) { archive(copy_backs_); }

 private:
  /// Goes on through the block until it has a batch of pages to copy back, or of slots.
  void pick();
  void copy_over_bus(Task& task, Cause cause, std::span<SlotRead> reads);
  /// Programs what has been read: whole program units, and with `all` the rest too.
  void program_ready(Task& task, Cause cause, bool all);
  void add_unit(FlashBatch& batch, Cause cause, Scratch<SlotId>& origins);
  void copied(const Spare& spare, SlotId from, SlotId to);

  std::uint8_t& copy_backs(PageAddress page);
  [[nodiscard]] bool may_copy_back(PageAddress page);
  [[nodiscard]] std::size_t room_for_copy_backs(std::size_t pages) const;
  void copy_page_over_bus(Task& task, Cause cause, PageAddress page);
  void copy_back(Task& task, Cause cause, std::span<PageAddress> pages);

  Hal& hal_;
  const Geometry& geometry_;
  SlotIo io_;
  PlanePool& pool_;
  std::uint32_t batch_pages_;
  std::uint32_t copy_back_limit_;  ///< Zero if copy-back is off.
  Cost gc_slot_;
  std::uint64_t& pages_copied_back_;

  std::function<void()> last_program_;
  Order order_;
  SlotAddress next_;  ///< To look at.
  bool last_begun_ = true;
  Fifo<SlotId> picked_;
  std::vector<PageAddress> whole_pages_;  ///< To copy back.
  std::uint32_t reading_ = 0;             ///< Batches.
  std::uint32_t under_way_ = 0;
  Fifo<SlotRead> ready_;
  std::size_t prepared_ = 0;    ///< Those of them whose programs some thread has paid for.
  std::vector<SlotRead> tail_;  ///< Less than whole pages, which would shift all that follows.
  std::vector<Move> moves_;
  std::vector<std::uint32_t> targets_;
  /// For each page, the copy-backs since its data last passed through ECC.
  std::vector<std::uint8_t> copy_backs_;
};

}  // namespace ssdtlm
