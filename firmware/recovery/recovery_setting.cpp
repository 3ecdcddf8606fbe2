#include "firmware/recovery/recovery_setting.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting ftl_recovery{
    {.key = "ftl.recovery",
     .initial = "auto",
     .plain = "for-cuts",
     .choices = one_of({"auto", "for-cuts", "on", "oob-only", "off"}),
     .description = "Whether the firmware writes what it needs to recover from a power cut: its "
                    "trims, erase counts and bad blocks. `auto` is on where the scheme can "
                    "recover, and `for-cuts` only in a run that asks for a cut. `oob-only` "
                    "recovers from the spare areas alone, and so loses those three."}};

}  // namespace

bool saves_records(const Settings& settings) { return settings.get(ftl_recovery) == "on"; }

bool prepares_for_recovery(const Settings& settings) {
  return saves_records(settings) || settings.get(ftl_recovery) == "oob-only";
}

}  // namespace ssdtlm
