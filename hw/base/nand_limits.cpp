#include "hw/base/nand_limits.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "hw/base/random.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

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
const NumberSetting nand_bit_error_rate{
    {.key = "nand.bit_error_rate",
     .initial = "0",
     .min = "0",
     .max = "0.5",
     .description = "The raw bit error rate of a new block; 0 turns errors off."}};
const DurationSetting nand_initial_age{
    {.key = "nand.initial_age",
     .initial = "0s",
     .max = "200d",
     .description = "The age of the preconditioned data at the start of the run, for its bit "
                    "errors and its refresh."}};
const TextSetting nand_failed_die{
    {.key = "nand.failed_die",
     .initial = "none",
     .description = "A die that fails, as CHANNEL.CHIP.DIE, such as `2.0.1`; or `none`. It needs "
                    "parity that covers a die."}};
const DurationSetting nand_die_fails_after{
    {.key = "nand.die_fails_after",
     .initial = "0s",
     .max = "200d",
     .description = "When that die fails, from the start of the timed run."}};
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

DiePosition die_named(const std::string& name, const Geometry& geometry) {
  for (std::uint32_t channel = 0; channel < geometry.channels; ++channel) {
    for (std::uint32_t die = 0; die < geometry.dies_per_channel(); ++die) {
      const DiePosition at = geometry.die_position(channel, die);
      if (name == fmt::format("{}.{}.{}", at.channel, at.chip, at.die)) return at;
    }
  }
  throw InputError(fmt::format(
      "nand.failed_die: {} is no die of this drive; give CHANNEL.CHIP.DIE, from 0.0.0 to {}.{}.{}, "
      "or none",
      quote(name), geometry.channels - 1, geometry.chips_per_channel - 1,
      geometry.dies_per_chip - 1));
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
  // It also counts where it has led `auto` to programs of single pages.
  const std::uint32_t pages = settings.get32(nand_bits_per_cell);
  if (settings.get(flash_one_shot) != "on") return 1;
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

double fresh_bit_error_rate(const Settings& settings) { return settings.get(nand_bit_error_rate); }

bool has_bit_errors(const Settings& settings) {
  return !settings.holds(nand_bit_error_rate.key(), "0");
}

Time initial_data_age(const Settings& settings) { return settings.get(nand_initial_age); }

bool a_die_will_fail(const Settings& settings) { return settings.get(nand_failed_die) != "none"; }

std::optional<Time> die_fails_after(const Settings& settings, const Geometry& geometry,
                                    DiePosition position) {
  if (!a_die_will_fail(settings)) return std::nullopt;
  const DiePosition failing = die_named(settings.get(nand_failed_die), geometry);
  if (geometry.listing_index(failing) != geometry.listing_index(position)) return std::nullopt;
  return settings.get(nand_die_fails_after);
}

std::uint32_t rated_endurance(const Settings& settings) { return settings.get32(nand_endurance); }

std::uint32_t copy_back_limit(const Settings& settings) {
  return settings.get32(nand_copy_back_limit);
}

}  // namespace ssdtlm
