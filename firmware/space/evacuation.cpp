#include "firmware/space/evacuation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "firmware/superblocks/superblocks.hpp"

namespace ssdtlm {

Evacuation::Evacuation(FirmwareContext& context, const SlotIo& io, PlanePool& pool, GcPace& pace,
                       const Client& client)
    : context_(context),
      pool_(pool),
      pace_(pace),
      client_(client),
      mover_(context, io, pool, pool.region().program_unit) {}

void Evacuation::pair_with(Evacuation& twin, std::function<void()> draining) {
  twin_ = &twin;
  mover_.on_last_program(std::move(draining));
}

double Evacuation::owed() const {
  return pool_.holds_writes_back() ? allowance_after(GcPace::unlimited) - pool_.pages_written() : 0;
}

void Evacuation::hand_over() {
  handed_over_ = allowance_after(GcPace::unlimited);
  pool_.count_writes_anew(owed());
  pool_.victim_drains();
}

void Evacuation::begin(const Victim& victim) {
  active_ = true;
  victim_ = victim;
  moved_ = 0;
  rewind();
  if (twin_ == nullptr || !twin_->handed_over_) pool_.count_writes_anew(0);
  grant();
}

// A row is programmed while the next is loaded and some more is read. Further ones fill the last
// gaps, but hold up the erases that a paced victim's successor needs.
std::uint32_t Evacuation::threads_needed() const {
  if (context_.superblocks == nullptr) return 1;
  const double rows = victim_.waits_for_host && twin_ != nullptr ? 2.5 : 4;
  const std::uint32_t row = context_.superblocks->map().layout(pool_.region().slc).row_pages();
  return static_cast<std::uint32_t>(std::ceil(rows * row / mover_.batch_pages()));
}

void Evacuation::rewind() {
  if (!active_) return;
  most_threads_ = threads_needed();
  const Stream writer{pool_.blocks()[victim_.block].stream};
  mover_.begin({victim_.block, victim_.cause,
                victim_.cause == Cause::fold ? Stream::gc : pool_.copy_stream_of(writer),
                client_.owner.slots_kept_together()});
}

void Evacuation::end() {
  active_ = false;
  if (!std::exchange(handed_over_, std::nullopt)) {
    pool_.allow_writes(GcPace::unlimited);
  } else if (twin_->active_) {
    twin_->grant();
  }
}

double Evacuation::gain() const {
  const double to_move = moved_ + pool_.blocks()[victim_.block].valid;
  return std::max(0.0, victim_.pages_freed - to_move / context_.geometry.slots_per_page);
}

double Evacuation::allowance_after(double slots) const {
  const double all = moved_ + pool_.blocks()[victim_.block].valid;
  const double done = all == 0 ? 1 : std::clamp(slots / all, 0.0, 1.0);
  if (victim_.fixed_allowance != 0) return done * victim_.fixed_allowance;
  return pace_.allowance({victim_.at_start, gain(), done});
}

// A copy counts half until the map has followed it, which under a demand-paged map takes long.
double Evacuation::allowance() const {
  return allowance_after(moved_ + (static_cast<double>(mover_.moves().size()) - relocating_) / 2);
}

void Evacuation::grant() {
  if (handed_over_) return twin_->grant();
  double allowed = allowance();
  if (twin_ != nullptr && twin_->handed_over_)
    allowed -= std::max(0.0, *twin_->handed_over_ - twin_->allowance());
  if (pool_.allow_writes(allowed)) client_.on_progress(pool_.plane());
}

// It keeps ahead of the host by what its threads can have in flight, so that they are all busy
// while the host takes all that it may.
bool Evacuation::wants_to_go_on() const {
  if (!victim_.waits_for_host || !pool_.holds_writes_back() || pool_.starved() || urgent_())
    return true;
  const double begun = static_cast<double>(moved_ + mover_.under_way() + mover_.moves().size());
  const double lead = 1.0 * most_threads_ * mover_.batch_pages() * context_.geometry.slots_per_page;
  return pool_.writes_are_held() || allowance_after(begun - lead) <= pool_.pages_written();
}

bool Evacuation::run(Task& task) {
  leader_ = &task;
  do {
    ++threads_;
    copy(task);
    task.wait_until({Stage::lock_wait, TrafficClass::gc}, "the other threads of its victim",
                    [this] { return threads_ == 0; });
    leader_ = nullptr;
    relocate(task);
    leader_ = &task;
  } while (mover_.has_batches() && wants_to_go_on());
  leader_ = nullptr;
  return !mover_.has_batches();
}

// One thread starts at a time, and starts the next when it has taken its batch.
void Evacuation::add_thread() {
  if (leader_ == nullptr || thread_starting_ || all_threads() >= most_threads_ ||
      !mover_.has_batches() || !wants_to_go_on()) {
    return;
  }
  thread_starting_ = true;
  ++threads_;
  context_.hal.start({TrafficClass::gc, "emptying superblock", victim_.block}, [this](Task& task) {
    thread_starting_ = false;
    copy(task);
    if (threads_ == 0) leader_->wake();
  });
}

void Evacuation::copy(Task& task) {
  const bool in_bulk = context_.superblocks == nullptr || client_.owner.relocates_in_bulk();
  const std::size_t at_once = in_bulk ? context_.flash.slots_per_block() + 1 : 1;
  while (mover_.has_batches() && wants_to_go_on()) {
    add_thread();
    mover_.copy_batch(task);
    if (mover_.moves().size() >= at_once) relocate(task);
    grant();
  }
  --threads_;
  if (handed_over_) twin_->add_thread();
}

void Evacuation::relocate(Task& task) {
  std::vector<Move> moves = std::exchange(mover_.moves(), {});
  const auto count = static_cast<std::uint32_t>(moves.size());
  // The originals turn stale before the owner first blocks, so from then on they count as moved.
  moved_ += count;
  const auto of_owner = [](const Move& move) { return move.spare.kind != SlotKind::record; };
  std::size_t owned = moves.size();
  if (client_.records != nullptr && !std::ranges::all_of(moves, of_owner)) {
    owned -= std::ranges::stable_partition(moves, of_owner).size();
    client_.records->relocate(task, std::span(moves).subspan(owned));
  }
  relocating_ += count;
  client_.owner.relocate(task, std::span(moves).first(owned));
  relocating_ -= count;
  grant();
}

void Evacuation::persist_victim(Archive& archive) {
  archive(active_);
  if (!active_) return;
  FreeSpace& space = victim_.at_start;
  archive(victim_.block, victim_.cause, victim_.pages_freed, victim_.waits_for_host,
          victim_.fixed_allowance, moved_, space.blocks, space.pages, space.block_pages,
          space.host_streams, space.threshold, space.usual_gain, space.collecting);
  archive.require(victim_.block < pool_.blocks().size() &&
                      pool_.blocks()[victim_.block].state == BlockInfo::State::victim,
                  "the collector has another victim");
}

}  // namespace ssdtlm
