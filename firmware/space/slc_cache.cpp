#include "firmware/space/slc_cache.hpp"

#include <fmt/format.h>

#include "firmware/superblocks/superblocks.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting slc_cache_setting{
    {.key = "slc.cache",
     .initial = "auto",
     .plain = "off",
     .choices = one_of({"auto", "on", "off"}),
     .description = "The host's writes go to superblocks in SLC mode first, and are folded into "
                    "the others when the drive is idle or needs the room. `auto` is on if "
                    "`slc.fixed` or `slc.borrowed` gives it a size, and it can work."}};
const NumberSetting slc_fixed{
    {.key = "slc.fixed",
     .initial = "0",
     .min = "0",
     .max = "1",
     .description = "What the cache can always hold, as a share of the exported capacity, rounded "
                    "down to superblocks. They come out of the spare."}};
const NumberSetting slc_borrowed{
    {.key = "slc.borrowed",
     .initial = "0",
     .min = "0",
     .max = "1",
     .description = "What it can hold beyond that, as far as the drive has free superblocks."}};
const ChoiceSetting slc_when_full{
    {.key = "slc.when_full",
     .initial = "bypass",
     .choices = one_of({"bypass", "fold"}),
     .description = "`bypass`: writes go past a full cache, which is folded as the drive runs out "
                    "of free blocks. `fold`: they wait for it to be folded, and go through it."}};

}  // namespace

SlcCacheSize SlcCacheSize::of(const FirmwareContext& context) {
  if (context.superblocks == nullptr || context.settings.get(slc_cache_setting) != "on") return {};
  const Geometry& geometry = context.geometry;
  const double slots_of_one_in_each_set = 1.0 * context.superblocks->map().layout(true).pages() *
                                          geometry.slots_per_page * geometry.planes;
  const auto blocks = [&](const NumberSetting& share) {
    return static_cast<std::uint32_t>(context.settings.get(share) * context.units /
                                      slots_of_one_in_each_set);
  };
  const SlcCacheSize size{blocks(slc_fixed), blocks(slc_borrowed),
                          context.settings.get(slc_when_full) == "fold"};
  if (!size.any()) {
    throw InputError(
        fmt::format("slc.cache: slc.fixed or slc.borrowed must be at least {:.3g}, for a "
                    "superblock on each die",
                    slots_of_one_in_each_set / context.units * 1.005));
  }
  const auto bytes = static_cast<std::uint64_t>(slots_of_one_in_each_set) * geometry.slot_size;
  context.statistics.constant("slc.fixed_bytes", "What the cache can always hold.",
                              size.fixed * bytes);
  context.statistics.constant("slc.borrowed_bytes", "What it can hold beyond that, at most.",
                              size.borrowed * bytes);
  return size;
}

}  // namespace ssdtlm
