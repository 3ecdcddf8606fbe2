#include "tb/stimulus/fio/thread.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

/// More than any queue holds: the drive takes no time, and a `runtime` would never end.
constexpr std::uint64_t most_at_one_instant = 1'000'000;

bool is_fio_transfer(const FioRequest& request) {
  return request.op != HostOp::flush && request.op != HostOp::zone;
}

}  // namespace

FioThread::FioThread(FioThreadPlan plan, std::shared_ptr<FioCrew> crew)
    : plan_(std::move(plan)),
      job_(*plan_.job),
      crew_(std::move(crew)),
      number_(crew_->join(*this)),
      synchronous_(job_.is_synchronous() || job_.offload),
      waits_for_trims_(job_.waits_for_trims()),
      pace_(plan_),
      unverified_(plan_) {
  if (job_.is_zbd()) zones_.emplace(plan_, *crew_, number_, [this] { alert(); });
}

void FioThread::start(SubmissionQueue& queue) {
  queue_ = &queue;
  life_ = live();
  queue.wake_at(queue.now());
}

void FioThread::alert() {
  alerted_ = true;
  queue_->wake_at(queue_->now());
}

bool FioThread::is_over(const Wait& wait) const {
  return outstanding_ <= wait.most_outstanding && !(wait.tag && in_flight_[*wait.tag]) &&
         (!wait.alert || alerted_) &&
         (wait.until == Time{} || queue_->now() >= wait.until || crew_->must_end(number_));
}

void FioThread::wake() {
  while (life_ && is_over(life_.wait())) {
    alerted_ = false;
    life_.resume();
  }
  if (life_ && life_.wait().until != Time{}) queue_->wake_at(life_.wait().until);
}

void FioThread::completed(const Outcome& outcome) {
  const std::uint32_t tag = outcome.tag;
  const Time latency = outcome.latency;
  const Time now = queue_->now();
  const FioRequest request = std::exchange(in_flight_[tag], std::nullopt).value_or(FioRequest{});
  free_tags_.push_back(tag);
  --outstanding_;
  if (zones_) zones_->completed(request, outcome);
  if (request.op != HostOp::zone) last_completed_ = request.op;
  if (is_fio_transfer(request)) {
    thinktime_blocks_ += job_.thinks_after_issue ? 0 : 1;
    crew_->completed(number_, request.bytes, latency, now);
  }
  if (is_fio_transfer(request) && !ramping_) {
    if (search_) search_->completed(latency);
    if (const auto complaint = pace_.completed(request, now)) fail(EIO, *complaint);
    if (const Time most = job_.max_latency[request.op]; most != Time{} && latency > most)
      fail(ETIMEDOUT, fmt::format("a {} took {}, above max_latency", name_of(request.op),
                                  readable_time(latency)));
  }
  if (is_over(life_.wait())) queue_->wake_at(now);
}

