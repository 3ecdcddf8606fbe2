// Only the scheme knows what it can work with, and it says so by refusing to be built. So each
// choice is tried on a firmware without hardware. That serves a plugin's scheme too.

#include "firmware/yielding_defaults.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "firmware/buffer/flusher.hpp"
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

bool can_be_built(const Settings& choice) {
  const Settings settings = choice.apart();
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

}  // namespace

Settings resolve_yielding_defaults(Settings settings) {
  const auto& schemes = Registry<SchemeDefaults>::all();
  const auto own = schemes.find(std::get<std::string>(settings.value("ftl.scheme")));
  if (own != schemes.end()) own->second.apply(settings);

  std::vector<Settings> choices;
  for (const auto [mapping_unit, buffer] : sizes_to_try(settings)) {
    Settings choice = settings;
    choice.set("ftl.mapping_unit", std::to_string(mapping_unit) + "B");
    choice.set("buffer.size", std::to_string(buffer) + "B");
    if (settings.holds("ftl.recovery", "auto")) {
      choices.emplace_back(choice).set("ftl.recovery", "on");
      choice.set("ftl.recovery", "off");
    }
    choices.push_back(choice);
  }
  // The last is not tried. If it fails too, the drive's error is about what the user has given.
  return *std::find_if(choices.begin(), choices.end() - 1, can_be_built);
}

}  // namespace ssdtlm
