#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "firmware/computed/computed_layout.hpp"
#include "firmware/core/tournament.hpp"
#include "firmware/hal/turnstile.hpp"
#include "firmware/space/free_blocks.hpp"
#include "hw/base/util/cache_hint.hpp"
#include "hw/base/util/lazy_zeros.hpp"

namespace ssdtlm {

/// Each stream of writes fills blocks of its own. A scheme's further streams follow `host`. Then
/// come those for the copies of isolated streams, and that of the SLC cache.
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
  std::uint64_t overhead = 0;  ///< Parity, and what blocks in SLC mode cannot hold.
};

/// A region's blocks in one plane, or its superblocks in one set of dies: how many are free, which
/// are being filled, which slots are valid.
///
/// A block that fails is emptied like a victim, and a stand-in is released in place of its erase.
/// So a failure costs the plane no room, and the collector never runs out of blocks.
class PlanePool {
 public:
  PlanePool(FirmwareContext& context, PoolCommons& commons, const Region& region, FreeBlocks& free,
            PlaneId plane, const VictimPolicyFactory& policy);

  [[nodiscard]] PlaneId plane() const { return plane_; }
  [[nodiscard]] const Region& region() const { return region_; }
  /// Of the whole plane.
  [[nodiscard]] const BlockTable& blocks() const { return blocks_; }
  [[nodiscard]] bool is_candidate(const BlockInfo& block) const {
    return block.state == BlockInfo::State::candidate && block.of_map == of_map_;
  }
  [[nodiscard]] std::uint32_t pages_of(std::uint32_t block) const {
    return blocks_[block].slc ? slc_pages_ : geometry_.pages_per_block;
  }
  /// Without the stand-ins, so it is negative while the collector has had to take those.
  [[nodiscard]] std::int32_t free_blocks() const { return free_blocks_; }
  /// With those that are being erased.
  [[nodiscard]] std::int32_t freed_blocks() const { return free_blocks_ + erasing_; }
  /// Those of the freed blocks and of a victim that drains, and what is left of the open ones.
  [[nodiscard]] std::int64_t free_pages() const;
  [[nodiscard]] bool erasing() const { return erasing_ != 0; }
  /// Whether moving some candidate's valid slots would free at least a program unit.
  [[nodiscard]] bool can_gain() const { return gainful_ != 0; }
  [[nodiscard]] std::uint64_t valid_slots() const { return valid_slots_; }
  /// Counts the whole plane. Only at rest.
  void count(SpaceUsage& usage) const;

  /// The blocks that it can do without, and may lend to the other region's pool in this plane. That
  /// pool may then lend them back.
  [[nodiscard]] std::uint32_t offered() const { return offered_; }
  void offer(std::uint32_t blocks) { offered_ = blocks; }
  [[nodiscard]] bool can_lend() const {
    return offered_ != 0 && free_blocks_ + std::min(credit_, 0) > PoolCommons::reserved_blocks;
  }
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
  /// The same for the copies of what a stream has written, which may have to stay apart.
  [[nodiscard]] Stream copy_stream_of(Stream writer) const;
  /// Whether the host may write the next page of that stream now.
  [[nodiscard]] bool has_room(Stream stream) const {
    if (unit_is_open(stream)) return true;
    if (writes_are_held()) return false;
    if (cache_is_used()) return cache_has_room() || (!waits_for_fold() && has_space(stream));
    return has_space(stream);
  }
  /// Whether some stream of the host can go on only when a block has been freed.
  [[nodiscard]] bool starved() const;
  [[nodiscard]] bool waits_for_erase() const { return !copiers_.empty() || starved(); }
  /// The number, within its block, of the page that `allocate` gives next.
  [[nodiscard]] std::uint32_t next_page(Stream stream) const {
    return frontiers_[raw(stream)].page;
  }
  /// From that page to the end of its program unit.
  [[nodiscard]] std::uint32_t unit_left(Stream stream) const {
    return region_.units == nullptr ? 1 : unit_left_at(next_page(stream));
  }
  /// Whether the stream's last pages wait for the rest of their program unit.
  [[nodiscard]] bool unit_is_open(Stream stream) const {
    return frontiers_[raw(stream)].unit_is_open;
  }
  /// It changes whenever the stream begins a program unit.
  [[nodiscard]] std::uint32_t units_begun(Stream stream) const {
    return frontiers_[raw(stream)].units_begun;
  }
  /// The next page of a stream that has room, in the SLC cache if that has.
  PageAddress allocate_for_host(Stream stream);
  /// The next page of the stream itself.
  PageAddress allocate(Stream stream);
  /// No more of the stream's open block is allocated. Returns the pages up to the end of its row,
  /// which the caller must program at once.
  std::vector<PageAddress> give_up_open_block(Stream stream);
  /// For the collector. It has a block in reserve, though that may be still in its erase.
  [[nodiscard]] bool can_allocate(Stream stream) const {
    return next_page(stream) != 0 || free_blocks_ > 0 || (erasing_ == 0 && !draining_);
  }
  template <class Condition>
  void wait_for_block(Task& task, Stream stream, Condition needed) {
    copiers_.pass(task, Stage::space_wait, "the erase of its last victim",
                  [&] { return can_allocate(stream) || !needed(); });
    copiers_.signal();
  }

