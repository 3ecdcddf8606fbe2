#include "firmware/space/refresher.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "firmware/space/plane_pool.hpp"
#include "firmware/superblocks/superblocks.hpp"
#include "hw/base/nand_limits.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t if_bits_fail = std::numeric_limits<std::uint64_t>::max();

const DurationSetting refresh_max_age{
    {.key = "refresh.max_age",
     .initial = "auto",
     .plain = "off",
     .min = "1us",
     .max = "200d",
     .word = "auto",
     .word_value = if_bits_fail,
     .other_words = {{"off", 0}},
     .description = "Refresh: a page-mapped scheme rewrites a block or superblock this long after "
                    "its first program. `auto` is 60d with a `nand.bit_error_rate`, and otherwise "
                    "off."}};
const CountSetting refresh_max_reads{
    {.key = "refresh.max_reads",
     .initial = "auto",
     .plain = "off",
     .min = "1",
     .max = "1000000000",
     .word = "auto",
     .word_value = if_bits_fail,
     .other_words = {{"off", 0}},
     .description = "Read reclaim: it rewrites a block after so many reads, and a superblock when "
                    "one of its blocks has had them. `auto` is 200000 with a "
                    "`nand.bit_error_rate`, and otherwise off."}};

/// With the default retention and read disturb, each lets the bit error rate triple.
constexpr Time usual_max_age = std::chrono::days(60);
constexpr std::uint64_t usual_max_reads = 200'000;

/// The SLC cache is left out: it is robust, and folding empties it.
bool can_be_refreshed(const BlockInfo& block) {
  return (block.state == BlockInfo::State::open || block.state == BlockInfo::State::candidate) &&
         (block.of_map || !block.slc);
}

}  // namespace

std::unique_ptr<Refresher> Refresher::make(FirmwareContext& context) {
  const auto limit = [&](std::uint64_t given, std::uint64_t usual) {
    if (given != if_bits_fail) return given;
    return has_bit_errors(context.settings) ? usual : 0;
  };
  const Time age{limit(context.settings.get(refresh_max_age).count(), usual_max_age.count())};
  const std::uint64_t reads = limit(context.settings.get(refresh_max_reads), usual_max_reads);
  if (age == Time{} && reads == 0) return nullptr;
  return std::make_unique<Refresher>(context, age, static_cast<std::uint32_t>(reads));
}

Refresher::Refresher(FirmwareContext& context, Time max_age, std::uint32_t max_reads)
    : context_(context),
      max_age_(max_age),
      max_reads_(max_reads),
      members_(context.flash.planes / context.geometry.planes),
      reads_(context.geometry.planes),
      too_old_(context.statistics.counter("refresh.too_old",
                                          "Blocks that were due for a rewrite for their age.")),
      read_too_often_(context.statistics.counter(
          "refresh.read_too_often", "Blocks that were due for a rewrite for their reads.")) {
  if (max_age != Time{})
    first_deadline_ = max_age - std::min(max_age, initial_data_age(context.settings));
  context.at_start.emplace_back([this] { begin(); });
}

void Refresher::serve(bool of_map, const std::vector<PlanePool>& pools,
                      std::function<void(PageAddress)> rewrite) {
  spaces_[of_map ? 1 : 0] = {&pools, std::move(rewrite),
                             std::vector<std::deque<Due>>(pools.size())};
}

// A cut loses the ages, so after one all data is taken to be as old as any can be.
void Refresher::begin() {
  active_ = true;
  if (max_age_ == Time{}) return;
  std::vector<std::pair<std::uint64_t, PageAddress>> in_use;
  for (const PlanePool& pool : *spaces_[0].pools) {
    for (std::uint32_t block = 0; block < pool.blocks().size(); ++block) {
      const BlockInfo& info = pool.blocks()[block];
      if (!can_be_refreshed(info)) continue;
      const bool open = info.state == BlockInfo::State::open;
      in_use.push_back({open ? context_.host_writes : info.filled_at, {pool.plane(), block}});
    }
  }
  std::ranges::stable_sort(in_use, {}, [](const auto& each) { return each.first; });
  for (const auto& each : in_use) ageing_.push({contents_of(each.second), first_deadline_});
}

