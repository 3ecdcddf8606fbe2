#include "firmware/core/ram_budget.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/table_memory.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const SizeSetting ram_setting{
    {.key = "ftl.ram",
     .initial = "unlimited",
     .min = "1B",
     .max = "1TiB",
     .word = "unlimited",
     .description = "One RAM budget for any scheme. A scheme whose tables and `buffer.size` exceed "
                    "it is refused, a "
                    "map cache grows into it, and the whole pages that remain are added to the "
                    "write-back buffer. Tables in the host's memory do not count, and a given "
                    "`read_cache.size` does."}};

/// An automatic read cache takes nothing of a budget, and so cannot shape a snapshot.
std::uint64_t read_cache_taken(const Settings& settings) {
  const Settings unwatched = settings.unwatched();
  if (unwatched.holds("read_cache.size", "auto") || unwatched.holds("read_cache.size", "0B"))
    return 0;
  return std::get<std::uint64_t>(settings.value("read_cache.size"));
}

std::uint64_t ram_taken(const FirmwareContext& context) {
  const std::uint64_t tables = host_memory_bytes(context.settings) == 0 ? context.claimed_ram() : 0;
  return tables + context.scheme_buffer_bytes + read_cache_taken(context.settings) +
         std::get<std::uint64_t>(context.settings.value("buffer.size"));
}

void require_room_in_host(const FirmwareContext& context) {
  const std::uint64_t lent = host_memory_bytes(context.settings);
  if (lent == 0 || context.claimed_ram() <= lent) return;
  throw InputError(fmt::format(
      "nvme.host_memory: with these settings the scheme's tables need {}, not {}. A demand-paged "
      "map with ftl.map_cache=auto takes only what there is; memory.tables=dram has no limit",
      format_quantity(context.claimed_ram(), Dimension::size),
      format_quantity(lent, Dimension::size)));
}

}  // namespace

std::optional<std::uint64_t> ram_left(const FirmwareContext& context) {
  if (const std::uint64_t lent = host_memory_bytes(context.settings); lent != 0)
    return lent - std::min(lent, context.claimed_ram());
  const std::uint64_t budget = context.settings.get(ram_setting);
  if (budget == 0) return std::nullopt;
  return budget - std::min(budget, ram_taken(context));
}

void close_ram_budget(FirmwareContext& context) {
  require_room_in_host(context);
  const std::uint64_t budget = context.settings.get(ram_setting);
  if (budget == 0) return;
  if (ram_taken(context) > budget) {
    throw InputError(fmt::format("ftl.ram: with these settings the scheme needs {}, not {}",
                                 format_quantity(ram_taken(context), Dimension::size),
                                 format_quantity(budget, Dimension::size)));
  }
  const std::uint64_t rest = budget - ram_taken(context);
  const std::uint64_t buffer = rest - rest % context.geometry.page_size;
  context.scheme_buffer_bytes += buffer;
  context.statistics.constant("map.ram_to_buffer_bytes",
                              "What the scheme left of ftl.ram to the write-back buffer.", buffer);
}

}  // namespace ssdtlm
