// Only the scheme knows what it can work with, and it says so by refusing to be built. So each
// choice is tried on a firmware without hardware. That serves a plugin's scheme too.

#include "firmware/yielding_defaults.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "firmware/buffer/flusher.hpp"
#include "firmware/buffer/write_buffer.hpp"
#include "firmware/core/scheme_defaults.hpp"
#include "firmware/firmware.hpp"
#include "firmware/superblocks/superblock_shape.hpp"
#include "hw/base/nand_limits.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

/// Enough to build firmware on, but not to run it.
class NoHardware final : public Hal {
 public:
  void start(Duty /*duty*/, std::function<void(Task&)> /*job*/) override {}
  void set_alarm(Time /*at*/, std::function<void()> /*ring*/) override {}
  void cancel_alarm() override {}
  FlashOp& acquire_op() override { throw std::logic_error("no thread runs without hardware"); }
  void release_op(FlashOp& /*op*/) override {}
  void submit(FlashOp& /*op*/) override {}
  void move_data(HostCommand& /*command*/, std::uint32_t /*sectors*/) override {}
  void complete(HostCommand& /*command*/) override {}
};

template <class Question>
auto ask_trial(const Settings& choice, Question question) {
  const Settings settings = choice.apart();
  const Geometry geometry(settings);
  Statistics statistics;
  Signals signals;
  RandomStreams random(settings);
  NoHardware hal;
  return question(Firmware({settings, geometry, statistics, signals, random}, hal));
}

/// Nothing if it cannot be built, and otherwise whether it leaves its blocks to a FlashSpace.
std::optional<bool> try_to_build(const Settings& choice) {
  try {
    return ask_trial(choice, [](const Firmware& trial) { return trial.context().has_flash_space; });
  } catch (const InputError&) {
    return std::nullopt;
  }
}

struct Sizes {
  std::uint64_t mapping_unit;
  std::uint64_t buffer;
};

/// The best first. Small units are worth less than the buffer, without which none share a page.
std::vector<Sizes> sizes_to_try(const Settings& settings) {
  const Geometry geometry(settings);
  const auto size_of = [&](const char* key) {
    return std::get<std::uint64_t>(settings.value(key));
  };
  const bool buffer_open = settings.holds("buffer.size", "auto");
  const std::uint64_t buffer =
      buffer_open ? usual_buffer_size(geometry, size_of("ftl.ram")) : size_of("buffer.size");
  std::vector<Sizes> sizes{{geometry.slot_size, buffer}};
  if (settings.holds("ftl.mapping_unit", "scheme") && geometry.slots_per_page > 1)
    sizes.push_back({geometry.page_size, buffer});
  if (buffer_open && buffer != 0) {
    Watermarks::of(settings.apart());  // Their fault is the user's to mend, and no reason to yield.
    sizes.push_back({sizes.back().mapping_unit, 0});
  }
  return sizes;
}

Settings with(Settings settings, const char* key, const std::string& value) {
  settings.set(key, value);
  return settings;
}

/// What only superblocks can do, the most valuable first.
constexpr std::array superblock_features{"flash.one_shot", "slc.cache", "ftl.parity_stripe"};

/// The key of what the user has asked for, and only a drive with superblocks has; null for none.
const char* asks_for_superblocks(const Settings& settings) {
  if (a_die_will_fail(settings)) return "nand.failed_die";
  for (const char* key : superblock_features) {
    if (!settings.holds(key, "auto") && !settings.holds(key, "off")) return key;
  }
  if (!settings.holds("ftl.reserved_namespaces", "0")) return "ftl.reserved_namespaces";
  if (!settings.holds("zns.namespaces", "0")) return "zns.namespaces";
  if (!settings.holds("fdp.handles", "0")) return "fdp.handles";
  const char* key = "ftl.superblock_dies";
  return settings.holds(key, "auto") || settings.holds(key, "off") ? nullptr : key;
}

Settings with_usual_superblocks(const Settings& settings) {
  return with(settings, "ftl.superblock_dies",
              std::to_string(SuperblockShape::usual_dies(settings.apart(), Geometry(settings))));
}

