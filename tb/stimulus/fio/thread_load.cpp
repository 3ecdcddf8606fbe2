#include "tb/stimulus/fio/thread_load.hpp"

#include <fmt/format.h>

#include "tb/stimulus/workload/rehearsal.hpp"

namespace ssdtlm {
namespace {

std::uint64_t smallest_sent(const FioJob& job) {
  std::uint64_t least = UINT64_MAX;
  for (const HostOp op : fio_directions) {
    if (job.sends(op)) least = std::min(least, job.sizes[op].least);
  }
  return least;
}

/// At most. Where neither a rate nor the link bounds them, there is one a nanosecond.
Wide most_transfers(const FioThreadPlan& plan, Rate link) {
  const FioJob& job = *plan.job;
  Wide by_time = job.depth();
  for (const HostOp op : fio_directions) {
    if (!job.sends(op) || (op == HostOp::trim && job.trims_then_writes())) continue;
    const std::uint64_t least = job.sizes[op].least;
    Wide each_second =
        link.unlimited() || op == HostOp::trim ? 1'000'000'000 : link.per_second / least;
    if (job.bytes_per_second(op) != 0)
      each_second = std::min(each_second, job.bytes_per_second(op) / least);
    by_time += (each_second + 1) * (job.ramp_time + job.runtime).count() / ps_per_second;
  }
  Wide most = Wide{divide_up(plan.limit(), smallest_sent(job))} * job.loops;
  if (job.number_ios != 0 && job.ramp_time == Time{})
    most = std::min(most, Wide{job.number_ios} * job.loops);
  if (job.runtime != Time{}) most = job.time_based ? by_time : std::min(most, by_time);
  return job.trims_then_writes() ? 2 * most : most;
}

/// Whether a rehearsal begins with all that the thread sends to any drive, and is worth its time.
bool can_be_rehearsed(const FioThreadPlan& plan, Wide transfers) {
  const FioJob& job = *plan.job;
  if (job.is_zbd()) return false;  // What it sends depends on the other threads.
  const bool has_rate =
      job.bytes_per_second(HostOp::read) + job.bytes_per_second(HostOp::write) != 0;
  if ((job.mixes() && has_rate) || (job.verify && job.verify_backlog != 0)) return false;
  // Far less than the bound is sent in a given time, so it must pay off clearly.
  const Wide worthwhile = job.time_based && !job.is_paced() ? plan.size / 8 : Wide{plan.size} * 8;
  return transfers * smallest_sent(job) <= worthwhile;
}

/// Without what could make it wait for others, or end sooner.
FioThreadPlan on_its_own(FioThreadPlan plan) {
  FioJob job = *plan.job;
  job.wait_for.clear();
  job.flow = 0;
  if (job.ramp_time != Time{}) job.number_ios = 0;
  job.steadystate = {};
  job.rate_min = job.rate_iops_min = {};
  job.latency_target = job.thinktime = plan.startdelay = {};
  plan.job = std::make_shared<const FioJob>(std::move(job));
  return plan;
}

class FioThreadLoad final : public Workload {
 public:
  FioThreadLoad(const FioThread& thread, Rate link)
      : thread_(thread),
        plan_(thread.plan()),
        job_(*plan_.job),
        most_transfers_(most_transfers(plan_, link)),
        rehearses_(can_be_rehearsed(plan_, most_transfers_)) {}

  bool next(Request& request) override {
    if (plan_.zoned && job_.is_zbd()) return next_zone_to_fill(request);
    if (!rehearses_) return next_of_files(request);
    if (!rehearsal_) {
      stand_in_.emplace(on_its_own(plan_), std::make_shared<FioCrew>());
      rehearsal_.emplace(std::vector<Submitter*>{&*stand_in_}, Time{1});
    }
    // A rate ends the rehearsal by its own clock, since Poisson arrivals may pass their mean.
    const bool has_all = !job_.is_paced() && rehearsed_ >= most_transfers_ * (job_.verify ? 2 : 1);
    const auto sent = has_all ? std::nullopt : rehearsal_->next();
    if (sent) request = sent->request;
    rehearsed_ += request.op == HostOp::flush ? 0 : 1;
    return sent.has_value();
  }

