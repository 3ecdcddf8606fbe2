#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "firmware/core/tournament.hpp"
#include "firmware/space/free_blocks.hpp"
#include "hw/base/util/cache_hint.hpp"

namespace ssdtlm {

/// Each stream of writes fills blocks of its own. A scheme's further streams follow `host`.
enum class Stream : std::uint8_t { gc, host };

constexpr Stream host_stream(std::uint32_t number) {
  return static_cast<Stream>(raw(Stream::host) + number);
}

/// What has become of the flash, in slots.
struct SpaceUsage {
  std::uint64_t valid = 0;
  std::uint64_t stale = 0;
  std::uint64_t free = 0;
  std::uint64_t bad = 0;
};

/// A region's blocks in one plane: how many are free, which are being filled, which slots are
/// valid.
///
/// A block that fails is emptied like a victim, and a stand-in is released in place of its erase.
/// So a failure costs the plane no room, and the collector never runs out of blocks.
class PlanePool {
 public:
  PlanePool(FirmwareContext& context, PoolCommons& commons, const Region& region, FreeBlocks& free,
            PlaneId plane, const VictimPolicyFactory& policy);

  [[nodiscard]] PlaneId plane() const { return plane_; }
  /// Of the whole plane.
  [[nodiscard]] const BlockTable& blocks() const { return blocks_; }
  [[nodiscard]] bool is_candidate(const BlockInfo& block) const {
    return block.state == BlockInfo::State::candidate && block.of_map == of_map_;
  }
  /// Without the stand-ins, so it is negative while the collector has had to take those.
  [[nodiscard]] std::int32_t free_blocks() const { return free_blocks_; }
  /// Whether moving some candidate's valid slots would free at least a page.
  [[nodiscard]] bool can_gain() const { return gainful_ != 0; }
  [[nodiscard]] std::uint64_t valid_slots() const { return valid_slots_; }
  /// Counts the whole plane. Only at rest.
  void count(SpaceUsage& usage) const;

  /// The blocks that it can do without, and may lend to the other region's pool in this plane. That
  /// pool may then lend them back.
  [[nodiscard]] std::uint32_t offered() const { return offered_; }
  void offer(std::uint32_t blocks) { offered_ = blocks; }
  void lend_to(PlanePool& other) {
    --offered_;
    --free_blocks_;
    ++other.offered_;
    ++other.free_blocks_;
  }
  void persist_offer(Archive& archive) { archive(offered_); }

  /// The stream whose open block takes the collector's copies.
  [[nodiscard]] Stream copy_stream() const {
    return commons_.copies_to_current ? Stream::host : Stream::gc;
  }
  /// For a stream of the host. The collector always has room: a reserved block that it has opened
  /// is its own until the victim is erased. Recovery, too, counts on finding only copies there.
  [[nodiscard]] bool has_room(Stream stream) const {
    if (free_blocks_ > PoolCommons::reserved_blocks) return true;
    return frontiers_[raw(stream)].page != 0 &&
           (free_blocks_ == PoolCommons::reserved_blocks || stream != copy_stream());
  }
  /// The number, within its block, of the page that `allocate` gives next.
  [[nodiscard]] std::uint32_t next_page(Stream stream) const {
    return frontiers_[raw(stream)].page;
  }
  /// The next page of the stream, which must have room.
  PageAddress allocate(Stream stream);
  /// The program of an allocated page has ended, and its first `slots` slots are valid.
  void programmed(PageAddress address, std::uint32_t slots);
  /// It has failed instead. No more of that block is allocated.
  void program_failed(PageAddress address);

  [[nodiscard]] bool valid(SlotAddress at) const {
    return bit(at) / word_bits < valid_.size() && (valid_[bit(at) / word_bits] & mask(at)) != 0;
  }
  /// A hint that speeds up the simulator: this valid slot is about to be invalidated.
  void prefetch(SlotAddress at) const {
    load_soon(valid_.data() + bit(at) / word_bits);
    load_soon(blocks_.data() + at.page.block);
  }
  void invalidate(SlotAddress at);

  void begin_read(std::uint32_t block) { ++blocks_[block].readers; }
  void end_read(std::uint32_t block);

  /// Asks the policy for a candidate.
  std::uint32_t choose_victim(std::uint64_t& examined);
  /// The least worn candidate, if it lags the plane's most worn block by more than `gap` erases.
  std::optional<std::uint32_t> lagging_block(std::uint32_t gap);
  /// Makes a candidate the victim.
  void take_victim(std::uint32_t block);
  /// Whether a bad block, all of whose programs have ended, waits to be emptied.
  [[nodiscard]] bool has_failed_block() const { return !failed_.empty(); }
  std::uint32_t take_failed_block() { return failed_.pop(); }

  /// Blocks until the reads under way in the victim have ended.
  void wait_for_readers(Task& task, std::uint32_t victim);
  void erased(std::uint32_t victim);
  /// The emptied victim is bad, and is never used again.
  void retire(std::uint32_t victim);

  /// After a power cut: takes over a block that was withdrawn from the free ones, marks what is
  /// valid in it, and makes it a candidate, however many of its pages are still erased.
  void adopt(std::uint32_t block);
  void adopt_slot(SlotAddress at);
  void seal(std::uint32_t block, std::uint64_t filled_at);

  void persist(Archive& archive);

 private:
  struct Frontier {
    std::uint32_t block = 0;
    std::uint32_t page = 0;  ///< Zero if the stream has no open block.
  };

  static constexpr std::size_t word_bits = 64;

  [[nodiscard]] std::size_t bit(SlotAddress at) const {
    return (std::size_t{at.page.block} * geometry_.pages_per_block + at.page.page) *
               geometry_.slots_per_page +
           at.slot;
  }
  [[nodiscard]] std::uint64_t mask(SlotAddress at) const {
    return std::uint64_t{1} << bit(at) % word_bits;
  }
  void mark_valid(SlotAddress at) {
    valid_[bit(at) / word_bits] |= mask(at);
    ++valid_slots_;
  }
  void cover_all_blocks();
  void mark_bad(std::uint32_t block);
  std::uint32_t open_block(Stream stream);
  void forget_emptied_blocks();
  void forget_outdated_pages();
  [[nodiscard]] bool holds_valid_slot(PageAddress page) const;
  void close_block(std::uint32_t block, std::uint64_t filled_at);
  BlockInfo& release(std::uint32_t victim, BlockInfo::State state);

  const Geometry& geometry_;
  const std::uint64_t& host_writes_;
  PoolCommons& commons_;
  PlaneId plane_;
  bool of_map_;
  std::uint32_t most_gainful_valid_;
  std::int32_t free_blocks_;
  std::uint32_t offered_ = 0;
  std::uint32_t gainful_ = 0;
  boost::container::small_vector<Frontier, 4> frontiers_;
  BlockTable& blocks_;
  std::vector<std::uint64_t> valid_;  ///< A bit for each slot.
  std::uint64_t valid_slots_ = 0;
  /// The candidates by their erases, once static wear levelling has asked.
  std::optional<Tournament<std::uint32_t>> by_wear_;
  FreeBlocks& free_;
  Fifo<std::uint32_t> failed_;
  std::unique_ptr<VictimPolicy> policy_;
  Hal& hal_;
  std::vector<std::uint32_t> emptied_;  ///< Candidates that lost their last valid slot of late.
  /// Likewise pages of the map. Their real bytes are too bulky to wait for the rest of their block.
  std::vector<PageAddress> outdated_;
  Task* eraser_ = nullptr;
};

}  // namespace ssdtlm
