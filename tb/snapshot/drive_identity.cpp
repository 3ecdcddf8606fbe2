#include "tb/snapshot/drive_identity.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <xxhash.h>

#include "firmware/recovery/power_settings.hpp"
#include "hw/base/errors.hpp"
#include "hw/base/text.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/extension/identity.hpp"
#include "tb/snapshot/neutral_settings.hpp"
#include "tb/workload/workload.hpp"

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

FirstWrites FirstWrites::of(RequestSource& writes) {
  FirstWrites all;
  SectorSpan extent;
  const auto end_extent = [&] {
    if (extent.begin == extent.end) return;
    const std::string text = fmt::format("{}-{}", extent.begin, extent.end);
    all.hash = XXH3_64bits_withSeed(text.data(), text.size(), all.hash);
  };
  for (Request write; writes.next(write); all.sectors += write.sectors) {
    if (write.sector != extent.end) {
      end_extent();
      extent.begin = write.sector;
    }
    extent.end = write.sector + write.sectors;
  }
  end_extent();
  return all;
}

DriveIdentity DriveIdentity::of(const DriveModel& drive, FirstWrites first_writes) {
  DriveIdentity identity{.version = SSDTLM_VERSION,
                         .simulator = simulator_hash(),
                         .expects_cuts = power_will_be_cut(drive.settings()),
                         .first_writes = first_writes};
  for (const auto& [key, spec] : declared_settings()) {
    if (bearing_of(key, drive) != Bearing::direct) continue;
    const SettingValue value = drive.settings().value(key);
    identity.settings.push_back({key, spec.format(value), value == spec.parse(spec.initial)});
  }
  return identity;
}

void DriveIdentity::persist(Archive& archive) {
  archive.section("identity");
  archive(version, simulator, settings, expects_cuts, first_writes.sectors, first_writes.hash);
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
  const DriveIdentity run = of(drive, writes);
  for (const auto& [key, value, is_default] : run.settings) {
    if (!is_default && std::ranges::find(settings, key, &Entry::key) == settings.end())
      lines.push_back(contrast(key, "not set", quote(value)));
  }
  if (expects_cuts != run.expects_cuts) {
    const auto word = [](bool set) { return set ? "set" : "'never'"; };
    lines.push_back(contrast("power.cut_after or power.cut_at_operation", word(expects_cuts),
                             word(run.expects_cuts)));
  }
  if (lines.empty() && first_writes != writes) {
    const auto pages = [&](const FirstWrites& each) {
      return fmt::format("{} pages with the hash {:016x}",
                         each.sectors / drive.geometry().sectors_per_page(), each.hash);
    };
    lines.push_back(
        contrast("what precondition.mode writes for the load", pages(first_writes), pages(writes)));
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
