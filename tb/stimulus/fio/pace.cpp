#include "tb/stimulus/fio/pace.hpp"

#include <cmath>

#include <fmt/format.h>

namespace ssdtlm {

FioPace::FioPace(const FioThreadPlan& plan)
    : job_(plan.job.get()), random_(Random(plan.random).next(), "rate") {}

void FioPace::restart(Time at) {
  start_ = at;
  directions_.fill({.due = at, .origin = at});
}

void FioPace::sent(const FioRequest& request) {
  const Wide rate = job_->bytes_per_second(request.op);
  if (rate == 0) return;
  const FioSizes& sizes = job_->sizes[request.op];
  Direction& direction = directions_[request.op];
  if (job_->poisson) {
    const double mean =
        static_cast<double>(sizes.least) / static_cast<double>(rate) * ps_per_second;
    direction.origin += TimeSum{static_cast<Wide>(-mean * std::log1p(-random_.fraction()))};
  } else {
    const bool counts_requests = job_->rate[request.op] == 0 && !sizes.split.empty();
    direction.bytes += counts_requests ? sizes.least : request.bytes;
  }
  direction.due = direction.origin + TimeSum{Wide{direction.bytes} * ps_per_second / rate};
}

void FioPace::thought(HostOp op, Time time) {
  const Wide rate = job_->bytes_per_second(op);
  if (rate == 0 || !job_->rate_ignore_thinktime) return;
  // The pause that the last request had earned is part of it.
  const TimeSum one{Wide{job_->sizes[op].least} * ps_per_second / rate};
  directions_[op].origin += job_->poisson || one > time ? TimeSum{time} : time - one;
}

TimeSum FioPace::pause_before(HostOp& op, Time now) const {
  if (directions_[op].due <= now) return {};
  const HostOp other = op == HostOp::read ? HostOp::write : HostOp::read;
  if (job_->mixes() && job_->sends(other) && directions_[other].due < directions_[op].due)
    op = other;
  return directions_[op].due - std::min<TimeSum>(directions_[op].due, now);
}

Time FioPace::lag(Time now) const {
  TimeSum earliest = now;
  for (const HostOp op : fio_directions) {
    if (job_->sends(op) && job_->bytes_per_second(op) != 0)
      earliest = std::min(earliest, directions_[op].due);
  }
  return now - earliest;
}

std::optional<std::string> FioPace::completed(const FioRequest& request, Time now) {
  constexpr Time settling = std::chrono::seconds(2);
  const bool in_bytes = job_->rate_min[request.op] != 0;
  const std::uint64_t least = (in_bytes ? job_->rate_min : job_->rate_iops_min)[request.op];
  if (least == 0 || now < start_ + settling) return std::nullopt;
  Direction& direction = directions_[request.op];
  direction.done += in_bytes ? request.bytes : 1;
  if (direction.checked) {
    const double seconds = to_seconds(now - *direction.checked);
    if (1000 * seconds < std::max(1.0, static_cast<double>(job_->rate_cycle_ms)))
      return std::nullopt;
    if (const double rate = static_cast<double>(direction.done) / seconds;
        rate < static_cast<double>(least)) {
      return fmt::format("its {}s made {:.0f} a second, below {}={}", name_of(request.op), rate,
                         in_bytes ? "rate_min" : "rate_iops_min", least);
    }
  }
  direction.checked = now;
  direction.done = 0;
  return std::nullopt;
}

}  // namespace ssdtlm