  // The pace of the host's writes, in pages since `count_writes_anew`.

  /// `ahead` are still the host's due from the last victim.
  void count_writes_anew(double ahead) { written_ = -ahead; }
  [[nodiscard]] double pages_written() const { return written_; }
  /// Returns whether that lets writes go on that were held.
  bool allow_writes(double pages) {
    const bool were_held = writes_are_held();
    allowed_ = pages;
    return were_held && !writes_are_held();
  }
  [[nodiscard]] bool holds_writes_back() const { return allowed_ != no_limit; }
  [[nodiscard]] bool writes_are_held() const { return written_ >= allowed_; }

  // The SLC cache.

  void borrow_only_above(std::int32_t free_blocks) { least_free_to_borrow_ = free_blocks; }
  [[nodiscard]] bool cache_full() const {
    return cache_.fixed_free == 0 &&
           (cache_.borrowed >= region_.cache.borrowed || free_blocks_ <= least_free_to_borrow_);
  }
  [[nodiscard]] bool has_cached_data() const { return !cache_.full.empty(); }
  [[nodiscard]] bool is_folding() const { return cache_.being_folded != 0; }
  /// Whether a fold would give a borrowed block back.
  [[nodiscard]] bool can_repay() const { return has_cached_data() && cache_.borrowed != 0; }
  /// Any other takes room for good, and so needs a block beside the reserve.
  [[nodiscard]] bool can_fold() const {
    return can_repay() || (has_cached_data() && freed_blocks() > PoolCommons::reserved_blocks);
  }
  /// Makes its oldest full block the victim.
  std::uint32_t take_cached_block();

  /// The program of an allocated page has ended, and its first `slots` slots are valid.
  void programmed(PageAddress address, std::uint32_t slots);
  /// It has failed instead. No more of that block is allocated.
  void program_failed(PageAddress address);

