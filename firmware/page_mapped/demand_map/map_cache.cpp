#include "firmware/page_mapped/demand_map/map_cache.hpp"

#include <fmt/format.h>

#include "firmware/core/ram_budget.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const SizeSetting map_cache_setting{
    {.key = "ftl.map_cache",
     .initial = "auto",
     .min = "8B",
     .max = "1TiB",
     .word = "auto",
     .description = "Bytes of cached mapping in a demand-paged scheme; a DFTL entry takes 8. With "
                    "auto, what the host memory buffer or `ftl.ram` leaves, or 2MiB without "
                    "either, up to the whole map."}};

constexpr std::uint64_t unbudgeted_cache = 2U << 20U;

}  // namespace

std::uint64_t claim_map_cache(FirmwareContext& context, std::uint64_t least, std::uint64_t most) {
  std::uint64_t bytes = context.settings.get(map_cache_setting);
  if (bytes == 0) {
    // If the budget leaves too little, it is refused once all tables are known.
    bytes =
        std::clamp(ram_left(context).value_or(unbudgeted_cache / shrink_factor(context.settings)),
                   least, most);
  } else if (bytes < least) {
    throw InputError(fmt::format(
        "ftl.map_cache: this scheme caches whole translation pages, so it needs at "
        "least {}, not {}",
        format_quantity(least, Dimension::size), format_quantity(bytes, Dimension::size)));
  }
  context.claim_ram(bytes);
  return bytes;
}

}  // namespace ssdtlm