// NOLINTNEXTLINE(readability-function-size): only this function can wait.
Routine<FioThread::Wait> FioThread::live() {
  co_yield Wait{.until = plan_.startdelay};
  crew_->review(queue_->now());
  while (!crew_->may_begin(number_) && !crew_->must_end(number_)) co_yield Wait{.alert = true};
  if (crew_->may_begin(number_)) {
    const std::uint32_t entries = queue_->begin_loop(job_.is_paced() ? 0 : job_.depth());
    depth_ = std::min(job_.depth(), entries);
  }
  epoch_ = last_thought_ = queue_->now();
  pace_.restart(epoch_);
  ramping_ = job_.ramp_time != Time{};
  if (zones_) zones_->set_up(*queue_);
  FioPattern pattern(plan_, zones_ ? &*zones_ : nullptr);
  FioZoneStep zone_step;

  for (std::uint64_t passes = 0; !must_stop() && has_another_pass(passes, pattern); ++passes) {
    pattern.begin_pass();
    pass_bytes_ = pass_transfers_ = 0;
    if (zones_) zones_->begin_pass();
    if (zones_ && job_.verify && job_.does[HostOp::write]) {
      for (zone_step = zones_->clear(); !zone_step.is_last(); zone_step = zones_->clear())
        co_yield follow(zone_step);
    }
    if (job_.latency_target != Time{}) search_.emplace(job_, depth_, queue_->now());
    while (!must_stop() && !is_at_its_limit() && !pass_is_full()) {
      if (!crew_->take_turn(number_)) {
        const Time nap = std::chrono::microseconds(job_.flow_sleep_us);
        if (nap != Time{}) co_yield drained;
        const Time since = queue_->now();
        while (crew_->awaits_turn(number_) && !must_stop()) co_yield Wait{.alert = true};
        // It looks again only between two naps.
        if (nap != Time{}) co_yield sleep(nap - (queue_->now() - since) % nap);
        continue;
      }
      std::optional<FioRequest> request = backlog_read();
      const bool verifies = request.has_value();
      if (!request && flush_is_due()) {
        pattern.pass_turn();
        request.emplace();
      } else if (!request) {
        HostOp op = pattern.draw_direction();
        if (const TimeSum pause = pace_.pause_before(op, queue_->now()); pause != Time{}) {
          // fio sleeps the whole pause after it has waited for all that is outstanding.
          if (!job_.offload) co_yield drained;
          co_yield sleep(pause);
          if (must_stop()) break;
        }
        request = pattern.next(op);
        if (!request) break;
      }
      if (zones_ && !verifies && request->op != HostOp::flush) {
        zones_->begin(*request);
        for (;;) {
          zone_step = zones_->adjust(*request, outstanding_ == 0, unverified_.size() != 0);
          if (zone_step.is_last()) break;
          co_yield follow(zone_step);
        }
        if (zone_step.kind != FioZoneStep::done) {
          co_yield give_up(*request, zone_step, pattern);
          continue;
        }
        pattern.confirm(*request);
      }
      while (job_.serialize_overlap && meets_one_in_flight(*request))
        co_yield Wait{.most_outstanding = outstanding_ - 1};
      co_yield send(*request, verifies);

      if (request->op != HostOp::flush && thinks_now()) {
        co_yield drained;
        co_yield sleep(job_.thinktime);
        pace_.thought(request->op, job_.thinktime);
        last_thought_ = queue_->now();
      }
      if (!search_ || ramping_) continue;
      const FioDepthSearch::Step step = search_->review(queue_->now());
      if (step == FioDepthSearch::Step::go_on) continue;
      co_yield drained;
      search_->begin_window(queue_->now());
      if (step == FioDepthSearch::Step::last_window) restart_figures(queue_->now());
      if (step == FioDepthSearch::Step::hopeless)
        fail(ETIMEDOUT, "it misses latency_target at depth 1");
      stopped_ |= step == FioDepthSearch::Step::done;
    }
    co_yield drained;

    for (std::size_t flushes = flushes_after_pass(); flushes != 0; --flushes) {
      send({});
      co_yield drained;
    }
    stopped_ |= pass_transfers_ == 0;
    outcome_.sent_nothing = limited_bytes_ == 0 && last_sent_ == HostOp::flush && pattern.ended();
    if (job_.verify && job_.do_verify) pattern.begin_pass();  // Reading back opens the files anew.
    while (unverified_.size() != 0 && !must_stop()) {
      if (const auto read = next_to_verify()) co_yield send(*read, true);
    }
    co_yield drained;
  }

  const Time now = queue_->now();
  outcome_.fell_behind = pace_.lag(now) > (now - epoch_) / 10 && counts_.transfers >= 100;
  outcome_.end = now;
  outcome_.zone_resets = zones_ ? zones_->resets() - resets_before_ : 0;
  outcome_.unsent_trims = counts_.unsent_trims;
  outcome_.steady = crew_->became_steady(number_);
  outcome_.depth = search_ ? search_->depth() : depth_;
  queue_->close();
  crew_->ended(number_, outcome_.error != 0, now);
}

bool FioThread::has_another_pass(std::uint64_t passes, const FioPattern& pattern) const {
  if (job_.create_only) return false;
  if (job_.time_based || passes < job_.loops) return true;
  // Only `io_size` starts over on files that are at their end.
  return counts_.bytes + job_.largest_size() <= plan_.limit() &&
         (job_.io_size.bytes != 0 || !pattern.ended());
}

/// The limits of all loops together. A trim and its write count as one request.
bool FioThread::is_at_its_limit() const {
  const Wide requests = Wide{job_.number_ios} * job_.loops * (job_.trims_then_writes() ? 2 : 1);
  return !job_.time_based && (limited_bytes_ >= Wide{plan_.limit()} * job_.loops ||
                              (requests != 0 && counts_.transfers >= requests));
}

