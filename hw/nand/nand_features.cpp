#include "hw/nand/nand_features.hpp"

#include <algorithm>
#include <cmath>

#include "hw/base/nand_limits.hpp"
#include "hw/protocol/onfi.hpp"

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
const FlagSetting flash_plane_reads{
    {.key = "flash.plane_reads",
     .initial = "true",
     .plain = "false",
     .description = "Each group of a die's planes reads its own address at its own time."}};
const CountSetting nand_planes_per_group{
    {.key = "nand.planes_per_group",
     .initial = "1",
     .min = "1",
     .max = "64",
     .description = "Neighbouring planes that read as one under `flash.plane_reads`: 1 if each is "
                    "independent, 2 if each pair is."}};
const FlagSetting flash_partial_reads{
    {.key = "flash.partial_reads",
     .initial = "true",
     .plain = "false",
     .description = "A read senses only the 4 KiB segments of its page that hold its codewords."}};
const NumberSetting nand_partial_read_ratio{
    {.key = "nand.partial_read_ratio",
     .initial = "0.8",
     .min = "0",
     .max = "1",
     .description = "The time to sense 4 KiB, as a share of the whole page's. It grows linearly "
                    "from there to the page."}};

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
const DurationSetting nand_slc_t_read{{.key = "nand.slc.t_read",
                                       .initial = "25us",
                                       .max = "10s",
                                       .description = "tR of a block in SLC mode."}};
const DurationSetting nand_slc_t_program{{.key = "nand.slc.t_program",
                                          .initial = "150us",
                                          .max = "10s",
                                          .description = "tPROG of a block in SLC mode."}};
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
  const Geometry geometry(settings);
  partial_reads = geometry.page_size > segment_size && settings.get(flash_partial_reads);
  word_line_pages = pages_per_program(settings, geometry);
}

PlaneGroups::PlaneGroups(const Settings& settings, const Geometry& geometry)
    : planes_each_(geometry.planes_per_die > 1 && settings.get(flash_plane_reads)
                       ? std::min(settings.get32(nand_planes_per_group), geometry.planes_per_die)
                       : geometry.planes_per_die),
      count_(static_cast<std::uint32_t>(divide_up(geometry.planes_per_die, planes_each_))),
      by_stride_(geometry.dies * planes_each_) {}

ArrayTimes::ArrayTimes(const Settings& settings)
    : t_read(settings.get(nand_t_read)),
      t_program(settings.get(nand_t_program)),
      t_erase(std::ranges::max(settings.get(nand_t_erase))),
      settings_(&settings),
      page_size_(Geometry(settings).page_size) {
  const NandFeatures features(settings);
  if (features.partial_reads) segment_ratio_ = settings.get(nand_partial_read_ratio);
  if (features.cache_read) t_rcbsy = settings.get(nand_t_rcbsy);
  if (features.cache_program) t_cbsy = settings.get(nand_t_cbsy);
  if (features.suspend_program || features.suspend_erase) {
    t_suspend = settings.get(nand_t_suspend);
    t_resume = settings.get(nand_t_resume);
  }
}

Time ArrayTimes::slc_read() {
  if (!t_slc_read_) t_slc_read_ = settings_ == nullptr ? Time{} : settings_->get(nand_slc_t_read);
  return *t_slc_read_;
}

Time ArrayTimes::slc_program() {
  if (!t_slc_program_)
    t_slc_program_ = settings_ == nullptr ? Time{} : settings_->get(nand_slc_t_program);
  return *t_slc_program_;
}

Time ArrayTimes::partial(Time whole, std::uint32_t sensed) const {
  if (sensed >= page_size_) return whole;
  const double left_out = static_cast<double>(page_size_ - sensed) / (page_size_ - segment_size);
  const double saved = static_cast<double>(whole.count()) * (1 - segment_ratio_) * left_out;
  return whole - Time{static_cast<std::uint64_t>(std::llrint(saved))};
}

}  // namespace ssdtlm
