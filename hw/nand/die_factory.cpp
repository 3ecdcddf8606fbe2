#include "hw/nand/die_factory.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

const ChoiceSetting nand_model{
    {.key = "nand.model",
     .initial = "datasheet",
     .choices = Registry<DieFactory>::names,
     .description = "The model of the dies' timing; see `ssdtlm list dies`."}};

struct FeatureSwitch {
  bool DieFeatures::*feature;
  const char* key;
  const char* off;
};

constexpr auto feature_switches = std::to_array<FeatureSwitch>({
    {&DieFeatures::multi_plane, "flash.multi_plane", "false"},
    {&DieFeatures::cache_read, "flash.cache_read", "false"},
    {&DieFeatures::cache_program, "flash.cache_program", "false"},
    {&DieFeatures::suspend, "flash.suspend", "none"},
    {&DieFeatures::copy_back, "gc.copy_back", "false"},
    {&DieFeatures::plane_reads, "flash.plane_reads", "false"},
    {&DieFeatures::partial_reads, "flash.partial_reads", "false"},
});

}  // namespace

const DieFactory& chosen_die(const Settings& settings) {
  return Registry<DieFactory>::find(settings.get(nand_model));
}

bool die_lacks(const Settings& settings, std::string_view key) {
  return std::ranges::any_of(feature_switches, [&](const FeatureSwitch& each) {
    return each.key == key && !(chosen_die(settings).features.*each.feature);
  });
}

Settings limit_to_die_features(Settings settings) {
  const DieFactory& die = chosen_die(settings);
  for (const auto& [feature, key, off] : feature_switches) {
    if (die.features.*feature || settings.holds(key, off)) continue;
    if (settings.given(key)) {
      throw InputError(
          fmt::format("{}: the die `{}` has no such command; set it to {}", key, die.name, off));
    }
    settings.set(key, off);
    settings.note_read(key);
  }
  return settings;
}

}  // namespace ssdtlm