void refuse_superblocks_without_flash_space(Settings settings) {
  const char* key = asks_for_superblocks(settings);
  if (key == nullptr) return;
  for (const char* each : superblock_features) settings.set(each, "off");
  settings.set("ftl.reserved_namespaces", "0");
  settings.set("zns.namespaces", "0");
  settings.set("fdp.handles", "0");
  settings.set("nand.failed_die", "none");
  if (try_to_build(with(settings, "ftl.superblock_dies", "off")).value_or(true)) return;
  throw InputError(fmt::format(
      "{}: it needs superblocks, and `{}` places its data in the flash's blocks itself; the "
      "page-mapped schemes can have them",
      key, std::get<std::string>(settings.value("ftl.scheme"))));
}

/// What `auto` stands for on that drive, which has superblocks.
std::string usual_value(std::string_view key, const Settings& drive) {
  const auto count = [&](const char* name) { return std::get<std::uint64_t>(drive.value(name)); };
  const Geometry flash(drive);
  if (key == "flash.one_shot") {
    // With less, most programs would be padding, or most dies idle.
    const std::uint64_t row = count("nand.bits_per_cell") * flash.planes * flash.page_size;
    return count("nand.bits_per_cell") > 1 && count("buffer.size") >= row ? "on" : "off";
  }
  if (key == "slc.cache")
    return drive.holds("slc.fixed", "0") && drive.holds("slc.borrowed", "0") ? "off" : "on";
  const std::uint32_t stripe =
      SuperblockShape::usual_stripe(static_cast<std::uint32_t>(count("ftl.superblock_dies")));
  const bool affordable = stripe * std::get<double>(drive.value("ftl.spare_factor")) >= 3;
  return stripe > 1 && (affordable || a_die_will_fail(drive)) ? std::to_string(stripe) : "off";
}

/// With no more than the user has asked for.
Settings without_optional_features(const Settings& given) {
  Settings drive = given;
  for (const char* key : superblock_features) {
    if (given.holds(key, "auto")) drive.set(key, "off");
  }
  if (given.holds("ftl.superblock_dies", "auto")) {
    drive = asks_for_superblocks(given) != nullptr ? with_usual_superblocks(drive)
                                                   : with(drive, "ftl.superblock_dies", "off");
  }
  const char* parity = "ftl.parity_stripe";
  if (a_die_will_fail(given) && given.holds(parity, "auto"))
    drive.set(parity, usual_value(parity, drive));
  return drive;
}

/// Adds to the drive, one by one, those features that are `auto` in `given` and that it can have.
Settings with_optional_features(Settings drive, const Settings& given) {
  const auto take = [&](const Settings& choice) {
    if (can_be_built(choice)) drive = choice;
  };
  if (given.holds("ftl.superblock_dies", "auto") && drive.holds("ftl.superblock_dies", "off") &&
      try_to_build(drive).value_or(false)) {
    take(with_usual_superblocks(drive));
  }
  const bool superblocks = !drive.holds("ftl.superblock_dies", "off");
  for (const char* key : superblock_features) {
    if (!superblocks || !given.holds(key, "auto")) continue;
    if (const std::string value = usual_value(key, drive); value != "off")
      take(with(drive, key, value));
  }
  if (given.holds("gc.pace", "auto"))
    drive.set("gc.pace",
              superblocks && drive.holds("gc.stop_threshold", "0") ? "paced" : "threshold");
  return drive;
}

}  // namespace

bool can_be_built(const Settings& choice) { return try_to_build(choice).has_value(); }

Namespaces namespaces_of_firmware(const Settings& choice) {
  return ask_trial(choice, [](const Firmware& trial) { return trial.namespaces(); });
}

Settings resolve_yielding_defaults(Settings settings) {
  const auto& schemes = Registry<SchemeDefaults>::all();
  const auto own = schemes.find(std::get<std::string>(settings.value("ftl.scheme")));
  if (own != schemes.end()) own->second.apply(settings);

  std::vector<Settings> choices;
  for (const auto [mapping_unit, buffer] : sizes_to_try(settings)) {
    Settings choice = without_optional_features(settings);
    choice.set("ftl.mapping_unit", std::to_string(mapping_unit) + "B");
    choice.set("buffer.size", std::to_string(buffer) + "B");
    if (settings.holds("ftl.recovery", "auto")) {
      choices.emplace_back(choice).set("ftl.recovery", "on");
      choice.set("ftl.recovery", "off");
    }
    choices.push_back(choice);
  }
  // The last is not tried. If it fails too, the drive's error is about what the user has given.
  const Settings& drive = *std::find_if(choices.begin(), choices.end() - 1, can_be_built);
  refuse_superblocks_without_flash_space(drive);
  return with_optional_features(drive, settings);
}

}  // namespace ssdtlm
