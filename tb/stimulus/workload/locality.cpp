#include "tb/stimulus/workload/locality.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

const TextSetting workload_misalignment{
    {.key = "workload.misalignment",
     .initial = "0B",
     .description = "How far past a multiple of `workload.alignment` random addresses lie, with "
                    "weights: `0B:70,3584B:30`."}};
const NumberSetting workload_resumed_reads{
    {.key = "workload.resumed_reads",
     .initial = "0",
     .min = "0",
     .max = "1",
     .description = "The share of a random pattern's reads that resume one of the last 32 runs of "
                    "reads after other requests, as interleaved streams do."}};
const NumberSetting workload_resumed_writes{{.key = "workload.resumed_writes",
                                             .initial = "0",
                                             .min = "0",
                                             .max = "1",
                                             .description = "The same, for writes."}};

/// Places whose gains differ by much less than this are about equally likely.
constexpr double gain_noise = 10;
/// The sequential requests by which a stream may be ahead of their share.
constexpr double most_ahead = 16;

std::array<double, 3> start_shares(double sequential, double resumed, const char* what) {
  if (resumed + sequential > 1 + 1e-9) {
    throw InputError(fmt::format(
        "workload.resumed_{0} and workload.sequential_{0} add up to more than 1", what));
  }
  return {1 - sequential - resumed, sequential, resumed};
}

std::size_t index_of_kind(const Request& request) { return request.op == HostOp::write ? 1 : 0; }

/// The boundaries of 4 KiB and of 8 KiB within it, by which its alignment costs a drive more pages.
double crossings_of(const Request& request) {
  const std::uint64_t last = request.sector + request.sectors - 1;
  const std::uint64_t crossings = last / 8 - request.sector / 8 + last / 16 - request.sector / 16;
  return static_cast<double>(crossings);
}

}  // namespace

Locality::Locality(const Settings& settings, const OperationMix& mix, SectorSpan span,
                   std::uint64_t alignment, const std::string& stream)
    : span_(span),
      alignment_(alignment),
      shifts_(workload_misalignment.key(), settings.get(workload_misalignment), 0),
      start_shares_{start_shares(mix.read_goes_on,
                                 mix.reads ? settings.get(workload_resumed_reads) : 0, "reads"),
                    start_shares(mix.write_goes_on,
                                 mix.writes ? settings.get(workload_resumed_writes) : 0, "writes")},
      fresh_{.random = Random(settings, stream + ", locality")},
      state_(fresh_) {
  if (shifts_.largest() >= alignment) {
    throw InputError(fmt::format("workload.misalignment: {}B is not below the alignment of {}B",
                                 std::uint64_t{shifts_.largest()} * sector_size,
                                 alignment * sector_size));
  }
  const auto is_set = [&](const ReuseKind& kind) {
    return (mix.writes || !kind.writes_only) && !settings.get(kind.curve).empty();
  };
  for (const ReuseKind& kind : reuse_kinds()) {
    if (is_set(kind)) targets_.emplace_back(settings, kind, span);
  }
  if (is_set(sweep_kind())) sweeps_.emplace(settings, span);
}

bool Locality::matters() const {
  return !targets_.empty() || sweeps_ || shifts_.largest() != 0 ||
         start_shares_[0][OpenRuns::resumed] + start_shares_[1][OpenRuns::resumed] > 0;
}

void Locality::rewind() {
  state_ = fresh_;
  for (ReuseTarget& target : targets_) target.rewind();
  if (sweeps_) sweeps_->rewind();
}

std::uint64_t Locality::aligned(std::uint64_t sector, std::uint32_t shift) const {
  return sector - (std::max(sector, span_.begin) - span_.begin) % alignment_ + shift;
}

