#include "firmware/core/ram_budget.hpp"

#include <algorithm>

#include <fmt/format.h>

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
                    "write-back buffer."}};

std::uint64_t ram_taken(const FirmwareContext& context) {
  return context.claimed_ram() + context.scheme_buffer_bytes +
         std::get<std::uint64_t>(context.settings.value("buffer.size"));
}

}  // namespace

std::optional<std::uint64_t> ram_left(const FirmwareContext& context) {
  const std::uint64_t budget = context.settings.get(ram_setting);
  if (budget == 0) return std::nullopt;
  return budget - std::min(budget, ram_taken(context));
}

void close_ram_budget(FirmwareContext& context) {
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
