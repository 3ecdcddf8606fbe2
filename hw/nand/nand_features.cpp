#include "hw/nand/nand_features.hpp"

#include <algorithm>

#include "hw/base/geometry.hpp"

namespace ssdtlm {
namespace {

const FlagSetting flash_multi_plane{
    {.key = "flash.multi_plane",
     .initial = "true",
     .plain = "false",
     .description = "Reads, programs or erases on different planes of a die, at the same page "
                    "number, share one array time."}};
const FlagSetting flash_cache_read{
    {.key = "flash.cache_read",
     .initial = "false",
     .description = "A die senses its next page while the last one crosses the bus."}};
const FlagSetting flash_cache_program{
    {.key = "flash.cache_program",
     .initial = "false",
     .description = "A die takes its next page while it programs the last one."}};
const ChoiceSetting flash_suspend{
    {.key = "flash.suspend",
     .initial = "both",
     .plain = "none",
     .choices = one_of({"none", "erase", "program", "both"}),
     .description = "What a die suspends for a read that a request waits for."}};

const DurationsSetting nand_t_read{
    {.key = "nand.t_read",
     .initial = "55us",
     .max = "10s",
     .description =
         "tR: sensing a page. With a list, a block's pages take its page types in turn."}};
const DurationsSetting nand_t_program{
    {.key = "nand.t_program",
     .initial = "500us",
     .max = "10s",
     .description =
         "tPROG: programming a page. With a list, a block's pages take its page types in turn."}};
const DurationsSetting nand_t_erase{
    {.key = "nand.t_erase",
     .initial = "5ms",
     .max = "10s",
     .description =
         "tBERS: erasing a block. A block holds every page type, so a list's longest counts."}};
const DurationSetting nand_t_rcbsy{
    {.key = "nand.t_rcbsy",
     .initial = "3us",
     .max = "1s",
     .description = "tRCBSY: moving a sensed page to the cache register, in a cache read."}};
const DurationSetting nand_t_cbsy{
    {.key = "nand.t_cbsy",
     .initial = "12us",
     .max = "1s",
     .description = "tCBSY: moving a page out of the cache register, in a cache program."}};
const DurationSetting nand_t_suspend{
    {.key = "nand.t_suspend",
     .initial = "50us",
     .max = "1s",
     .description = "From a suspend command until the die takes reads."}};
const DurationSetting nand_t_resume{
    {.key = "nand.t_resume",
     .initial = "10us",
     .max = "1s",
     .description = "From a resume command until the program or erase makes progress again."}};

}  // namespace

NandFeatures::NandFeatures(const Settings& settings)
    : multi_plane(Geometry(settings).planes_per_die > 1 && settings.get(flash_multi_plane)),
      cache_read(settings.get(flash_cache_read)),
      cache_program(settings.get(flash_cache_program)) {
  const std::string suspend = settings.get(flash_suspend);
  suspend_program = suspend == "program" || suspend == "both";
  suspend_erase = suspend == "erase" || suspend == "both";
}

ArrayTimes::ArrayTimes(const Settings& settings)
    : t_read(settings.get(nand_t_read)),
      t_program(settings.get(nand_t_program)),
      t_erase(std::ranges::max(settings.get(nand_t_erase))) {
  const NandFeatures features(settings);
  if (features.cache_read) t_rcbsy = settings.get(nand_t_rcbsy);
  if (features.cache_program) t_cbsy = settings.get(nand_t_cbsy);
  if (features.suspend_program || features.suspend_erase) {
    t_suspend = settings.get(nand_t_suspend);
    t_resume = settings.get(nand_t_resume);
  }
}

}  // namespace ssdtlm
