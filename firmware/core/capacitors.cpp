#include "firmware/core/capacitors.hpp"

#include "hw/base/table_memory.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const DurationSetting power_hold_up{
    {.key = "power.hold_up",
     .initial = "0s",
     .max = "60s",
     .word = "enough",
     .word_value = enough_hold_up.count(),
     .description = "How long capacitors keep the drive running, to write out its buffer. With "
                    "`enough` they last until it has."}};
const ChoiceSetting power_free_flush{
    {.key = "power.free_flush",
     .initial = "auto",
     .plain = "off",
     .choices = one_of({"auto", "on", "off"}),
     .description = "A flush and FUA do no flash work, since the capacitors will. `auto` is on "
                    "with `power.hold_up=enough`. `on` relies on a given time too, and a cut for "
                    "which that is too short is reported."}};

}  // namespace

Time hold_up_time(const Settings& settings) { return settings.get(power_hold_up); }

bool flushes_are_free(const Settings& settings) {
  const std::string choice = settings.get(power_free_flush);
  if (settings.holds(power_hold_up.key(), "0s")) {
    if (choice != "on") return false;
    throw InputError(
        "power.free_flush: `on` needs capacitors to write out the buffer; give power.hold_up");
  }
  if (host_memory_bytes(settings) != 0) {
    throw InputError(
        "power.hold_up: the drive's capacitors do not keep up the host's memory, and with "
        "memory.tables=host it cannot write out its buffer without that");
  }
  const bool relies =
      choice == "auto" ? settings.holds(power_hold_up.key(), "enough") : choice == "on";
  if (relies) settings.note_read(power_hold_up.key());
  return relies;
}

}  // namespace ssdtlm
