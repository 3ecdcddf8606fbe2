#include "firmware/recovery/power_settings.hpp"

namespace ssdtlm {
namespace {

const DurationSetting power_cut_after{
    {.key = "power.cut_after",
     .initial = "never",
     .min = "1ns",
     .max = "86400s",
     .word = "never",
     .description = "The power fails this long after the timed run has begun, or after it has "
                    "come back."}};
const CountSetting power_cut_at_operation{
    {.key = "power.cut_at_operation",
     .initial = "never",
     .min = "1",
     .max = "1000000000000",
     .word = "never",
     .description = "The power fails halfway through this flash operation, counted at the dies "
                    "from the same moments."}};
const FlagSetting power_expect_cuts{
    {.key = "power.expect_cuts",
     .initial = "false",
     .description = "The firmware writes what recovery needs even if no cut is asked for. A "
                    "snapshot of such a drive serves runs with cuts and without."}};

}  // namespace

PowerSpan power_span(const Settings& settings) {
  return {settings.get(power_cut_after), settings.get(power_cut_at_operation)};
}

bool power_will_be_cut(const Settings& settings) {
  const PowerSpan span = power_span(settings);
  return settings.get(power_expect_cuts) || span.time != Time{} || span.operations != 0;
}

}  // namespace ssdtlm