void Locality::gather_places(const Request& request, std::uint32_t shift) {
  Random& random = state_.random;
  const bool writes = request.op == HostOp::write;
  const auto& shares = start_shares_.at(index_of_kind(request));
  if (const auto& ends = state_.open.ends(writes); !ends.empty()) {
    if (shares[OpenRuns::jump] < 1) places_.push_back(ends.back());
    for (int i = 0; i < 3 && shares[OpenRuns::resumed] > 0; ++i) {
      places_.push_back(draw_recent(ends, random));
    }
  }
  for (int round = 0; round < 2; ++round) {
    for (const ReuseTarget& target : targets_) {
      const auto place =
          target.sees(request) ? target.suggest(request.sectors, random) : std::nullopt;
      if (place) places_.push_back(place->exact ? place->sector : aligned(place->sector, shift));
    }
    if (const auto end = writes && sweeps_ ? sweeps_->suggest(random) : std::nullopt) {
      // A sweep may overlap itself, as a log does that rewrites its last sectors, if there is a
      // curve to say how often.
      const std::uint64_t overlap = std::min(*end, random.below(request.sectors / 2 + 1));
      places_.push_back(round == 0 || targets_.empty() ? *end : aligned(*end - overlap, shift));
    }
  }
}

double Locality::gain(const Request& request) const {
  const bool writes = request.op == HostOp::write;
  const OpenRuns::Start start = state_.open.start_of(writes, request.sector);
  double sum = gain_noise * state_.starts_owed.at(index_of_kind(request)).at(start) +
               state_.crossings_owed * crossings_of(request);
  for (const ReuseTarget& target : targets_) {
    if (target.sees(request)) sum += target.gain(request);
  }
  return writes && sweeps_ ? sum + sweeps_->gain(request) : sum;
}

void Locality::place(Request& request) {
  const std::uint32_t shift = shifts_.draw(state_.random);
  Request trial = request;
  trial.sector = aligned(request.sector, shift);
  const double crossings_drawn = crossings_of(trial);
  places_.assign(1, trial.sector);
  gather_places(request, shift);

  // Curves that contradict the sequential share must not outvote it.
  const bool writes = request.op == HostOp::write;
  const bool ran_on_enough =
      state_.starts_owed.at(index_of_kind(request))[OpenRuns::sequential] < -most_ahead;
  double best = -std::numeric_limits<double>::infinity();
  for (const std::uint64_t sector : places_) {
    if (sector < span_.begin || sector + request.sectors > span_.end) continue;
    if (ran_on_enough && state_.open.start_of(writes, sector) == OpenRuns::sequential) continue;
    trial.sector = sector;
    // With Gumbel noise, a place wins in proportion to the exponential of its gain.
    const double score =
        gain(trial) - gain_noise * std::log(-std::log1p(-state_.random.fraction()));
    if (score <= best) continue;
    best = score;
    request.sector = sector;
  }
  // Bounded, since runs have an alignment of their own, which is not to cost the curves anything.
  constexpr double most_owed = 1e4;
  state_.crossings_owed = std::clamp(
      state_.crossings_owed + crossings_drawn - crossings_of(request), -most_owed, most_owed);
}

void Locality::record(const Request& request) {
  const bool writes = request.op == HostOp::write;
  const auto& shares = start_shares_.at(index_of_kind(request));
  auto& owed = state_.starts_owed.at(index_of_kind(request));
  for (std::size_t start = 0; start < owed.size(); ++start) owed.at(start) += shares.at(start);
  owed.at(state_.open.add(writes, request.sector, request.sector + request.sectors)) -= 1;
  for (ReuseTarget& target : targets_) {
    if (target.sees(request)) target.record(request);
  }
  if (writes && sweeps_) sweeps_->record(request);
}

std::string Locality::description() const {
  std::vector<std::string> parts;
  for (const ReuseTarget& target : targets_) {
    if (target.curve().points().empty()) continue;
    const auto [depth, hits] = target.curve().points().back();
    parts.push_back(fmt::format("{:.4g}% of {} pieces {} within {}", 100 * hits,
                                readable_size(target.grain_bytes()),
                                target.kind().writes_only ? "rewritten" : "reused",
                                readable_size(depth * target.grain_bytes())));
  }
  return parts.empty() ? "" : "Its locality: " + join(parts, ", ") + ".";
}

std::vector<std::string> Locality::warnings() const {
  for (const ReuseTarget& target : targets_) {
    if (target.curve().hits_left_out() < 0.01) continue;
    return {fmt::format(
        "{}: {:.0f}% of its distances exceed the {} addressed, and come out shorter. Use a larger "
        "span or drive, or a smaller workload.reuse_scale.",
        target.kind().curve.key(), 100 * target.curve().hits_left_out(),
        readable_size((span_.end - span_.begin) * sector_size))};
  }
  return {};
}

}  // namespace ssdtlm
