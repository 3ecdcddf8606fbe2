#include "hw/base/table_memory.hpp"

namespace ssdtlm {
namespace {

const SizeSetting nvme_host_memory{
    {.key = "nvme.host_memory",
     .initial = "64MiB",
     .min = "4KiB",
     .max = "1TiB",
     .description = "The host memory buffer (HMB) of `memory.tables=host`. A scheme whose tables "
                    "exceed it is refused, and a map cache grows into it."}};

}  // namespace

const ChoiceSetting memory_tables{
    {.key = "memory.tables",
     .initial = "dram",
     .choices = one_of({"dram", "sram", "host"}),
     .description = "Where the firmware's tables and caches lie. With `host` the scheme's tables "
                    "are in `nvme.host_memory`, and lists and indexes in the SRAM."}};

std::uint64_t host_memory_bytes(const Settings& settings) {
  // DRAM and SRAM differ only in time, so one snapshot serves both.
  if (settings.unwatched().get(memory_tables) != "host") return 0;
  settings.depend_on(memory_tables.key());
  return settings.get(nvme_host_memory);
}

}  // namespace ssdtlm
