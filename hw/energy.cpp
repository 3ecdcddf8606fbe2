#include "hw/energy.hpp"

#include <functional>
#include <vector>

namespace ssdtlm {
namespace {

EnergySetting energy_of(const char* key, const char* initial, const char* description) {
  return EnergySetting{
      {.key = key, .initial = initial, .max = "1000J", .description = description}};
}

const auto energy_read =
    energy_of("energy.read", "5uJ", "Sensing one page. A partial-page read takes its share.");
const auto energy_program = energy_of("energy.program", "40uJ", "Programming one page.");
const auto energy_slc_program =
    energy_of("energy.slc_program", "12uJ", "Programming one page in SLC mode.");
const auto energy_erase = energy_of("energy.erase", "400uJ", "Erasing one block.");
const auto energy_bus_byte =
    energy_of("energy.bus_byte", "80pJ", "Moving one byte over a channel.");
const PowerSetting energy_die_idle{
    {.key = "energy.die_idle_power",
     .initial = "1mW",
     .max = "1000W",
     .description = "What each die draws all the time, besides the energy of its operations."}};
const PowerSetting energy_controller{
    {.key = "energy.controller_power",
     .initial = "1W",
     .max = "1000W",
     .description = "What the controller and its memory draw all the time."}};

double in_microjoules(double count, std::uint64_t picojoules) {
  return count * static_cast<double>(picojoules) / 1e6;
}

std::function<double(Time)> energy_of_reads(const Environment& environment) {
  return [&reads = environment.statistics.count("flash.reads.total"),
          &unsensed = environment.statistics.count("flash.unsensed_bytes"),
          page = environment.geometry.page_size, pj = environment.settings.get(energy_read)](Time) {
    return in_microjoules(static_cast<double>(reads) - static_cast<double>(unsensed) / page, pj);
  };
}

std::function<double(Time)> energy_of_programs(const Environment& environment) {
  return [&all = environment.statistics.count("flash.programs.total"),
          &slc = environment.statistics.count("flash.slc_programs"),
          &settings = environment.settings, pj = environment.settings.get(energy_program)](Time) {
    const double native = in_microjoules(static_cast<double>(all - slc), pj);
    if (slc == 0) return native;
    return native + in_microjoules(static_cast<double>(slc), settings.get(energy_slc_program));
  };
}

}  // namespace

void declare_energy(const Environment& environment) {
  Statistics& statistics = environment.statistics;
  const Settings& settings = environment.settings;
  using Part = std::function<double(Time)>;
  std::vector<Part> parts;
  const auto add = [&](const char* name, std::string_view description, const Part& microjoules) {
    statistics.derived(std::string("energy_uj.") + name, description, microjoules);
    parts.push_back(microjoules);
  };
  const auto counted = [&](const char* counter, const EnergySetting& each) -> Part {
    return [&count = statistics.count(counter), pj = settings.get(each)](Time) {
      return in_microjoules(static_cast<double>(count), pj);
    };
  };
  const auto idle_uw = static_cast<double>(
      settings.get(energy_die_idle) * environment.geometry.dies + settings.get(energy_controller));

  add("reads", "Energy of sensing pages.", energy_of_reads(environment));
  add("programs", "Energy of programming pages.", energy_of_programs(environment));
  add("erases", "Energy of erasing blocks.", counted("flash.erases.total", energy_erase));
  add("bus", "Energy of the bytes on the channels.", counted("flash.bus_bytes", energy_bus_byte));
  add("idle", "The constant draw of the dies and the controller, over the run.",
      [idle_uw](Time elapsed) { return idle_uw * to_seconds(elapsed); });
  statistics.derived("energy_uj.total", "The sum of the parts.", [parts](Time elapsed) {
    double sum = 0;
    for (const Part& part : parts) sum += part(elapsed);
    return sum;
  });
}

}  // namespace ssdtlm
