#include "tb/stimulus/fio/thread_load.hpp"

#include <fmt/format.h>

#include "tb/stimulus/workload/rehearsal.hpp"

namespace ssdtlm {
namespace {

/// At most. A time alone bounds them at one a nanosecond.
Wide most_transfers(const FioThreadPlan& plan) {
  const FioJob& job = *plan.job;
  const Time time = job.ramp_time + job.runtime;
  Wide by_time = 0;
  std::uint64_t least = UINT64_MAX;
  for (const HostOp op : fio_directions) {
    if (!job.sends(op)) continue;
    least = std::min(least, job.sizes[op].least);
    by_time += 1 + job.bytes_per_second(op) / job.sizes[op].least * time.count() / ps_per_second;
  }
  if (!job.is_paced()) by_time = job.depth() + time.count() / 1000;
  Wide most = Wide{divide_up(plan.limit(), least)} * job.loops;
  if (job.number_ios != 0 && job.ramp_time == Time{})
    most = std::min(most, Wide{job.number_ios} * job.loops);
  if (job.runtime != Time{}) most = job.time_based ? by_time : std::min(most, by_time);
  return job.trims_then_writes() ? 2 * most : most;
}

/// Whether a rehearsal sends, among others, all that the thread sends to any drive.
bool can_be_rehearsed(const FioThreadPlan& plan) {
  const FioJob& job = *plan.job;
  const bool has_rate =
      job.bytes_per_second(HostOp::read) + job.bytes_per_second(HostOp::write) != 0;
  if ((job.mixes() && has_rate) || (job.verify && job.verify_backlog != 0)) return false;
  if (job.runtime == Time{} && job.ramp_time == Time{}) return true;
  // One that a time may end early can be far longer than it takes to cover its files.
  const bool clocked = job.time_based || job.ramp_time != Time{};
  return (job.is_paced() || !clocked) && most_transfers(plan) * job.smallest_size() < plan.size;
}

/// Without what could make it wait for others, or end sooner.
FioThreadPlan on_its_own(FioThreadPlan plan) {
  FioJob job = *plan.job;
  job.wait_for.clear();
  job.flow = 0;
  job.steadystate = {};
  job.rate_min = job.rate_iops_min = {};
  job.latency_target = job.thinktime = plan.startdelay = {};
  plan.job = std::make_shared<const FioJob>(std::move(job));
  return plan;
}

class FioThreadLoad final : public Workload {
 public:
  explicit FioThreadLoad(const FioThread& thread)
      : thread_(thread),
        plan_(thread.plan()),
        job_(*plan_.job),
        rehearses_(can_be_rehearsed(plan_)) {}

  bool next(Request& request) override {
    if (!rehearses_) return next_of_files(request);
    if (!rehearsal_) {
      stand_in_.emplace(on_its_own(plan_), std::make_shared<FioCrew>());
      rehearsal_.emplace(std::vector<Submitter*>{&*stand_in_}, Time{});
    }
    const auto sent = rehearsal_->next();
    if (sent) request = sent->request;
    return sent.has_value();
  }

  void rewind() override {
    rehearsal_.reset();
    stand_in_.reset();
    file_ = covered_ = 0;
  }

  [[nodiscard]] std::uint32_t queue_depth() const override {
    return job_.is_paced() && !thread_.outcome().fell_behind ? 0 : job_.depth();
  }

  [[nodiscard]] std::uint64_t requests() const override {
    const Wide transfers = most_transfers(plan_);
    Wide all = job_.verify ? 2 * transfers : transfers;
    for (const std::uint64_t writes : {job_.fsync, job_.fdatasync})
      all += writes != 0 ? transfers / writes : 0;
    if (job_.end_fsync || job_.end_syncfs || job_.fsync_on_close)
      all += Wide{job_.loops} * plan_.files.size();
    return static_cast<std::uint64_t>(std::min<Wide>(all, UINT64_MAX / 128));
  }

  [[nodiscard]] std::vector<std::string> description() const override {
    if (plan_.clone != 0) return {};
    std::uint64_t least = UINT64_MAX;
    std::uint64_t most = 0;
    for (const HostOp op : fio_directions) {
      least = std::min(least, job_.sends(op) ? job_.sizes[op].least : least);
      most = std::max(most, job_.sends(op) ? job_.sizes[op].most : most);
    }
    std::uint64_t bytes = 0;
    for (const FioFile& file : plan_.files) bytes += file.size;
    const FioFile& first = plan_.files.front();
    return {fmt::format(
        "fio job {}: {}{} of {}{} over {} from {}{}, at depth {}.", quote(job_.name),
        job_.numjobs == 1 ? "" : fmt::format("{} threads, the first with ", job_.numjobs), job_.rw,
        readable_size(least), most == least ? "" : " to " + readable_size(most),
        readable_size(bytes), readable_size(first.base + first.offset),
        job_.runtime == Time{}
            ? ""
            : (job_.time_based ? ", for " : ", for up to ") + readable_time(job_.runtime),
        job_.depth())};
  }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    std::vector<std::string> warnings;
    const auto warn = [&](const std::string& what) {
      warnings.push_back(fmt::format("fio job {} {}.", quote(plan_.name()), what));
    };
    if (plan_.clone == 0 && job_.depth() < job_.iodepth)
      warn(
          fmt::format("has depth 1, as in fio, since the engine {} is synchronous", job_.ioengine));
    if (thread_.outcome().error != 0) warn("ended early, as in fio: " + thread_.outcome().cause);
    if (thread_.outcome().fell_behind)
      warn(fmt::format("could not keep its rate at depth {}", job_.depth()));
    return warnings;
  }

 private:
  bool next_of_files(Request& request) {
    for (; file_ < plan_.files.size() && !job_.create_only; ++file_, covered_ = 0) {
      const FioFile& file = plan_.files[file_];
      // Strides can lead anywhere, and on a device the last request can pass the end.
      const std::uint64_t end =
          job_.zonesize != 0
              ? file.length
              : std::min(
                    file.length,
                    divide_up(file.size, job_.largest_size()) * job_.largest_size() + file.offset);
      const std::uint64_t first = (file.base + file.offset) / sector_size + covered_;
      const std::uint64_t sectors = std::min<std::uint64_t>(
          divide_up(file.base + end, sector_size) - first, max_request_sectors);
      if (sectors == 0) continue;
      covered_ += sectors;
      const bool only_trims = !job_.does[HostOp::read] && !job_.does[HostOp::write];
      request = {.sector = first,
                 .sectors = static_cast<std::uint32_t>(sectors),
                 .op = only_trims ? HostOp::trim : HostOp::read};
      return true;
    }
    return false;
  }

  const FioThread& thread_;
  const FioThreadPlan& plan_;
  const FioJob& job_;
  bool rehearses_;
  std::optional<FioThread> stand_in_;
  std::optional<Rehearsal> rehearsal_;
  std::size_t file_ = 0;
  std::uint64_t covered_ = 0;  ///< Sectors of that file.
};

}  // namespace

std::unique_ptr<Workload> load_of_fio_thread(const FioThread& thread) {
  return std::make_unique<FioThreadLoad>(thread);
}

}  // namespace ssdtlm
