#include "hw/base/nand_limits.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "hw/base/random.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const NumberSetting factory_bad_share{
    {.key = "nand.factory_bad_blocks",
     .initial = "0",
     .min = "0",
     .max = "0.5",
     .description = "The share of each plane's blocks that is bad from the start, rounded up. They "
                    "come out of the spare."}};
const NumberSetting grown_bad_share{
    {.key = "nand.grown_bad_blocks",
     .initial = "0.01",
     .min = "0",
     .max = "0.5",
     .description = "The greatest share of a plane's blocks that can fail in use, rounded up: the "
                    "maker's guarantee. The firmware sets that many aside."}};
const NumberSetting program_failure_rate{
    {.key = "nand.program_failure_rate",
     .initial = "0",
     .min = "0",
     .max = "1",
     .description = "The chance that a program fails, and its block goes bad."}};
const NumberSetting erase_failure_rate{
    {.key = "nand.erase_failure_rate",
     .initial = "0",
     .min = "0",
     .max = "1",
     .description = "The chance that an erase fails, and its block goes bad."}};
const CountSetting nand_endurance{
    {.key = "nand.endurance",
     .initial = "3000",
     .min = "1",
     .max = "100000000",
     .description = "The program and erase cycles for which a block is rated."}};
const CountSetting nand_copy_back_limit{
    {.key = "nand.copy_back_limit",
     .initial = "4",
     .min = "1",
     .max = "255",
     .description = "How often in a row a page may be moved by copy-back, which bypasses ECC. A "
                    "die refuses one more."}};
const CountSetting nand_bits_per_cell{
    {.key = "nand.bits_per_cell",
     .initial = "3",
     .min = "1",
     .max = "5",
     .description = "The pages of a word line, for one-shot programs and SLC mode."}};
const ChoiceSetting flash_one_shot{
    {.key = "flash.one_shot",
     .initial = "auto",
     .plain = "off",
     .choices = one_of({"auto", "on", "off"}),
     .description = "The pages of a word line are loaded together, and programmed in the sum of "
                    "their `nand.t_program`. It needs superblocks, and blocks of whole word lines. "
                    "`auto` also asks for a write buffer."}};

std::uint32_t share_of_plane(double share, const Geometry& geometry) {
  constexpr double binary_rounding = 1e-9;
  return static_cast<std::uint32_t>(
      std::max(0.0, std::ceil(share * geometry.blocks_per_plane - binary_rounding)));
}

}  // namespace

std::uint32_t factory_bad_blocks_per_plane(const Settings& settings, const Geometry& geometry) {
  return share_of_plane(settings.get(factory_bad_share), geometry);
}

std::vector<std::uint32_t> factory_bad_blocks(const Settings& settings, const Geometry& geometry,
                                              PlaneId plane) {
  const std::uint32_t count = factory_bad_blocks_per_plane(settings, geometry);
  if (count == 0) return {};
  Random random(settings, "bad blocks of plane " + std::to_string(raw(plane)));
  std::set<std::uint32_t> bad;
  while (bad.size() < count)
    bad.insert(static_cast<std::uint32_t>(random.below(geometry.blocks_per_plane)));
  return {bad.begin(), bad.end()};
}

FailureRates failure_rates(const Settings& settings) {
  return {settings.get(program_failure_rate), settings.get(erase_failure_rate)};
}

std::uint32_t most_grown_bad_blocks_per_plane(const Settings& settings, const Geometry& geometry) {
  const FailureRates rates = failure_rates(settings);
  return rates.program == 0 && rates.erase == 0
             ? 0
             : share_of_plane(settings.get(grown_bad_share), geometry);
}

std::uint32_t pages_per_program(const Settings& settings, const Geometry& geometry) {
  if (settings.get(flash_one_shot) != "on") return 1;
  const std::uint32_t pages = settings.get32(nand_bits_per_cell);
  if (geometry.pages_per_block % pages == 0) return pages;
  throw InputError(
      fmt::format("flash.one_shot: it needs blocks of whole word lines, and "
                  "geometry.pages_per_block, {}, is no "
                  "multiple of nand.bits_per_cell, {}",
                  geometry.pages_per_block, pages));
}

std::uint32_t slc_pages_per_block(const Settings& settings, const Geometry& geometry) {
  return geometry.pages_per_block / settings.get32(nand_bits_per_cell);
}

std::uint32_t rated_endurance(const Settings& settings) { return settings.get32(nand_endurance); }

std::uint32_t copy_back_limit(const Settings& settings) {
  return settings.get32(nand_copy_back_limit);
}

}  // namespace ssdtlm
