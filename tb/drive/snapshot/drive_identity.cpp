#include "tb/drive/snapshot/drive_identity.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <xxhash.h>

#include "hw/base/settings/former_value.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "hw/nand/die_factory.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/drive/power_plan.hpp"
#include "tb/drive/snapshot/neutral_settings.hpp"

namespace ssdtlm {
namespace {

std::string contrast(std::string_view what, std::string_view there, std::string_view here) {
  return fmt::format("{} is {} in the snapshot, and {} here", what, there, here);
}

/// A stored text may name a choice that this program lacks.
bool spells(const SettingSpec& spec, const std::string& text, const SettingValue& value) {
  try {
    return spec.parse(text) == value;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

DriveIdentity DriveIdentity::of(const Settings& given, const DriveModel& drive,
                                FirstWrites first_writes, std::string simulator) {
  DriveIdentity identity{.version = SSDTLM_VERSION,
                         .simulator = std::move(simulator),
                         .expects_cuts = power_will_be_cut(drive.settings()),
                         .first_writes = first_writes};
  for (const auto& [key, spec] : declared_settings()) {
    if (describes_drive(key, drive)) identity.config[key] = spec.format(given.value(key));
    if (bearing_of(key, drive) != Bearing::direct) continue;
    const SettingValue value = drive.settings().value(key);
    identity.settings.push_back({key, spec.format(value), value == spec.plain_value()});
  }
  return identity;
}

void DriveIdentity::persist(Archive& archive) {
  const unsigned stored_version = archive.section("identity", 2);
  archive(version, simulator, settings, expects_cuts, first_writes.sectors, first_writes.hash);
  if (stored_version == 1) {
    upgrade_from_version_1();
  } else {
    std::vector<std::pair<std::string, std::string>> pairs(config.begin(), config.end());
    archive.list(pairs, [&](auto& pair) { archive(pair.first, pair.second); });
    config.insert(pairs.begin(), pairs.end());
  }
  for (const auto& [key, former] : Registry<FormerValue>::all()) {
    if (std::ranges::find(settings, key, &Entry::key) != settings.end() || is_of_load(key))
      continue;
    if (!is_of_timed_hardware(key)) settings.push_back({key, former.value});
    config.try_emplace(key, former.value);
  }
  // A drive from before that setting had no records, and marked its spare areas if it expected
  // cuts.
  if (std::ranges::find(settings, "ftl.recovery", &Entry::key) != settings.end()) return;
  settings.push_back({"ftl.recovery", expects_cuts ? "oob-only" : "off"});
  if (expects_cuts) config["ftl.recovery"] = "oob-only";
}

/// It has only the settings that must agree, and `auto` for a mapping unit of one page.
void DriveIdentity::upgrade_from_version_1() {
  for (const Entry& entry : settings) config[entry.key] = entry.value;
  for (Entry& entry : settings) {
    if (entry.key == "ftl.mapping_unit" && entry.value == "auto")
      entry.value = config["geometry.page_size"];
  }
}

void DriveIdentity::complete(Settings& run) const {
  const auto stored = [this](const SettingSpec& spec) {
    return config.contains(spec.key) ? config.at(spec.key) : spec.plain;
  };
  // To ask for other defaults than the drive's is to give the settings that follow from them.
  const bool other_defaults =
      run.given("defaults") && !run.holds("defaults", stored(find_setting("defaults")));
  if (config.contains("nand.model") && !run.given("nand.model"))
    run.set("nand.model", config.at("nand.model"));
  for (const auto& [key, spec] : declared_settings()) {
    const bool known = spec.plain.empty() ? config.contains(key) : !other_defaults;
    if (known && !run.given(key) && !die_lacks(run, key)) run.set(key, stored(spec));
  }
  if (expects_cuts && !power_will_be_cut(run) && !run.given("power.expect_cuts"))
    run.set("power.expect_cuts", "true");
}

std::vector<std::string> DriveIdentity::differences(const DriveModel& drive,
                                                    FirstWrites writes) const {
  std::vector<std::string> lines;
  // A setting that only one of the two programs has must be at its default.
  for (const auto& [key, value, is_default] : settings) {
    const auto declared = declared_settings().find(key);
    if (declared == declared_settings().end()) {
      if (!is_default) lines.push_back(contrast(quote(key), quote(value), "not known"));
    } else if (const SettingValue here = drive.settings().value(key);
               !spells(declared->second, value, here)) {
      lines.push_back(contrast(key, quote(value), quote(declared->second.format(here))));
    }
  }
  const DriveIdentity run = of(drive.settings(), drive, writes, simulator);
  for (const auto& [key, value, is_default] : run.settings) {
    if (!is_default && std::ranges::find(settings, key, &Entry::key) == settings.end())
      lines.push_back(contrast(key, "not set", quote(value)));
  }
  if (expects_cuts != run.expects_cuts) {
    const auto word = [](bool set) { return set ? "set" : "not set"; };
    lines.push_back(contrast("power.cut_after, power.cut_at_operation or power.expect_cuts",
                             word(expects_cuts), word(run.expects_cuts)));
  }
  if (lines.empty() && first_writes != writes) {
    const auto pages = [&](const FirstWrites& each) {
      return fmt::format("{} pages with the hash {:016x}",
                         each.sectors / drive.geometry().sectors_per_page(), each.hash);
    };
    lines.push_back(
        contrast("what precondition.mode writes for the load", pages(first_writes), pages(writes)) +
        "; give the load that it was saved with");
  }
  return lines;
}

std::string DriveIdentity::key() const {
  std::string text =
      fmt::format("{} {} {} {}", simulator, expects_cuts, first_writes.sectors, first_writes.hash);
  for (const Entry& entry : settings)
    text += fmt::format(" {} {} {}", entry.key, entry.value.size(), entry.value);
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace ssdtlm
