// Only the scheme knows what it can work with, and it says so by refusing to be built. So each
// choice is tried on a firmware without hardware. That serves a plugin's scheme too.

#include "firmware/yielding_defaults.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "firmware/buffer/write_buffer.hpp"
#include "firmware/core/scheme_defaults.hpp"
#include "firmware/firmware.hpp"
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

bool can_be_built(const Settings& settings) {
  const Geometry geometry(settings);
  Statistics statistics;
  Signals signals;
  RandomStreams random(settings);
  NoHardware hal;
  try {
    const Firmware trial({settings, geometry, statistics, signals, random}, hal);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// The sizes that a setting may take, the best first.
using SizeChoices = std::vector<std::uint64_t>;

SizeChoices mapping_units(const Settings& settings, const Geometry& geometry) {
  if (settings.holds("ftl.mapping_unit", "scheme") && geometry.slots_per_page > 1)
    return {geometry.slot_size, geometry.page_size};
  return {geometry.slot_size};
}

SizeChoices buffer_sizes(const Settings& settings, const Geometry& geometry) {
  const auto size_of = [&](const char* key) {
    return std::get<std::uint64_t>(settings.value(key));
  };
  if (!settings.holds("buffer.size", "auto")) return {size_of("buffer.size")};
  const std::uint64_t usual = usual_buffer_size(geometry, size_of("ftl.ram"));
  return usual == 0 ? SizeChoices{0} : SizeChoices{usual, 0};
}

}  // namespace

Settings resolve_yielding_defaults(Settings settings) {
  const auto& schemes = Registry<SchemeDefaults>::all();
  const auto own = schemes.find(std::get<std::string>(settings.value("ftl.scheme")));
  if (own != schemes.end()) own->second.apply(settings);

  const Geometry geometry(settings);
  std::vector<Settings> choices;
  for (const std::uint64_t unit : mapping_units(settings, geometry)) {
    for (const std::uint64_t buffer : buffer_sizes(settings, geometry)) {
      Settings& choice = choices.emplace_back(settings);
      choice.set("ftl.mapping_unit", std::to_string(unit) + "B");
      choice.set("buffer.size", std::to_string(buffer) + "B");
    }
  }
  // The last is not tried. If it fails too, the drive's error is about what the user has given.
  return *std::find_if(choices.begin(), choices.end() - 1, can_be_built);
}

}  // namespace ssdtlm
