#include "tb/observe/results/settling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

namespace ssdtlm {
namespace {

constexpr std::size_t most_marks = 640;
constexpr std::uint64_t least_requests_in_part = 10;

// SNIA's rule: over five rounds, the range is within 20% of the mean and the rise of the best line
// within 10%.
constexpr std::size_t rounds = 5;
constexpr double greatest_range = 0.2;
constexpr double usual_slope = 0.1;

// A run ends on stricter terms.
constexpr double strict_slope = 0.04;
constexpr double widest_interval = 0.02;
constexpr std::size_t batches = 10;
constexpr double students_t = 2.262;  // For 95%, and one degree of freedom less than the batches.

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

bool is_level(const std::vector<double>& values, double greatest_slope) {
  const double middle = static_cast<double>(values.size() - 1) / 2;
  double covariance = 0;
  double variance = 0;
  for (std::size_t round = 0; round < values.size(); ++round) {
    const double place = static_cast<double>(round) - middle;
    covariance += place * values[round];
    variance += place * place;
  }
  const auto [least, most] = std::ranges::minmax(values);
  const double mean = mean_of(values);
  return std::isfinite(mean) && most - least <= greatest_range * mean &&
         std::abs(covariance / variance) * 2 * middle <= greatest_slope * mean;
}

}  // namespace

Settling::Settling(const HardwareContext& hardware) : hardware_(hardware) {}

void Settling::restart() {
  written_before_ = all_bytes_written();
  now_ = {.at = hardware_.event_queue.now()};
  marks_.assign(1, now_);
  stride_ = 1;
}

void Settling::completed(const Completion& completion) {
  // What follows the end of a flow is another load.
  if (!completion.contended) return;
  const HostRequest& request = completion.command;
  const bool moves_data = request.op == HostOp::read || request.op == HostOp::write;
  const std::uint64_t bytes = moves_data ? bytes_served(request) : 0;
  now_.latency_us += to_us(completion.latency);
  now_.bytes += bytes;
  now_.bytes_written += request.op == HostOp::write ? bytes : 0;
  if ((++now_.requests & (stride_ - 1)) != 0) return;

  const auto count = [this](const char* name) { return hardware_.statistics.count(name); };
  now_.at = completion.arrival + completion.latency;
  now_.bytes_programmed = count("flash.programs.total") * hardware_.geometry.page_size;
  now_.reclaiming = count("flash.erases.total") - count("flash.erases.map") +
                    count("flash.programs.gc") + count("flash.programs.merge") +
                    count("flash.programs.fold");
  marks_.push_back(now_);
  if (marks_.size() > most_marks) {
    for (std::size_t kept = 0; kept <= most_marks / 2; ++kept) marks_[kept] = marks_[2 * kept];
    marks_.resize(most_marks / 2 + 1);
    stride_ *= 2;
  }
  if (handler_) handler_();
}

std::vector<Settling::Mark> Settling::parts(std::size_t count, std::size_t first) const {
  const std::size_t strides = marks_.empty() ? 0 : marks_.size() - 1 - first;
  std::vector<Mark> ends;
  if (strides * stride_ < count * least_requests_in_part) return ends;
  for (std::size_t part = 0; part <= count; ++part)
    ends.push_back(marks_[first + strides * part / count]);
  return ends;
}

std::vector<double> Settling::values(const std::vector<Mark>& ends, Figure figure) {
  std::vector<double> found;
  for (std::size_t part = 1; part < ends.size(); ++part)
    found.push_back(figure(ends[part - 1], ends[part]).value());
  return found;
}

bool Settling::is_steady(std::size_t first, double greatest_slope) const {
  const std::vector<Mark> ends = parts(rounds, first);
  if (ends.empty() || !is_level(values(ends, iops), greatest_slope)) return false;
  if (ends.back().bytes_written == 0) return true;
  // Writes into a buffer, an SLC cache or free blocks are level too, until those are full.
  const auto idle = std::ranges::adjacent_find(ends, {}, &Mark::reclaiming);
  return idle == ends.end() && is_level(values(ends, amplification), greatest_slope);
}

bool Settling::settled() const { return is_steady(0, usual_slope); }

bool Settling::has_warmed_up() const { return is_steady(marks_.size() / 2, usual_slope); }

bool Settling::is_precise() const {
  const auto is_narrow = [this](Figure figure) {
    const std::optional<double> width = half_width(figure);
    return width && *width <= widest_interval * figure(marks_.front(), marks_.back()).value();
  };
  return is_steady(0, strict_slope) && is_narrow(iops) &&
         (now_.bytes_written == 0 || is_narrow(amplification));
}

// A figure is a ratio of sums, not the mean of the batches' ratios, so it is their residuals that
// count.
std::optional<double> Settling::half_width(Figure figure) const {
  const std::vector<Mark> ends = parts(batches, 0);
  if (ends.empty()) return std::nullopt;
  const Ratio whole = figure(ends.front(), ends.back());
  double squares = 0;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const auto [over, under] = figure(ends[batch], ends[batch + 1]);
    squares += std::pow(over - whole.value() * under, 2);
  }
  const double width = students_t * std::sqrt(squares / (batches - 1) * batches) / whole.under;
  return std::isfinite(width) ? std::optional(width) : std::nullopt;
}

Json Settling::confidence() const {
  const auto of = [this](Figure figure) {
    const std::optional<double> width = half_width(figure);
    return width ? Json(*width) : Json();
  };
  return {{"iops", of(iops)},
          {"mb_per_s", of(mb_per_s)},
          {"mean_latency_us", of(latency)},
          {"write_amplification", of(amplification)}};
}

Settling::Ratio Settling::iops(const Mark& from, const Mark& to) {
  return {static_cast<double>(to.requests - from.requests), to_seconds(to.at - from.at)};
}

Settling::Ratio Settling::mb_per_s(const Mark& from, const Mark& to) {
  return {static_cast<double>(to.bytes - from.bytes), to_us(to.at - from.at)};
}

Settling::Ratio Settling::amplification(const Mark& from, const Mark& to) {
  return {static_cast<double>(to.bytes_programmed - from.bytes_programmed),
          static_cast<double>(to.bytes_written - from.bytes_written)};
}

Settling::Ratio Settling::latency(const Mark& from, const Mark& to) {
  return {(to.latency_us - from.latency_us), static_cast<double>(to.requests - from.requests)};
}

}  // namespace ssdtlm