  void rewind() override {
    rehearsal_.reset();
    stand_in_.reset();
    rehearsed_ = file_ = covered_ = 0;
  }

  [[nodiscard]] std::uint32_t queue_depth() const override {
    return job_.is_paced() && !thread_.outcome().fell_behind ? 0 : job_.depth();
  }

  [[nodiscard]] std::uint64_t requests() const override {
    const Wide transfers = most_transfers_;
    Wide all = job_.verify ? 2 * transfers : transfers;
    for (const std::uint64_t writes : {job_.fsync, job_.fdatasync})
      all += writes != 0 ? transfers / writes : 0;
    if (job_.end_fsync || job_.end_syncfs || job_.fsync_on_close)
      all += Wide{job_.loops} * plan_.files.size();
    if (plan_.zoned && job_.is_zbd() && job_.does[HostOp::write]) {
      // Each zone that it fills may be reset and finished, and so may each that it finds.
      const Wide fills = transfers * job_.sizes[HostOp::write].most / job_.zonecapacity;
      all += 2 * std::min(transfers, fills + plan_.size / job_.zonesize) +
             static_cast<Wide>(static_cast<double>(transfers) * job_.zone_reset_frequency);
    }
    return static_cast<std::uint64_t>(std::min<Wide>(all, UINT64_MAX / 128));
  }

  [[nodiscard]] std::vector<std::string> description() const override {
    if (plan_.clone != 0) return {};
    const std::uint64_t least = smallest_sent(job_);
    std::uint64_t most = 0;
    for (const HostOp op : fio_directions) {
      most = std::max(most, job_.sends(op) ? job_.sizes[op].most : most);
    }
    std::uint64_t bytes = 0;
    for (const FioFile& file : plan_.files) bytes += file.size;
    const FioFile& first = plan_.files.front();
    return {fmt::format(
        "fio job {}: {}{} of {}{} over {} from {}{}{}, at depth {}.", quote(job_.name),
        job_.numjobs == 1 ? "" : fmt::format("{} threads, the first with ", job_.numjobs), job_.rw,
        readable_size(least), most == least ? "" : " to " + readable_size(most),
        readable_size(bytes), readable_size(first.base + first.offset),
        job_.is_zbd() ? fmt::format(" in {}zones of {}", plan_.zoned ? "" : "emulated ",
                                    readable_size(job_.zonesize))
                      : "",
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
    if (thread_.outcome().crowded_out) {
      warn("ended early, as in fio: other zones than its own take up all of max_open_zones");
    } else if (thread_.outcome().sent_nothing) {
      warn(thread_.outcome().lacked_zone && !job_.sends(HostOp::write)
               ? "has sent nothing, as in fio: its zones are empty"
               : "has sent nothing, as in fio: no request fits its addresses");
    }
    if (thread_.outcome().error != 0) warn("ended early, as in fio: " + thread_.outcome().cause);
    if (thread_.outcome().fell_behind)
      warn(fmt::format("could not keep its rate at depth {}", job_.depth()));
    return warnings;
  }

 private:
  /// A read at the start of a zone has preconditioning fill it.
  bool next_zone_to_fill(Request& request) {
    const FioFile& file = plan_.files.front();
    const std::uint64_t start = (file.offset / job_.zonesize + covered_) * job_.zonesize;
    if (!plan_.needs_data || start >= file.offset + file.size) return false;
    ++covered_;
    request = {.sector = start / sector_size, .sectors = 1};
    return true;
  }

  bool next_of_files(Request& request) {
    for (; file_ < plan_.files.size() && !job_.create_only; ++file_, covered_ = 0) {
      const FioFile& file = plan_.files[file_];
      // Strides can lead anywhere, and on a device the last request can pass the end.
      const std::uint64_t end =
          job_.has_strides()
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
  Wide most_transfers_;
  bool rehearses_;
  std::uint64_t rehearsed_ = 0;
  std::optional<FioThread> stand_in_;
  std::optional<Rehearsal> rehearsal_;
  std::size_t file_ = 0;
  std::uint64_t covered_ = 0;  ///< Sectors of that file, or its zones.
};

}  // namespace

std::unique_ptr<Workload> load_of_fio_thread(const FioThread& thread, Rate link) {
  return std::make_unique<FioThreadLoad>(thread, link);
}

}  // namespace ssdtlm