/// A pass has a budget of `size` bytes, and more where it goes over its addresses again: to
/// overwrite them, to read them back, or to trim them first.
bool FioThread::pass_is_full() const {
  if (job_.time_based && !job_.verify) return false;
  const bool writes = job_.does[HostOp::write];
  const bool overwrites = writes && (!job_.random || job_.norandommap);
  const bool reads_back = writes && job_.verify && job_.verify_backlog != 0;
  const Wide trims = job_.trims_then_writes() ? Wide{plan_.limit()} * job_.loops : 0;
  return pass_bytes_ >= std::max(plan_.size, overwrites ? job_.io_size.bytes : 0) +
                            (reads_back ? plan_.size : 0) + trims;
}

bool FioThread::must_stop() {
  if (ramping_ && queue_->now() - epoch_ >= job_.ramp_time) {
    ramping_ = false;
    restart_figures(epoch_ + job_.ramp_time);
    if (search_) search_->begin_window(epoch_);
  }
  const bool timed_out =
      !ramping_ && job_.runtime != Time{} && queue_->now() - epoch_ >= job_.runtime;
  return stopped_ || timed_out || crew_->must_end(number_);
}

void FioThread::restart_figures(Time at) {
  ++era_;
  epoch_ = at;
  counts_ = {};
  resets_before_ = zones_ ? zones_->resets() : 0;
  pace_.restart(at);
}

void FioThread::fail(int error, std::string cause) {
  stopped_ = true;
  if (outcome_.error == 0) outcome_ = {.error = error, .cause = std::move(cause)};
}

std::optional<FioRequest> FioThread::backlog_read() {
  if (job_.verify_backlog == 0 || unverified_.size() == 0) return std::nullopt;
  if (batch_left_ == 0 && unverified_.size() % job_.verify_backlog == 0 &&
      last_completed_ != HostOp::read)
    batch_left_ = job_.verify_backlog_batch != 0 ? job_.verify_backlog_batch : job_.verify_backlog;
  const auto read = batch_left_ != 0 ? next_to_verify() : std::nullopt;
  batch_left_ -= read ? 1 : 0;
  return read;
}

std::optional<FioRequest> FioThread::next_to_verify() {
  return unverified_.take([&](const FioRequest& write) {
    return std::ranges::any_of(in_flight_, [&](const std::optional<FioRequest>& other) {
      return other && other->op == HostOp::write && other->offset == write.offset;
    });
  });
}

bool FioThread::flush_is_due() const {
  const auto every = [&](std::uint64_t writes) {
    return writes != 0 && counts_.writes % writes == 0;
  };
  return last_sent_ == HostOp::write && counts_.writes != 0 &&
         (every(job_.fsync) || every(job_.fdatasync));
}

std::size_t FioThread::flushes_after_pass() const {
  if (!job_.does[HostOp::write] || last_sent_ == HostOp::flush || outcome_.error != 0) return 0;
  if (job_.end_syncfs) return 1;
  return job_.end_fsync || job_.fsync_on_close ? plan_.files.size() : 0;
}

bool FioThread::meets_one_in_flight(const FioRequest& request) const {
  if (!job_.does[HostOp::write] && !job_.does[HostOp::trim]) return false;
  return std::ranges::any_of(in_flight_, [&](const std::optional<FioRequest>& other) {
    return other && other->offset < request.offset + request.bytes &&
           request.offset < other->offset + other->bytes;
  });
}

FioThread::Wait FioThread::follow(const FioZoneStep& step) {
  if (step.kind == FioZoneStep::blocked) return {.alert = true};
  if (step.kind == FioZoneStep::send) send(step.command);
  return drained;
}

FioThread::Wait FioThread::give_up(const FioRequest& draft, const FioZoneStep& step,
                                   FioPattern& pattern) {
  if (step.kind == FioZoneStep::read_back) {
    const std::optional<FioRequest> read = next_to_verify();
    if (!read) return drained;
    pattern.discard(draft);
    return send(*read, true);
  }
  if (step.kind == FioZoneStep::refused) {
    fail(zones_->refusal() == CommandStatus::too_many_active_zones ? EOVERFLOW : ETOOMANYREFS,
         fmt::format("the drive refused a write with {}", name_of(zones_->refusal())));
    return {};
  }
  outcome_.lacked_zone = true;
  outcome_.crowded_out |= step.kind == FioZoneStep::crowded_out;
  pattern.end_file();
  return {};
}

