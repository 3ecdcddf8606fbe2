#include "tb/stimulus/model/curve_fit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/stimulus/workload/size_mix.hpp"

namespace ssdtlm {
namespace {

using CurvePoints = std::vector<ReuseCurve::Point>;

std::uint64_t rounded_depth(std::uint64_t depth) {
  const std::uint64_t step = std::max<std::uint64_t>(std::bit_floor(depth) / 8, 1);
  return divide_up(depth, step) * step;
}

/// Whether the generator needs no point between these two: they are near enough for it to be held
/// to the curve, and what it interpolates is within a point of the hit ratios between them.
bool can_skip_between(const CurvePoints& points, std::size_t from, std::size_t to) {
  const auto [near, low] = points[from];
  const auto [far, high] = points[to];
  if (high - low > 0.1 || (far > 4 * near && high - low > 0.005)) return false;
  const auto log_of = [&, near = near](std::uint64_t depth) {
    return std::log(static_cast<double>(depth + 1) / static_cast<double>(near + 1));
  };
  for (std::size_t i = from + 1; i < to; ++i) {
    const double line = low + (high - low) * log_of(points[i].depth) / log_of(far);
    if (std::abs(line - points[i].hit_ratio) > 0.01) return false;
  }
  return true;
}

}  // namespace

CurveFit::CurveFit(const Settings& settings, const ReuseKind& kind)
    : kind_(&kind), grain_(whole_sectors(settings, kind.grain)) {}

std::uint32_t CurveFit::key_of(std::uint32_t device, std::uint64_t grain) {
  constexpr std::uint32_t group_size = 64;
  const auto [group, is_new] = groups_.try_emplace(grain / group_size * max_trace_devices + device,
                                                   static_cast<std::uint32_t>(groups_.size()));
  if (is_new && groups_.size() > most_grains / group_size) {
    throw InputError(fmt::format("{}: the trace touches too many pieces of {}; make it larger",
                                 kind_->grain.key(), readable_size(grain_bytes())));
  }
  return group->second * group_size + static_cast<std::uint32_t>(grain % group_size);
}

bool CurveFit::has_seen(const TraceRecord& record) {
  return stack_.depth_of(key_of(record.device, record.first_sector() / grain_)) != LruStack::never;
}

void CurveFit::add(const TraceRecord& record) {
  if (kind_->writes_only && record.op != HostOp::write) return;
  for (std::uint64_t grain = record.first_sector() / grain_; grain * grain_ < record.end_sector();
       ++grain) {
    if (kind_ == &sweep_kind()) {
      add_to_sweep(record.device, grain);
    } else {
      count(stack_.use({key_of(record.device, grain), 0}));
    }
  }
}

void CurveFit::add_to_sweep(std::uint32_t device, std::uint64_t grain) {
  // Beyond this, a sweep's length is nothing to a flash block.
  constexpr std::uint32_t longest = 4096;
  const std::uint32_t before = grain == 0 ? 0 : sweeps_.length_at(key_of(device, grain - 1));
  if (!sweeps_.write(key_of(device, grain), before)) return;
  count(before < longest ? before + 1 : LruStack::never);
}

void CurveFit::count(std::uint64_t depth) {
  ++touches_;
  if (depth == LruStack::never) return;
  ++hits_[rounded_depth(depth)];
  deepest_ = std::max(deepest_, depth);
}

std::string CurveFit::curve() const {
  if (touches_ == 0) return "";
  // Every depth has a point, so that a cliff stays where it is.
  CurvePoints points;
  std::uint64_t hits = 0;
  const std::uint64_t deepest = deepest_ == 0 ? stack_.size() : deepest_;
  for (std::uint64_t depth = 1; depth <= rounded_depth(deepest); depth = rounded_depth(depth + 1)) {
    if (const auto found = hits_.find(depth); found != hits_.end()) hits += found->second;
    points.push_back(
        {std::min(depth, deepest), static_cast<double>(hits) / static_cast<double>(touches_)});
  }
  std::vector<std::string> parts;
  for (std::size_t kept = 0; kept < points.size();) {
    parts.push_back(fmt::format(
        "{}:{:.4g}", format_quantity(points[kept].depth * grain_bytes(), Dimension::size),
        std::round(1e4 * points[kept].hit_ratio) / 100));
    std::size_t next = kept + 1;
    while (next + 1 < points.size() && can_skip_between(points, kept, next + 1)) ++next;
    kept = next;
  }
  return join(parts, ",");
}

}  // namespace ssdtlm