  [[nodiscard]] bool valid(SlotAddress at) const {
    if (bit(at) / word_bits >= valid_.size()) return false;
    const bool changed = (valid_[bit(at) / word_bits] & mask(at)) != 0;
    return computed_ == nullptr ? changed : changed != was_valid(at);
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
  /// Asks the collector to empty that block, if it is a candidate then and has not been erased.
  void request_rewrite(std::uint32_t block) { rewrites_.push({block, blocks_[block].erases}); }
  [[nodiscard]] bool has_rewrite() const { return !rewrites_.empty(); }
  /// The stream that has pages of the block still to allocate, if any.
  [[nodiscard]] std::optional<Stream> stream_filling(std::uint32_t block) const;
  /// If the first such block is still being filled, takes the request and gives its stream.
  std::optional<Stream> take_open_rewrite();
  /// Makes the first such block the victim.
  std::optional<std::uint32_t> take_rewrite();

  /// All of the victim's copies have their pages, so the next victim can count on its erase.
  void victim_drains() { draining_ = Draining{false}; }
  /// Blocks until the reads under way in the victim have ended.
  void wait_for_readers(Task& task, std::uint32_t victim);
  /// No power cut can bring the victim back, so it counts as freed.
  void erase_began(std::uint32_t victim);
  void erased(std::uint32_t victim);
  /// The emptied victim is bad, and is never used again.
  void retire(std::uint32_t victim);

  /// After a power cut: takes over a block that was withdrawn from the free ones, marks what is
  /// valid in it, and makes it a candidate, however many of its pages are still erased.
  void adopt(std::uint32_t block, bool slc, std::optional<Stream> writer);
  void adopt_slot(SlotAddress at);
  void seal(std::uint32_t block, std::uint64_t filled_at);
  /// Makes a block without a valid slot the victim, if there is one whose erase adds a free block.
  std::optional<std::uint32_t> take_empty_block();

  [[nodiscard]] VictimOrder victim_order() const { return policy_->order(); }
  /// The blocks that are `computed` have the valid slots of this layout, and the changes since.
  void start_from(const ComputedLayout& layout) {
    computed_ = &layout;
    cover_all_blocks();
  }
  /// For a computed state: the stream's next block has so many pages and valid slots.
  std::uint32_t add_computed_block(Stream stream, std::uint32_t pages, std::uint32_t valid,
                                   std::uint64_t filled_at);

  void persist(Archive& archive);
  /// What it holds only while the collector rests in a victim, or for the cache.
  void persist_pace(Archive& archive);

 private:
  struct Frontier {
    std::uint32_t block = 0;
    std::uint32_t page = 0;  ///< Zero if the stream has no open block.
    std::uint32_t units_begun = 0;
    bool unit_is_open = false;
  };

  struct Draining {
    bool next_has_credit;  ///< The next victim has opened its block meanwhile.
  };

  static constexpr double no_limit = std::numeric_limits<double>::infinity();

  static constexpr std::size_t word_bits = 64;

  [[nodiscard]] std::size_t bit(SlotAddress at) const {
    return (std::size_t{at.page.block} * geometry_.pages_per_block + at.page.page) *
               geometry_.slots_per_page +
           at.slot;
  }
  [[nodiscard]] std::uint64_t mask(SlotAddress at) const {
    return std::uint64_t{1} << bit(at) % word_bits;
  }
  [[nodiscard]] bool was_valid(SlotAddress at) const {
    return at.page.block < blocks_.size() && blocks_[at.page.block].computed &&
           blocks_[at.page.block].of_map == of_map_ && computed_->valid(at);
  }
  void forget_computed_slots(std::uint32_t block);
  void mark_valid(SlotAddress at) {
    valid_[bit(at) / word_bits] |= mask(at);
    ++valid_slots_;
  }

  /// The collector always has room: a reserved block that it has opened is its own until the victim
  /// is erased. Recovery, too, counts on finding only copies there.
  [[nodiscard]] bool has_space(Stream stream) const {
    const std::int32_t spare = freed_blocks() + credit_;
    if (spare > PoolCommons::reserved_blocks && free_blocks_ > 0) return true;
    return frontiers_[raw(stream)].page != 0 &&
           (spare >= PoolCommons::reserved_blocks || stream != copy_stream());
  }
  [[nodiscard]] std::uint32_t unit_left_at(std::uint32_t page) const;
  [[nodiscard]] Stream cache_stream() const { return host_stream(region_.open_blocks()); }
  [[nodiscard]] bool is_for_copies(Stream stream) const {
    return stream == Stream::gc ||
           (stream >= host_stream(region_.host_streams) && stream < cache_stream());
  }
  /// The host stream whose data, or copies, a stream writes. Nothing if they may be of several.
  [[nodiscard]] std::optional<std::uint32_t> owner_of(Stream stream) const;
  /// Preconditioning writes past it, and so leaves it empty.
  [[nodiscard]] bool cache_is_used() const { return has_cache_ && !idle_.suspended(); }
  [[nodiscard]] bool cache_has_room() const {
    return next_page(cache_stream()) != 0 || !cache_full();
  }
  [[nodiscard]] bool waits_for_fold() const {
    return region_.cache.folds_when_full && is_folding();
  }
  void take_for_cache();
  void make_victim(std::uint32_t block);
  void cover_all_blocks();
  void persist_valid_bits(Archive& archive);
  void mark_bad(std::uint32_t block);
  std::uint32_t open_block(Stream stream);
  std::uint32_t take_block(Stream stream);
  void forget_emptied_blocks();
  void forget_outdated_pages();
  [[nodiscard]] bool holds_valid_slot(PageAddress page) const;
  void close_block(std::uint32_t block, std::uint64_t filled_at);
  void require_empty(std::uint32_t victim) const;
  BlockInfo& release(std::uint32_t victim, BlockInfo::State state);

  const Geometry& geometry_;
  const std::uint64_t& host_writes_;
  const IdleWatch& idle_;
  PoolCommons& commons_;
  const Region& region_;
  PlacementHandles* handles_;
  PlaneId plane_;
  bool of_map_;
  bool has_cache_;
  std::uint32_t slc_pages_;
  std::uint32_t most_gainful_valid_;
  std::int32_t free_blocks_;
  std::int32_t erasing_ = 0;
  std::optional<Draining> draining_;
  /// One while the collector needs no further block for its victim, and that will free one. Minus
  /// one while it may need a block that the victim will not make good.
  std::int32_t credit_ = 0;
  double written_ = 0;
  double allowed_ = no_limit;
  std::uint32_t offered_ = 0;
  std::uint32_t gainful_ = 0;
  boost::container::small_vector<Frontier, 4> frontiers_;
  BlockTable& blocks_;
  const ComputedLayout* computed_ = nullptr;
  /// A bit for each slot: whether it is valid or, in a computed block, whether that has changed.
  std::vector<std::uint64_t, LazyZeros<std::uint64_t>> valid_;
  std::uint64_t valid_slots_ = 0;
  /// The candidates by their erases, once static wear levelling has asked.
  std::optional<Tournament<std::uint32_t>> by_wear_;
  FreeBlocks& free_;
  Fifo<std::uint32_t> failed_;
  Fifo<std::pair<std::uint32_t, std::uint32_t>> rewrites_;  ///< Blocks, with their erases.
  SlcCache cache_;
  std::int32_t least_free_to_borrow_ = 0;
  Turnstile copiers_;
  std::unique_ptr<VictimPolicy> policy_;
  Hal& hal_;
  std::vector<std::uint32_t> emptied_;  ///< Candidates that lost their last valid slot of late.
  /// Likewise pages of the map. Their real bytes are too bulky to wait for the rest of their block.
  std::vector<PageAddress> outdated_;
  Task* eraser_ = nullptr;
};

}  // namespace ssdtlm
