#include "tb/app/run/run_length.hpp"

#include <limits>
#include <utility>

#include <fmt/format.h>

#include "hw/base/settings/former_value.hpp"
#include "hw/base/util/errors.hpp"
#include "tb/app/run/precondition.hpp"
#include "tb/drive/power_plan.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t never_open = std::numeric_limits<std::uint64_t>::max();

const CountSetting warmup_requests{
    {.key = "warmup.requests",
     .initial = "0",
     .description = "So many of the load's first requests are left out of the results."}};
const DurationSetting warmup_time{
    {.key = "warmup.time",
     .initial = "0s",
     .description = "The requests that arrive before this time are left out of the results."}};
const CountSetting max_requests{
    {.key = "steady_state.max_requests",
     .initial = "auto",
     .min = "1",
     .max = "1000000000000",
     .word = "auto",
     .other_words = {{"off", never_open}},
     .description =
         "On an aged drive, a synthetic load without a length runs until its figures have "
         "settled, or each flow has made so many requests. `auto` is 10 million, and fewer "
         "of more than 4KiB. With `off` it makes 100,000, as on any other drive."}};
const Registration<FormerValue> lengths_were_fixed{{"steady_state.max_requests", "off"}};

constexpr std::uint64_t least_warm_up = 10'000;
/// As many as any other run has, for the percentiles.
constexpr std::uint64_t least_measured = 100'000;

/// A warm-up or an end that the run chose could leave it out.
bool has_timed_event(const Settings& settings) {
  const PowerSpan cut = power_span(settings);
  return cut.time != Time{} || cut.operations != 0 || !settings.holds("nand.die_fails_after", "0s");
}

}  // namespace

RunLength::RunLength(const Settings& settings, Settling& settling)
    : settings_(settings), settling_(settling) {
  if (!starts_steady(settings) || !is_open_ended(settings) || has_timed_event(settings)) return;
  const std::uint64_t most = settings.get(max_requests);
  if (most == never_open) return;
  open_end_ = {.most_requests = most};
  settling.on_progress([this] { look(); });
}

std::optional<WarmUp> RunLength::plan_warm_up(const Load& load, std::function<void()> on_end) {
  WarmUp warm_up{.requests = settings_.get(warmup_requests),
                 .time = settings_.get(warmup_time) / shrink_factor(settings_),
                 .on_end = [this, on_end = std::move(on_end)] {
                   measuring_ = true;
                   on_end();
                 }};
  if (warm_up.requests >= load.requests()) {
    throw InputError(fmt::format("warmup.requests: {} leaves none of the load's {} to measure",
                                 warm_up.requests, load.requests()));
  }
  if (warm_up.requests == 0 && warm_up.time == Time{} && !load.ramps()) {
    if (!open_end_) return std::nullopt;
    // Of one flow's, since the others may be slower.
    warm_up.requests = load.requests() / load.flows().size() / 2;
    warm_up.ends_early = &warmed_up_;
  }
  measuring_ = false;
  return warm_up;
}

void RunLength::look() {
  if (measuring_) {
    open_end_->reached |= settling_.requests() >= least_measured && settling_.is_precise();
  } else {
    warmed_up_ |= settling_.requests() >= least_warm_up && settling_.has_warmed_up();
  }
}

}  // namespace ssdtlm
