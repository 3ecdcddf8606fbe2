#include "firmware/space/plane_pool.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "firmware/core/placement_handles.hpp"
#include "firmware/recovery/adopted_blocks.hpp"
#include "firmware/space/saved_block_table.hpp"
#include "firmware/superblocks/superblocks.hpp"

namespace ssdtlm {

PlanePool::PlanePool(FirmwareContext& context, PoolCommons& commons, const Region& region,
                     FreeBlocks& free, PlaneId plane, const VictimPolicyFactory& policy)
    : geometry_(context.geometry),
      host_writes_(context.host_writes),
      idle_(context.idle),
      commons_(commons),
      region_(region),
      handles_(region.of_map ? nullptr : commons.handles),
      plane_(plane),
      of_map_(region.of_map),
      has_cache_(region.cache.any()),
      slc_pages_(commons.superblocks != nullptr && commons.superblocks->map().has_slc_layout()
                     ? commons.superblocks->map().layout(true).pages()
                     : 0),
      most_gainful_valid_((region.block_pages - region.program_unit) * geometry_.slots_per_page),
      free_blocks_(static_cast<std::int32_t>(region.blocks)),
      frontiers_(raw(cache_stream()) + (has_cache_ ? 1U : 0U)),
      blocks_(free.table()),
      free_(free),
      cache_{.fixed_free = region.cache.fixed},
      policy_(policy.make(context, blocks_)),
      hal_(context.hal) {}

void PlanePool::count(SpaceUsage& usage) const {
  const std::uint64_t block_slots = geometry_.slots_per_block();
  usage.free += free_.size() * block_slots;
  usage.bad += commons_.factory_bad * block_slots;
  for (std::uint32_t number = 0; number < blocks_.size(); ++number) {
    const BlockInfo& block = blocks_[number];
    const std::uint64_t written = std::uint64_t{block.programmed} * geometry_.slots_per_page;
    if (block.state == BlockInfo::State::retired) {
      usage.bad += written;
      continue;
    }
    const std::uint64_t slots = std::uint64_t{pages_of(number)} * geometry_.slots_per_page;
    usage.valid += block.valid;
    usage.stale += written - block.valid;
    usage.overhead += block_slots - slots;
    if (block.state == BlockInfo::State::open) usage.free += slots - written;
  }
}

std::int64_t PlanePool::free_pages() const {
  std::int64_t pages = std::int64_t{freed_blocks() + (draining_ ? 1 : 0)} * region_.block_pages;
  for (std::uint32_t stream = raw(copy_stream()); stream < raw(cache_stream()); ++stream) {
    if (frontiers_[stream].page != 0) pages += region_.block_pages - frontiers_[stream].page;
  }
  return pages;
}

std::optional<std::uint32_t> PlanePool::owner_of(Stream stream) const {
  if (stream == Stream::gc || stream >= cache_stream()) return std::nullopt;
  return raw(stream) - raw(Stream::host) - (is_for_copies(stream) ? region_.isolated_streams : 0);
}

Stream PlanePool::copy_stream_of(Stream writer) const {
  const std::optional<std::uint32_t> owner = owner_of(writer);
  if (!owner || *owner < region_.host_streams - region_.isolated_streams) return copy_stream();
  return host_stream(*owner + region_.isolated_streams);
}

bool PlanePool::starved() const {
  for (std::uint32_t stream = 0; stream < region_.host_streams; ++stream) {
    if (!has_space(host_stream(stream))) return true;
  }
  return false;
}

std::uint32_t PlanePool::unit_left_at(std::uint32_t page) const {
  return region_.units->place(page).cell.unit_left;
}

void PlanePool::cover_all_blocks() {
  valid_.resize(divide_up(blocks_.size() * geometry_.slots_per_block(), word_bits));
}

// Not at the invalidation itself: that thread may still read the slot, until it next blocks.
void PlanePool::forget_emptied_blocks() {
  std::erase_if(emptied_, [this](std::uint32_t block) {
    if (!is_candidate(blocks_[block]) || blocks_[block].valid != 0) return true;
    if (blocks_[block].readers != 0) return false;
    hal_.forget_block({plane_, block});
    return true;
  });
}

void PlanePool::forget_outdated_pages() {
  std::erase_if(outdated_, [this](PageAddress page) {
    // The collector copies what was valid when it looked, and a copy-back counts as no reader.
    if (blocks_[page.block].state == BlockInfo::State::victim) return true;
    if (blocks_[page.block].readers != 0) return false;
    hal_.forget_page(page);
    return true;
  });
}

bool PlanePool::holds_valid_slot(PageAddress page) const {
  for (std::uint32_t slot = 0; slot < geometry_.slots_per_page; ++slot) {
    if (valid({page, slot})) return true;
  }
  return false;
}

void PlanePool::take_for_cache() {
  if (cache_.fixed_free != 0) {
    --cache_.fixed_free;
    return;
  }
  ++cache_.borrowed;
  --free_blocks_;
}

std::uint32_t PlanePool::open_block(Stream stream) {
  forget_emptied_blocks();
  if (is_for_copies(stream)) credit_ = credit_ < 0 || !commons_.frees_reserve_early ? 0 : 1;
  if (is_for_copies(stream) && draining_) draining_->next_has_credit = true;
  const std::uint32_t block = take_block(stream);
  cover_all_blocks();
  return block;
}

std::uint32_t PlanePool::take_block(Stream stream) {
  if (stream == cache_stream()) {
    take_for_cache();
  } else {
    --free_blocks_;
  }
  const std::uint32_t block = free_.take(is_for_copies(stream), of_map_);
  blocks_[block].slc = region_.slc || stream == cache_stream();
  blocks_[block].state = BlockInfo::State::open;
  blocks_[block].stream = raw(stream);
  blocks_[block].of_map = of_map_;
  commons_.numbers.opened({plane_, block}, 2U * raw(stream) + (of_map_ ? 1 : 0));
  return block;
}

PageAddress PlanePool::allocate(Stream stream) {
  if (!outdated_.empty()) forget_outdated_pages();
  Frontier& frontier = frontiers_[raw(stream)];
  if (frontier.page == 0) frontier.block = open_block(stream);
  const PageAddress address{plane_, frontier.block, frontier.page};
  if (region_.units != nullptr && stream != cache_stream()) {
    if (!frontier.unit_is_open) ++frontier.units_begun;
    frontier.unit_is_open = unit_left_at(frontier.page) != 1;
  }
  if (++frontier.page == pages_of(frontier.block)) frontier.page = 0;
  return address;
}

PageAddress PlanePool::allocate_for_host(Stream stream) {
  ++written_;
  const PageAddress page = allocate(
      cache_is_used() && !unit_is_open(stream) && cache_has_room() ? cache_stream() : stream);
  if (handles_ != nullptr) handles_->show(raw(stream) - raw(Stream::host), page);
  return page;
}

// A whole row leaves no program unit and no stripe open.
std::vector<PageAddress> PlanePool::give_up_open_block(Stream stream) {
  const std::uint32_t row = commons_.superblocks->map().layout(region_.slc).row_pages();
  std::vector<PageAddress> padding;
  while (next_page(stream) % row != 0) padding.push_back(allocate(stream));
  Frontier& frontier = frontiers_[raw(stream)];
  if (frontier.page == 0) return padding;
  BlockInfo& block = blocks_[frontier.block];
  block.programmed += pages_of(frontier.block) - std::exchange(frontier.page, 0);
  if (block.programmed == pages_of(frontier.block)) close_block(frontier.block, host_writes_);
  return padding;
}

void PlanePool::programmed(PageAddress address, std::uint32_t slots) {
  BlockInfo& block = blocks_[address.block];
  for (std::uint32_t slot = 0; slot < slots; ++slot) mark_valid({address, slot});
  block.valid += slots;
  if (++block.programmed == pages_of(address.block)) close_block(address.block, host_writes_);
}

void PlanePool::mark_bad(std::uint32_t block) {
  free_.mark_bad(block);
  if (commons_.saved_table != nullptr) commons_.saved_table->went_bad({plane_, block});
}

void PlanePool::program_failed(PageAddress address) {
  BlockInfo& block = blocks_[address.block];
  mark_bad(address.block);
  for (Frontier& frontier : frontiers_) {
    if (frontier.page == 0 || frontier.block != address.block) continue;
    block.programmed += geometry_.pages_per_block - frontier.page;
    frontier.page = 0;
  }
  programmed(address, 0);
}

void PlanePool::close_block(std::uint32_t block, std::uint64_t filled_at) {
  BlockInfo& info = blocks_[block];
  if (info.bad) {
    info.state = BlockInfo::State::victim;
    failed_.push(block);
    return;
  }
  info.filled_at = filled_at;
  if (info.slc && !of_map_) {
    info.state = BlockInfo::State::cached;
    cache_.full.push(block);
    return;
  }
  info.state = BlockInfo::State::candidate;
  if (info.valid <= most_gainful_valid_) ++gainful_;
  if (info.valid == 0) emptied_.push_back(block);
  if (by_wear_) by_wear_->set(block, info.erases);
  policy_->add(block);
}

void PlanePool::invalidate(SlotAddress at) {
  if (!valid(at)) {
    throw Fault(fmt::format("broken map: it led to slot {} of {}, which holds nothing valid",
                            at.slot, geometry_.page_name(at.page)));
  }
  valid_[bit(at) / word_bits] ^= mask(at);
  --valid_slots_;
  BlockInfo& block = blocks_[at.page.block];
  --block.valid;
  if (of_map_ && !holds_valid_slot(at.page)) outdated_.push_back(at.page);
  if (block.state != BlockInfo::State::candidate) return;
  if (block.valid == most_gainful_valid_) ++gainful_;
  if (block.valid == 0) emptied_.push_back(at.page.block);
  policy_->invalidated(at.page.block);
}

void PlanePool::end_read(std::uint32_t block) {
  if (--blocks_[block].readers == 0 && eraser_ != nullptr) eraser_->wake();
}

std::optional<std::uint32_t> PlanePool::lagging_block(std::uint32_t gap) {
  if (!by_wear_) {
    by_wear_.emplace();
    for (std::uint32_t block = 0; block < blocks_.size(); ++block) {
      if (is_candidate(blocks_[block])) by_wear_->set(block, blocks_[block].erases);
    }
  }
  const std::optional<std::uint32_t> least_worn = by_wear_->winner();
  if (!least_worn || free_.most_erases() - blocks_[*least_worn].erases <= gap) return std::nullopt;
  return least_worn;
}

std::uint32_t PlanePool::choose_victim(std::uint64_t& examined) {
  const std::uint32_t block = policy_->choose(examined);
  if (block >= blocks_.size() || blocks_[block].state != BlockInfo::State::candidate)
    throw Fault(fmt::format("gc.policy has chosen block {}, which is no candidate", block));
  return block;
}

void PlanePool::take_victim(std::uint32_t block) {
  policy_->remove(block);
  if (by_wear_) by_wear_->set(block, std::nullopt);
  if (blocks_[block].valid <= most_gainful_valid_) --gainful_;
  make_victim(block);
}

void PlanePool::make_victim(std::uint32_t block) {
  blocks_[block].state = BlockInfo::State::victim;
  if (commons_.saved_table != nullptr) commons_.saved_table->will_erase({plane_, block});
}

std::uint32_t PlanePool::take_cached_block() {
  const std::uint32_t block = cache_.full.pop();
  ++cache_.being_folded;
  if (cache_.borrowed != 0) {
    --cache_.borrowed;
  } else {
    blocks_[block].of_cache = true;
    credit_ = -1;
  }
  make_victim(block);
  return block;
}

std::optional<Stream> PlanePool::stream_filling(std::uint32_t block) const {
  for (std::size_t stream = 0; stream < frontiers_.size(); ++stream) {
    if (frontiers_[stream].page != 0 && frontiers_[stream].block == block)
      return static_cast<Stream>(stream);
  }
  return std::nullopt;
}

std::optional<Stream> PlanePool::take_open_rewrite() {
  if (rewrites_.empty()) return std::nullopt;
  const auto [block, erases] = rewrites_.front();
  const auto stream = blocks_[block].erases == erases ? stream_filling(block) : std::nullopt;
  if (stream) rewrites_.pop();
  return stream;
}

std::optional<std::uint32_t> PlanePool::take_rewrite() {
  while (!rewrites_.empty()) {
    const auto [block, erases] = rewrites_.pop();
    if (!is_candidate(blocks_[block]) || blocks_[block].erases != erases) continue;
    take_victim(block);
    return block;
  }
  return std::nullopt;
}

std::optional<std::uint32_t> PlanePool::take_empty_block() {
  const auto is_empty = [this](std::uint32_t block) { return blocks_[block].valid == 0; };
  for (std::uint32_t block = 0; block < blocks_.size(); ++block) {
    if (!is_candidate(blocks_[block]) || !is_empty(block)) continue;
    take_victim(block);
    return block;
  }
  const auto cached = std::ranges::find_if(cache_.full, is_empty);
  if (cached == cache_.full.end() || cache_.borrowed == 0) return std::nullopt;
  std::rotate(cache_.full.begin(), cached, std::next(cached));
  return take_cached_block();
}

void PlanePool::wait_for_readers(Task& task, std::uint32_t victim) {
  // A hint that came after the erase would hit the block's next contents.
  std::erase_if(outdated_, [victim](PageAddress page) { return page.block == victim; });
  eraser_ = &task;
  task.wait_until({Stage::lock_wait, TrafficClass::host_read}, "the reads under way in its victim",
                  [&] { return blocks_[victim].readers == 0; });
  eraser_ = nullptr;
}

void PlanePool::require_empty(std::uint32_t victim) const {
  if (blocks_[victim].valid == 0) return;
  throw Fault(fmt::format("lost data: garbage collection erased {} with {} slots still valid",
                          geometry_.block_name({plane_, victim}), blocks_[victim].valid));
}

void PlanePool::erase_began(std::uint32_t victim) {
  require_empty(victim);
  blocks_[victim].erasing = true;
  if (!blocks_[victim].of_cache) ++erasing_;
  credit_ = draining_ && draining_->next_has_credit ? 1 : 0;
  draining_.reset();
}

BlockInfo& PlanePool::release(std::uint32_t victim, BlockInfo::State state) {
  BlockInfo& block = blocks_[victim];
  if (!block.erasing) erase_began(victim);
  block.state = state;
  block.erasing = false;
  if (std::exchange(block.computed, false)) forget_computed_slots(victim);
  if (std::exchange(block.slc, false) && !of_map_) --cache_.being_folded;
  commons_.numbers.closed({plane_, victim});
  if (std::exchange(block.of_cache, false)) {
    ++cache_.fixed_free;
  } else {
    --erasing_;
    ++free_blocks_;
  }
  copiers_.signal();
  return block;
}

void PlanePool::erased(std::uint32_t victim) {
  if (const auto owner = owner_of(Stream{blocks_[victim].stream}); owner && handles_ != nullptr)
    handles_->count_erase(*owner);
  release(victim, BlockInfo::State::free).programmed = 0;
  free_.put(victim);
}

void PlanePool::retire(std::uint32_t victim) {
  release(victim, BlockInfo::State::retired);
  mark_bad(victim);
  commons_.retired_blocks.up();
}

void PlanePool::adopt(std::uint32_t block, bool slc, std::optional<Stream> writer) {
  if (slc && !of_map_) {
    take_for_cache();
  } else {
    --free_blocks_;
  }
  cover_all_blocks();
  blocks_[block].slc = slc;
  blocks_[block].stream = writer ? raw(*writer) : unknown_stream;
  blocks_[block].of_map = of_map_;
}

void PlanePool::adopt_slot(SlotAddress at) {
  mark_valid(at);
  ++blocks_[at.page.block].valid;
}

void PlanePool::seal(std::uint32_t block, std::uint64_t filled_at) {
  blocks_[block].programmed = pages_of(block);
  close_block(block, filled_at);
}

std::uint32_t PlanePool::add_computed_block(Stream stream, std::uint32_t pages, std::uint32_t valid,
                                            std::uint64_t filled_at) {
  const std::uint32_t number = take_block(stream);
  BlockInfo& block = blocks_[number];
  block.computed = true;
  block.programmed = pages;
  block.valid = valid;
  valid_slots_ += valid;
  if (pages == pages_of(number)) {
    close_block(number, filled_at);
  } else {
    frontiers_[raw(stream)] = {number, pages};
  }
  return number;
}

void PlanePool::forget_computed_slots(std::uint32_t block) {
  const std::size_t end = bit({{plane_, block + 1}});
  for (std::size_t next = bit({{plane_, block}}); next < end;) {
    const std::size_t count = std::min(word_bits - next % word_bits, end - next);
    valid_[next / word_bits] &= ~(~std::uint64_t{0} >> (word_bits - count) << next % word_bits);
    next += count;
  }
}

void PlanePool::persist(Archive& archive) {
  archive.require(failed_.empty(), "a failed block is still to be emptied");
  for (Frontier& frontier : frontiers_) archive(frontier.block, frontier.page);
  archive(free_blocks_, gainful_);
  persist_valid_bits(archive);
  archive(*policy_);
  valid_slots_ = 0;
  for (const BlockInfo& block : blocks_) valid_slots_ += block.of_map == of_map_ ? block.valid : 0;
}

// As a list, but a restored word that is zero stays untouched.
void PlanePool::persist_valid_bits(Archive& archive) {
  std::uint64_t words = valid_.size();
  archive(words);
  archive.require(words <= divide_up(blocks_.size() * geometry_.slots_per_block(), word_bits),
                  "a plane has other blocks");
  valid_.resize(words);
  for (std::uint64_t& word : valid_) {
    std::uint64_t stored = word;
    archive(stored);
    if (stored != 0) word = stored;
  }
}

void PlanePool::persist_pace(Archive& archive) {
  bool limited = holds_writes_back();
  archive(credit_, written_, limited, cache_);
  if (limited) archive(allowed_);
}

}  // namespace ssdtlm
