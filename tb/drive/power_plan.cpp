#include "tb/drive/power_plan.hpp"

#include "hw/base/nand_limits.hpp"
#include "hw/base/util/errors.hpp"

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
     .description =
         "Sets the drive up as for a cut, though none is asked for. A snapshot of such a "
         "drive serves runs with cuts and without."}};

}  // namespace

PowerSpan power_span(const Settings& settings) {
  return {settings.get(power_cut_after), settings.get(power_cut_at_operation)};
}

bool power_will_be_cut(const Settings& settings) {
  const PowerSpan span = power_span(settings);
  return settings.get(power_expect_cuts) || span.time != Time{} || span.operations != 0;
}

void fill_stored_settings(Settings& settings) {
  if (!settings.given("ftl.recovery") && power_will_be_cut(settings))
    settings.set("ftl.recovery", "oob-only");
  settings.fill_with_plain();
}

Settings suit_recovery_to_cuts(Settings settings) {
  if (!power_will_be_cut(settings)) {
    if (settings.holds("ftl.recovery", "for-cuts")) settings.set("ftl.recovery", "off");
    return settings;
  }
  if (settings.holds("ftl.recovery", "off")) {
    throw InputError(
        "ftl.recovery: with `off` the drive cannot recover from the power cut that "
        "power.cut_after, power.cut_at_operation or power.expect_cuts asks for");
  }
  if (a_die_will_fail(settings)) {
    throw InputError(
        "nand.failed_die: it cannot be combined with power cuts. An open stripe has its parity "
        "only "
        "in RAM, so a cut would lose its pages on that die");
  }
  if (!settings.holds("ftl.recovery", "oob-only")) settings.set("ftl.recovery", "on");
  return settings;
}

}  // namespace ssdtlm
