#include "hw/base/accelerator_settings.hpp"

namespace ssdtlm {
namespace {

struct AcceleratorSpec {
  std::string name;
  std::string purpose;
  std::string items;
  std::string latency;
  std::string rate;
};

AcceleratorSettings declare_accelerator(const AcceleratorSpec& spec) {
  const std::string group = "accelerators." + spec.name;
  return {
      .name = group,
      .enabled =
          FlagSetting{{.key = group + ".enabled", .initial = "false", .description = spec.purpose}},
      .latency =
          DurationSetting{{.key = group + ".latency",
                           .initial = spec.latency,
                           .max = "1s",
                           .description = "From when it has taken in a job's last item until "
                                          "the job's result."}},
      .rate = FrequencySetting{{.key = group + ".rate",
                                .initial = spec.rate,
                                .min = "1kHz",
                                .max = "1000GHz",
                                .word = "unlimited",
                                .description = spec.items + " that it takes in each second."}},
      .queue_depth = CountSetting{{.key = group + ".queue_depth",
                                   .initial = "16",
                                   .min = "1",
                                   .max = "65536",
                                   .description = "Jobs that it holds at once, waiting or under "
                                                  "way. Further threads wait for a place."}}};
}

}  // namespace

const AcceleratorSettings map_lookup_accelerator = declare_accelerator(
    {.name = "map_lookup",
     .purpose = "An accelerator translates addresses, in place of `cycles.map_lookup`.",
     .items = "Mapping units",
     .latency = "20ns",
     .rate = "250MHz"});

const AcceleratorSettings victim_search_accelerator = declare_accelerator(
    {.name = "victim_search",
     .purpose = "An accelerator searches for victims, in place of `cycles.victim_search`.",
     .items = "Blocks, or lists of blocks,",
     .latency = "20ns",
     .rate = "1GHz"});

const AcceleratorSettings gc_copy_accelerator = declare_accelerator(
    {.name = "gc_copy",
     .purpose = "An accelerator copies the valid slots of victims and merges, in place of "
                "`cycles.gc_slot` and the `cycles.flash_op` of their reads and programs.",
     .items = "Slots",
     .latency = "100ns",
     .rate = "50MHz"});

}  // namespace ssdtlm
