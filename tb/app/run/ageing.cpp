#include "tb/app/run/ageing.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "tb/stimulus/host_log/log_layout.hpp"

namespace ssdtlm {
namespace {

/// Under a skewed load, write amplification first dips and only then finds its level.
constexpr std::size_t least_passes_of_load = 8;
constexpr std::size_t most_marks = 64;
constexpr double greatest_drift = 0.02;
/// Of a load that only a time ends, so many requests count as one pass.
constexpr std::uint64_t timed_pass = 1'000'000;

class LoadChanges final : public SerialWrites {
 public:
  LoadChanges(Load& load, const DriveModel* drive) : load_(load) {
    if (drive != nullptr) settled_.emplace(*drive, least_passes_of_load);
    if (drive != nullptr) flush_interval_ = drive->capacity() / sector_size / 4 + 1;
    for (const Flow& flow : load.flows()) {
      if (flow.zoned) continue;
      Cursor& cursor = cursors_.emplace_back(Cursor{&flow});
      for (const auto& phase : flow.phases) cursor.length += static_cast<double>(length_of(*phase));
    }
  }
  ~LoadChanges() override { load_.rewind(); }

  bool satisfied() override { return settled_ && (*settled_)(); }

  bool next(Request& request) override {
    // A buffer that holds all that the load writes would absorb it for ever.
    if (flush_interval_ != 0 && unflushed_ >= flush_interval_) {
      unflushed_ = 0;
      request = {.op = HostOp::flush};
      return true;
    }
    while (!cursors_.empty()) {
      const auto cursor = std::ranges::min_element(
          cursors_, {}, [](const Cursor& each) { return each.drawn / each.length; });
      if (!draw(*cursor, request)) {
        if (!std::exchange(cursor->wrote, false) || !settled_) cursors_.erase(cursor);
      } else if (request.op != HostOp::read) {
        request.sector += cursor->flow->first_sector;
        request.arrival = {};
        cursor->wrote |= request.op == HostOp::write;
        unflushed_ += request.op == HostOp::write ? request.sectors : 0;
        return true;
      }
    }
    return false;
  }

 private:
  struct Cursor {
    const Flow* flow;
    double length = 0;
    double drawn = 0;
    std::size_t phase = 0;
    std::uint64_t in_phase = 0;
    bool wrote = false;  ///< In this pass.
  };

  static std::uint64_t length_of(const Workload& phase) {
    return std::clamp<std::uint64_t>(phase.requests(), 1,
                                     phase.duration() == Time{} ? ~0ULL : timed_pass);
  }

  /// False at the end of a pass.
  static bool draw(Cursor& cursor, Request& request) {
    for (; cursor.phase < cursor.flow->phases.size(); ++cursor.phase, cursor.in_phase = 0) {
      Workload& phase = *cursor.flow->phases[cursor.phase];
      if (cursor.in_phase++ < length_of(phase) && phase.next(request)) {
        ++cursor.drawn;
        return true;
      }
      phase.go_on();
    }
    cursor.phase = 0;
    return false;
  }

  Load& load_;
  std::vector<Cursor> cursors_;
  std::optional<DriftWatch> settled_;
  std::uint64_t flush_interval_ = 0;  ///< In sectors.
  std::uint64_t unflushed_ = 0;
};

}  // namespace

DriftWatch::DriftWatch(const DriveModel& drive, std::size_t least_passes)
    : geometry_(drive.geometry()),
      least_marks_(2 * least_passes),
      programs_(drive, "programs"),
      erases_(drive, "erases"),
      bytes_written_(drive.statistics().count(LogLayout::is_asked_for(drive.settings())
                                                  ? "host_log.bytes_accepted"
                                                  : "ftl.bytes_written")) {}

double DriftWatch::amplification(std::size_t from, std::size_t to) const {
  return static_cast<double>(marks_[to].programs - marks_[from].programs) /
         static_cast<double>(std::max<std::uint64_t>(marks_[to].written - marks_[from].written, 1));
}

bool DriftWatch::operator()() {
  const Mark now{programs_(), bytes_written_ / geometry_.page_size};
  const std::uint64_t interval = divide_up(geometry_.pages(), 2);
  if (marks_.empty()) written_at_start_ = now.written;
  if (marks_.empty() || erases_() == 0) {
    marks_.assign(1, now);
    return now.written - written_at_start_ >= most_marks * interval;
  }
  if (std::max(now.programs - marks_.back().programs, now.written - marks_.back().written) <
      interval)
    return false;
  const std::size_t last = marks_.size();
  marks_.push_back(now);
  if (last < least_marks_) return false;
  const double drift = amplification(last / 2, last) - amplification(last / 4, last / 2);
  return last >= most_marks || std::abs(drift) <= greatest_drift * amplification(last / 2, last);
}

std::unique_ptr<RequestSource> changes_of(Load& load, const DriveModel* until_settled) {
  return std::make_unique<LoadChanges>(load, until_settled);
}

}  // namespace ssdtlm
