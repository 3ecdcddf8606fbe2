#include "tb/stimulus/workload/arrivals.hpp"

#include <cmath>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting workload_arrivals{
    {.key = "workload.arrivals",
     .initial = "closed",
     .choices = one_of({"closed", "fixed", "poisson", "bursty"}),
     .description = "`closed` keeps `workload.queue_depth` requests outstanding. With the others, "
                    "requests come at a mean rate of `workload.iops`, whatever the drive does."}};
const CountSetting workload_queue_depth{{.key = "workload.queue_depth",
                                         .initial = "32",
                                         .min = "1",
                                         .max = "65536",
                                         .description = "Requests kept outstanding."}};
const NumberSetting workload_iops{{.key = "workload.iops",
                                   .initial = "10000",
                                   .min = "0.001",
                                   .max = "1e10",
                                   .description = "Mean arrivals a second in an open loop."}};
const NumberSetting workload_burst_requests{
    {.key = "workload.burst_requests",
     .initial = "100",
     .min = "1",
     .max = "1e6",
     .description = "The mean length of a burst; lengths are geometric."}};
const NumberSetting workload_burst_factor{
    {.key = "workload.burst_factor",
     .initial = "10",
     .min = "1",
     .max = "1e6",
     .description = "The rate within a burst, as a multiple of `workload.iops`. Pauses between "
                    "bursts restore the mean."}};

/// Half of what the clock holds, since the length of a random stream is known only on average.
constexpr double most_arrival_seconds = 100 * 86400.0;
/// No draw from 53 random bits is a greater multiple of an exponential distribution's mean.
constexpr double longest_draw = 37;

}  // namespace

Arrivals::Arrivals(const Settings& settings, std::uint64_t requests, const std::string& stream)
    : kind_(settings.get(workload_arrivals)), even_(kind_ == "fixed"), random_(0, "") {
  if (kind_ == "closed") {
    depth_ = settings.get32(workload_queue_depth);
    return;
  }
  iops_ = settings.get(workload_iops);
  mean_gap_ = ps_per_second / iops_;
  if (!even_) random_ = Random(settings, stream + ", arrivals");
  if (kind_ == "bursty") {
    const double length = settings.get(workload_burst_requests);
    const double factor = settings.get(workload_burst_factor);
    pause_chance_ = 1 / length;
    mean_pause_ = length * mean_gap_ * (1 - 1 / factor);
    mean_gap_ /= factor;
  }
  if (static_cast<double>(requests) / iops_ + longest_draw * mean_pause_ / ps_per_second >
      most_arrival_seconds) {
    throw InputError(
        fmt::format("workload.iops: {} requests at {} a second can last more than the "
                    "100 days that the generator has of the simulated clock",
                    requests, iops_));
  }
}

double Arrivals::exponential(double mean) { return -mean * std::log1p(-random_.fraction()); }

Time Arrivals::next() {
  const auto rounded = [](double ps) { return Time{static_cast<std::uint64_t>(std::round(ps))}; };
  if (even_) return rounded(static_cast<double>(made_++) * mean_gap_);
  const Time arrival = clock_;
  clock_ += rounded(exponential(mean_gap_));
  if (mean_pause_ > 0 && random_.chance(pause_chance_)) clock_ += rounded(exponential(mean_pause_));
  return arrival;
}

std::string Arrivals::description() const {
  if (depth_ != 0) return fmt::format("at depth {}", depth_);
  return fmt::format("at {} IOPS ({})", iops_, kind_);
}

}  // namespace ssdtlm
