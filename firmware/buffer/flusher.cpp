#include "firmware/buffer/flusher.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

constexpr std::uint64_t follows_the_other = 2;  ///< No share.

const NumberSetting high_watermark{
    {.key = "buffer.high_watermark",
     .initial = "auto",
     .min = "0",
     .max = "1",
     .word = "auto",
     .word_value = follows_the_other,
     .description = "Writing out starts when this share of the buffer, and a page, is dirty. "
                    "`auto` is 0.75, or the low watermark if that is higher."}};
const NumberSetting low_watermark{
    {.key = "buffer.low_watermark",
     .initial = "auto",
     .min = "0",
     .max = "1",
     .word = "auto",
     .word_value = follows_the_other,
     .description = "It stops when no more than this share is dirty, or less than a page. `auto` "
                    "is 0.5, or the high watermark if that is lower."}};
const CountSetting write_depth{
    {.key = "buffer.write_depth",
     .initial = "auto",
     .min = "1",
     .max = "8192",
     .word = "auto",
     .description =
         "Pages that are written out at once. `auto` is four a plane, or four word lines "
         "under one-shot programs, up to 2048 programs."}};
const auto write_out_cycles =
    cycle_setting("buffer_write_out", "60", "Taking one mapping unit out of the buffer.");

constexpr std::uint32_t most_automatic_depth = 2048;

std::uint32_t share_of(std::uint32_t capacity, double share) {
  return static_cast<std::uint32_t>(std::llround(share * capacity));
}

std::uint32_t threads_for(const FirmwareContext& context, std::uint32_t batch_pages) {
  const std::uint32_t asked = context.settings.get32(write_depth);
  if (asked != 0) return static_cast<std::uint32_t>(divide_up(asked, batch_pages));
  // A cache program holds three word lines of each plane, and a fourth must be ready behind them.
  const std::uint32_t pages = 4 * context.word_line * context.flash.planes;
  return std::min(static_cast<std::uint32_t>(divide_up(pages, batch_pages)), most_automatic_depth);
}

}  // namespace

Watermarks Watermarks::of(const Settings& settings) {
  Watermarks marks{settings.get(low_watermark), settings.get(high_watermark)};
  if (marks.low == follows_the_other) marks.low = std::min(0.5, marks.high);
  if (marks.high == follows_the_other) marks.high = std::max(0.75, marks.low);
  if (marks.low > marks.high) {
    throw InputError(fmt::format("buffer.low_watermark: {} is above buffer.high_watermark, {}",
                                 marks.low, marks.high));
  }
  return marks;
}

Flusher::Flusher(FirmwareContext& context, BufferEntries& entries, Ftl& scheme,
                 std::uint32_t capacity)
    : hal_(context.hal),
      entries_(entries),
      scheme_(scheme),
      units_(context.units),
      unit_sectors_(context.geometry.sectors_per_slot()),
      batch_pages_(std::min(context.program_unit, capacity / context.geometry.slots_per_page)),
      batch_units_(batch_pages_ * context.geometry.slots_per_page),
      pages_are_units_(context.geometry.slots_per_page == 1),
      reserved_(context.reserved_dies),
      handles_(context.handles),
      capacity_(capacity),
      high_(std::max(batch_units_, share_of(capacity, Watermarks::of(context.settings).high))),
      low_(share_of(capacity, Watermarks::of(context.settings).low)),
      most_threads_(threads_for(context, batch_pages_)),
      by_lane_(handles_ != nullptr ? handles_->lanes() : reserved_.parts),
      lists_(by_use + static_cast<std::uint32_t>(by_lane_.size())),
      used_(context.signals, "firmware.buffer.units"),
      threads_(context.signals, "firmware.buffer.pages_writing"),
      write_out_(context.cost(write_out_cycles)),
      stalls_(context.statistics.counter("buffer.stalls",
                                         "Times that a write had to wait for room in the buffer.")),
      units_written_(context.statistics.counter("buffer.units_written_out",
                                                "Mapping units that went on to the scheme.")),
      gaps_filled_(context.statistics.counter(
          "buffer.gaps_filled", "Units that were read first, for gaps between their sectors.")) {
  context.buffers.emplace_back([&entries](const auto& being_programmed) {
    return entries.unwritten_bytes(being_programmed);
  });
  // Otherwise the pages might go to another stream or other dies than those that lack them.
  if (batch_pages_ > 1 && reserved_.parts == 1)
    context.top_up = [this](std::uint32_t pages, PlacementId id) { return top_up(pages, id); };
  if (handles_ != nullptr)
    context.handles->watch_buffer(
        [this](PlacementId id) { return by_lane_[handles_->lane_of(id, 0)]; });
}