/// A trim that needs no command takes no time, so a round of them is all that a `runtime` gets.
void FioThread::pass_over(const FioRequest& trim) {
  count(trim, false);
  ++counts_.unsent_trims;
  if (std::exchange(instant_, queue_->now()) != queue_->now()) unsent_in_a_row_ = 0;
  stopped_ |= job_.time_based && ++unsent_in_a_row_ > plan_.size / job_.zonesize;
}

FioThread::Wait FioThread::send(const FioRequest& request, bool verifies) {
  const bool resets = zones_ && request.op == HostOp::trim;
  if (resets && !request.holds_zone) {
    pass_over(request);
    return {};
  }
  unsent_in_a_row_ = 0;
  const Time now = queue_->now();
  sent_at_instant_ = std::exchange(instant_, now) == now ? sent_at_instant_ + 1 : 0;
  if (job_.time_based && sent_at_instant_ > most_at_one_instant) {
    throw InputError(fmt::format("fio job {}: its requests take no time, so its runtime never ends",
                                 quote(job_.name)));
  }
  if (free_tags_.empty()) {
    free_tags_.push_back(static_cast<std::uint32_t>(in_flight_.size()));
    in_flight_.emplace_back();
  }
  const std::uint32_t tag = free_tags_.back();
  free_tags_.pop_back();
  in_flight_[tag] = request;
  ++outstanding_;
  if (request.op != HostOp::zone) last_sent_ = request.op;
  if (is_fio_transfer(request)) count(request, verifies);
  if (zones_) zones_->sent(request);

  // A buffered request may begin and end within sectors, and then covers them.
  const std::uint64_t first = request.offset / sector_size;
  const std::uint64_t end = divide_up(request.offset + request.bytes, sector_size);
  queue_->send(
      {.sector = request.placement.append ? first - first % (job_.zonesize / sector_size) : first,
       .sectors = resets ? 0 : static_cast<std::uint32_t>(end - first),
       .op = resets ? HostOp::zone : request.op,
       .fua = request.op == HostOp::write && (job_.sync || job_.writefua),
       .placement = request.placement},
      now, {.era = era_, .tag = tag, .ramping = ramping_});
  return resets || (request.op == HostOp::trim && waits_for_trims_) ? Wait{.tag = tag} : room();
}

void FioThread::count(const FioRequest& request, bool verifies) {
  const bool trims = request.op == HostOp::trim;
  ++counts_.transfers;
  ++pass_transfers_;
  counts_.bytes += request.bytes;
  // fio ends a pass by its bytes only where an engine has queued them.
  if (!synchronous_ && !(trims && waits_for_trims_)) pass_bytes_ += request.bytes;
  pace_.sent(request);
  if (verifies) return;
  thinktime_blocks_ += job_.thinks_after_issue ? 1 : 0;
  if (!trims || !job_.trims_then_writes()) limited_bytes_ += request.bytes;
  if (request.op != HostOp::write) return;
  ++counts_.writes;
  if (job_.verify && job_.do_verify) unverified_.add(request);
}

/// A full queue is reaped in batches, down to `iodepth_low`.
FioThread::Wait FioThread::room() const {
  if (outstanding_ < (search_ ? search_->depth() : depth_)) return {};
  const std::uint64_t batch = std::max<std::uint64_t>(job_.iodepth_batch_complete, 1);
  const std::uint64_t surplus =
      outstanding_ - std::min<std::uint64_t>(job_.iodepth_low, outstanding_ - 1);
  const std::uint64_t reaped =
      std::min<std::uint64_t>(divide_up(surplus, batch) * batch, outstanding_);
  return {.most_outstanding = outstanding_ - static_cast<std::uint32_t>(reaped)};
}

FioThread::Wait FioThread::sleep(TimeSum span) const {
  const Time now = queue_->now();
  if (job_.runtime == Time{}) return {.until = later(now, span)};
  const TimeSum end = TimeSum{epoch_} + job_.runtime + (ramping_ ? job_.ramp_time : Time{});
  return {.until = later({}, std::min(end, now + span))};
}

bool FioThread::thinks_now() {
  if (job_.thinktime == Time{}) return false;
  const bool timed = job_.thinktime_iotime != Time{};
  const bool by_time = timed && queue_->now() - last_thought_ >= job_.thinktime_iotime;
  const bool by_blocks =
      (!timed || job_.thinktime_blocks) &&
      thinktime_blocks_ - blocks_at_thought_ >= job_.thinktime_blocks.value_or(1);
  if (by_time || by_blocks) blocks_at_thought_ = thinktime_blocks_;
  return by_time || by_blocks;
}

}  // namespace ssdtlm