// Both spaces have one table of blocks.
Refresher::Contents Refresher::contents_of(PageAddress block) const {
  const BlockInfo& info = (*spaces_[0].pools)[raw(block.plane)].blocks()[block.block];
  return {{block.plane, block.block}, info.erases, info.of_map};
}

std::deque<Refresher::Due>& Refresher::due_beside(const Contents& contents) {
  return spaces_[contents.of_map ? 1 : 0].due[raw(contents.block.plane)];
}

std::span<std::uint32_t> Refresher::read_counts(PageAddress block) {
  std::vector<std::uint32_t>& counts = reads_[raw(block.plane)];
  const std::size_t first = std::size_t{block.block} * members_;
  if (first >= counts.size()) counts.resize(first + members_);
  return std::span(counts).subspan(first, members_);
}

void Refresher::was_read(const FlashOp& op) {
  if (!active_) return;
  note_time(op);
  if (max_reads_ == 0) return;
  std::uint32_t member = 0;
  if (context_.superblocks != nullptr) {
    const auto& cell = context_.superblocks->map().layout(op.slc).place(op.address.page).cell;
    member = cell.die * context_.flash.planes_per_die + cell.plane;
  }
  std::uint32_t& reads = read_counts(op.address)[member];
  if (reads >= max_reads_) return;
  reads += 1U + op.retries;
  if (reads < max_reads_) return;
  // It goes before those that are only old, since every further read harms it.
  const Contents contents = contents_of(op.address);
  std::deque<Due>& due = due_beside(contents);
  const auto is_old = [this](const Due& each) { return each.counter == &too_old_; };
  due.insert(std::ranges::find_if(due, is_old), {contents, &read_too_often_});
  advance(contents.of_map, op.address.plane);
}

void Refresher::was_programmed(const FlashOp& op) {
  if (!active_) return;
  const Contents contents = contents_of(op.address);
  if (op.address.page == 0) {
    if (max_reads_ != 0) std::ranges::fill(read_counts(op.address), 0);
    const Time now = op.breakdown.clock();
    if (max_age_ != Time{} && max_age_ <= time_limit - std::min(now, time_limit))
      ageing_.push({contents, now + max_age_});
  }
  note_time(op);
  advance(contents.of_map, op.address.plane);
}

void Refresher::note_time(const FlashOp& op) {
  if (op.cause != Cause::host && op.cause != Cause::read_ahead) return;
  while (!ageing_.empty() && ageing_.front().deadline <= op.breakdown.clock()) {
    const Contents contents = ageing_.pop().contents;
    due_beside(contents).push_back({contents, &too_old_});
    advance(contents.of_map, contents.block.plane);
  }
}

// A block stays first in line until it is a victim: one that is open must be asked for twice.
void Refresher::advance(bool of_map, PlaneId plane) {
  Space& space = spaces_[of_map ? 1 : 0];
  const PlanePool& pool = (*space.pools)[raw(plane)];
  std::deque<Due>& due = space.due[raw(plane)];
  if (due.empty() || pool.has_rewrite() || context_.idle.load_ended()) return;
  for (; !due.empty(); due.pop_front()) {
    auto& [contents, counter] = due.front();
    const BlockInfo& info = pool.blocks()[contents.block.block];
    if (info.erases != contents.erases || !can_be_refreshed(info)) continue;
    // If its last programs are under way, their end comes back here.
    if (info.state == BlockInfo::State::open && !pool.stream_filling(contents.block.block)) return;
    if (counter != nullptr) ++*std::exchange(counter, nullptr);
    return space.rewrite(contents.block);
  }
}

}  // namespace ssdtlm