void Flusher::enlist(const BufferEntry& entry) {
  if (!listed(entry)) return;
  const std::uint32_t lane = lane_of(entry);
  lists_.append(due(entry) ? urgent : by_use + lane, entry.place);
  if (++by_lane_[lane] == batch_units_) ++lanes_with_batch_;
  ++listed_;
}

void Flusher::delist(const BufferEntry& entry) {
  if (!listed(entry)) return;
  lists_.remove(entry.place);
  if (by_lane_[lane_of(entry)]-- == batch_units_) --lanes_with_batch_;
  --listed_;
}

void Flusher::count_dirty(std::uint32_t dirty) {
  dirty_ = dirty;
  draining_ = dirty >= high_ || (draining_ && dirty > low_);
}

void Flusher::wait_for_room(Task& task) {
  if (used_.value() == capacity_) kick();
  const Time before = task.now();
  writers_.pass(task, Stage::buffer_wait, "room in the buffer",
                [this] { return used_.value() < capacity_; });
  if (task.now() != before) ++stalls_;
}

void Flusher::written(BufferEntry& entry, PlacementId placement) {
  if (entry.placement != placement) {
    delist(entry);
    entry.placement = placement;
    enlist(entry);
  }
  if (entry.dirty == 0) {
    entry.dirty = ++versions_;
    count_dirty(dirty_ + 1);
    used_.up();
    if (used_.value() < capacity_) writers_.signal();
  } else if (due(entry)) {
    return;
  } else {
    delist(entry);
  }
  enlist(entry);
}

void Flusher::discard(BufferEntry& entry) {
  if (entry.dirty == 0) return;
  delist(entry);
  count_dirty(dirty_ - 1);
  release(std::exchange(entry.dirty, 0));
  if (entry.writing == 0) entries_.erase(entry);
}

void Flusher::force(BufferEntry& entry) {
  delist(entry);
  entry.forced = true;
  enlist(entry);
}

void Flusher::pin(BufferEntry& entry) {
  delist(entry);
  ++entry.readers;
}

void Flusher::unpin(BufferEntry& entry) {
  --entry.readers;
  enlist(entry);
}

void Flusher::wait_until_settled(Task& task, LogicalUnit unit) {
  const auto settled = [&] {
    const BufferEntry* entry = entries_.find(unit);
    return entry == nullptr || !leaving(*entry);
  };
  if (settled()) return;
  waiting_.emplace_back(unit, &task);
  task.wait_until(Stage::buffer_wait, "a unit to leave the buffer", settled);
  std::erase(waiting_, std::pair(unit, &task));
}

void Flusher::flush(Task& task) {
  PendingFlush pending{&task, flushed_version_ = versions_, used_.value()};
  for (std::uint32_t list = by_use; list < by_use + by_lane_.size(); ++list) {
    while (!lists_.empty(list)) {
      const std::uint32_t place = lists_.front(list);
      lists_.remove(place);
      lists_.append(urgent, place);
    }
  }
  flushes_.push_back(&pending);
  kick();
  task.wait_until(Stage::buffer_wait, "the buffer to be written out",
                  [&] { return pending.owed == 0; });
  std::erase(flushes_, &pending);
}

bool Flusher::has_work() const {
  if (!lists_.empty(urgent)) return true;
  if (handles_ == nullptr) return draining_ && listed_ >= batch_units_;
  return draining_ && (lanes_with_batch_ != 0 || listed_ == capacity_);
}

// One thread starts at a time, and starts the next when it has taken its batch.
void Flusher::kick() {
  if (thread_starting_ || threads_.value() >= most_threads_ || !has_work()) return;
  thread_starting_ = true;
  threads_.up();
  hal_.start({TrafficClass::host_write, "writing out the buffer", threads_.value()},
             [this](Task& task) { work(task); });
}

void Flusher::work(Task& task) {
  thread_starting_ = false;
  while (has_work()) write_batch(task, batch_units_);
  threads_.down();
}

// It goes beyond the write depth and the low watermark, by less than a program unit.
bool Flusher::top_up(std::uint32_t pages, PlacementId id) {
  const std::uint32_t units = pages * (batch_units_ / batch_pages_);
  std::uint32_t lane = 0;
  if (handles_ != nullptr) {
    lane = handles_->lane_of(id, 0);
    if (by_lane_[lane] < units) lane = handles_->lane_of({id.handle}, 0);
  }
  if (by_lane_[lane] < units) return false;
  threads_.up();
  hal_.start({TrafficClass::host_write, "completing a program unit", threads_.value()},
             [this, units, lane](Task& task) {
               if (by_lane_[lane] != 0) write_batch(task, units, lane);
               threads_.down();
               kick();
             });
  return true;
}

Piece Flusher::take(BufferEntry& entry) {
  delist(entry);
  entry.writing = std::exchange(entry.dirty, 0);
  entry.forced = false;
  count_dirty(dirty_ - 1);
  return entries_.extent(entry);
}

BufferEntry* Flusher::other_half(const Piece& piece) {
  const std::uint32_t next = raw(piece.unit) + 1;
  if (piece.first == 0 || piece.first + piece.sectors != unit_sectors_ || next == units_)
    return nullptr;
  BufferEntry* entry = entries_.find(LogicalUnit{next});
  if (entry == nullptr || !listed(*entry) || entry->placement != piece.placement) return nullptr;
  const Piece rest = entries_.extent(*entry);
  return rest.first == 0 && rest.sectors <= piece.first ? entry : nullptr;
}

// What is urgent comes first, and then the fullest lane. With handles a batch keeps to one lane.
void Flusher::gather(Scratch<Piece>& pieces, std::uint32_t most_units,
                     std::optional<std::uint32_t> lane) {
  const auto fullest = [this] {
    return static_cast<std::uint32_t>(std::ranges::max_element(by_lane_) - by_lane_.begin());
  };
  for (std::uint32_t list = urgent; pieces.size() < most_units && listed_ != 0;) {
    if (lists_.empty(list) || (lane && lane_of(entries_[lists_.front(list)]) != *lane))
      list = by_use + (lane ? *lane : fullest());
    if (lists_.empty(list)) return;
    BufferEntry& entry = entries_[lists_.front(list)];
    if (handles_ != nullptr) lane = lane_of(entry);
    pieces.push_back(take(entry));
  }
}

void Flusher::write_batch(Task& task, std::uint32_t most_units, std::optional<std::uint32_t> lane) {
  task.begin_hold();
  Scratch<Piece> pieces;
  gather(pieces, most_units, lane);
  if (pieces.empty()) return;
  // A scheme can keep an across-page write in one page only if it gets both halves at once.
  if (BufferEntry* rest = pages_are_units_ ? other_half(pieces.back()) : nullptr)
    pieces.push_back(take(*rest));
  kick();
  task.spend(write_out_, pieces.size());
  std::ranges::sort(pieces, {}, &Piece::unit);
  // Which pieces have gaps is decided before any of them blocks, and so lets the entries change.
  Scratch<LogicalUnit> units;
  Scratch<Piece*> with_gaps;
  for (Piece& piece : pieces) {
    units.push_back(piece.unit);
    if (entries_.find(piece.unit)->held != piece.sectors) with_gaps.push_back(&piece);
  }
  for (Piece* piece : with_gaps) fill_gaps(task, *piece);
  scheme_.write(task, pieces.all());
  task.settle();
  units_written_ += units.size();
  for (const LogicalUnit unit : units) finish(*entries_.find(unit));
}

/// A piece is one run of sectors, so a unit with several is completed here.
void Flusher::fill_gaps(Task& task, Piece& piece) {
  ++gaps_filled_;
  piece = {.unit = piece.unit, .sectors = unit_sectors_, .placement = piece.placement};
  scheme_.read(task, {&piece, 1});
  piece.unmapped = false;
  entries_.lay_over(*entries_.find(piece.unit), piece);
}

void Flusher::finish(BufferEntry& entry) {
  release(std::exchange(entry.writing, 0));
  for (const auto& [unit, task] : waiting_) {
    if (unit == entry.unit) task->wake();
  }
  if (entry.dirty == 0) {
    entries_.erase(entry);
  } else {
    enlist(entry);
  }
}

void Flusher::release(std::uint64_t version) {
  used_.down();
  writers_.signal();
  for (PendingFlush* pending : flushes_) {
    if (version <= pending->last_version && --pending->owed == 0) pending->task->wake();
  }
}

}  // namespace ssdtlm
