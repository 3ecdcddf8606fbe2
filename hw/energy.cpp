#include "hw/energy.hpp"

#include <functional>
#include <string>
#include <vector>

#include "hw/base/accelerator_settings.hpp"
#include "hw/base/settings/clock.hpp"
#include "hw/base/settings/former_value.hpp"
#include "hw/protocol/memory_access.hpp"

namespace ssdtlm {
namespace {

EnergySetting energy_of(const char* key, const char* initial, const char* description) {
  return EnergySetting{
      {.key = key, .initial = initial, .max = "1000J", .description = description}};
}

PowerSetting power_of(const char* key, const char* initial, const char* description) {
  return PowerSetting{{.key = key, .initial = initial, .max = "1000W", .description = description}};
}

const auto energy_read =
    energy_of("energy.read", "5uJ", "Sensing one page. A partial-page read takes its share.");
const auto energy_program = energy_of("energy.program", "40uJ", "Programming one page.");
const auto energy_slc_program =
    energy_of("energy.slc_program", "12uJ", "Programming one page in SLC mode.");
const auto energy_erase = energy_of("energy.erase", "400uJ", "Erasing one block.");
const auto energy_bus_byte =
    energy_of("energy.bus_byte", "80pJ", "Moving one byte over a channel.");
const auto energy_die_idle =
    power_of("energy.die_idle_power", "1mW",
             "What each die draws all the time, besides the energy of its operations.");

const auto energy_controller =
    power_of("energy.controller_power", "1W",
             "What the controller and its memory draw all the time, besides its cores, "
             "accelerators and channels.");
const auto energy_core_idle =
    power_of("energy.core_idle_power", "50mW", "What each core draws all the time, at 1GHz.");
const auto energy_core_cycle =
    energy_of("energy.core_cycle", "200pJ", "One cycle of the firmware, at 1GHz.");
const NumberSetting energy_voltage_slope{
    {.key = "energy.voltage_slope",
     .initial = "0.3",
     .min = "0",
     .max = "1",
     .description = "Each further GHz raises the cores' voltage by this share of that at 1GHz. "
                    "Their idle power and the energy of a cycle follow its square."}};
const auto energy_accelerator_idle = power_of("energy.accelerator_idle_power", "20mW",
                                              "What each enabled accelerator draws all the time.");
const auto energy_accelerator_item =
    energy_of("energy.accelerator_item", "500pJ", "One item in an accelerator.");
const auto energy_channel =
    power_of("energy.channel_power", "40mW",
             "What each channel's flash controller, ECC engine and PHY draw all the time.");
const auto energy_dram_byte = energy_of("energy.dram_byte", "40pJ", "A byte to or from the DRAM.");
const auto energy_sram_byte = energy_of("energy.sram_byte", "2pJ", "A byte to or from the SRAM.");

// A stored drive's controller draws `energy.controller_power` and nothing else.
const Registration<FormerValue> idle_cores_were_free{{"energy.core_idle_power", "0W"}};
const Registration<FormerValue> cycles_were_free{{"energy.core_cycle", "0pJ"}};
const Registration<FormerValue> accelerators_were_free{{"energy.accelerator_idle_power", "0W"}};
const Registration<FormerValue> items_were_free{{"energy.accelerator_item", "0pJ"}};
const Registration<FormerValue> channels_were_free{{"energy.channel_power", "0W"}};
const Registration<FormerValue> dram_was_free{{"energy.dram_byte", "0pJ"}};
const Registration<FormerValue> sram_was_free{{"energy.sram_byte", "0pJ"}};

/// The microjoules that something has used in the elapsed time.
using Energy = std::function<double(Time)>;

Energy sum_of(std::vector<Energy> parts) {
  return [parts = std::move(parts)](Time elapsed) {
    double sum = 0;
    for (const Energy& part : parts) sum += part(elapsed);
    return sum;
  };
}

double in_microjoules(double count, std::uint64_t picojoules) {
  return count * static_cast<double>(picojoules) / 1e6;
}

Energy counted(const std::uint64_t& count, std::uint64_t picojoules, double times = 1) {
  return [&count, picojoules, times](Time) {
    return in_microjoules(static_cast<double>(count) * times, picojoules);
  };
}

Energy drawn(std::uint64_t microwatts, double times = 1) {
  return
      [=](Time elapsed) { return static_cast<double>(microwatts) * times * to_seconds(elapsed); };
}

Energy energy_of_reads(const Environment& environment) {
  return [&reads = environment.statistics.count("flash.reads.total"),
          &unsensed = environment.statistics.count("flash.unsensed_bytes"),
          page = environment.geometry.page_size, pj = environment.settings.get(energy_read)](Time) {
    return in_microjoules(static_cast<double>(reads) - static_cast<double>(unsensed) / page, pj);
  };
}

Energy energy_of_programs(const Environment& environment) {
  return [&all = environment.statistics.count("flash.programs.total"),
          &slc = environment.statistics.count("flash.slc_programs"),
          &settings = environment.settings, pj = environment.settings.get(energy_program)](Time) {
    const double native = in_microjoules(static_cast<double>(all - slc), pj);
    if (slc == 0) return native;
    return native + in_microjoules(static_cast<double>(slc), settings.get(energy_slc_program));
  };
}

/// Cores without a clock stand for firmware that costs nothing.
Energy energy_of_cores(const Environment& environment) {
  const Settings& settings = environment.settings;
  const Rate clock = settings.get(frequency_setting);
  if (clock.unlimited()) return sum_of({});
  const double gigahertz = static_cast<double>(clock.per_second) / 1e9;
  const double voltage = 1 + settings.get(energy_voltage_slope) * (gigahertz - 1);
  const auto cores =
      static_cast<double>(std::get<std::uint64_t>(settings.value("controller.cores")));
  return sum_of({drawn(settings.get(energy_core_idle), cores * voltage * voltage),
                 counted(environment.statistics.count("cores.cycles"),
                         settings.get(energy_core_cycle), voltage * voltage)});
}

Energy energy_of_accelerators(const Environment& environment) {
  const Settings& settings = environment.settings;
  std::vector<Energy> parts;
  for (const AcceleratorSettings* group :
       {&map_lookup_accelerator, &victim_search_accelerator, &gc_copy_accelerator}) {
    if (!settings.get(group->enabled)) continue;
    parts.push_back(drawn(settings.get(energy_accelerator_idle)));
    parts.push_back(counted(environment.statistics.count(group->name + ".items"),
                            settings.get(energy_accelerator_item)));
  }
  return sum_of(parts);
}

Energy energy_of_memory(const Environment& environment, const std::string& name,
                        const EnergySetting& byte) {
  const std::uint64_t each = environment.settings.get(byte);
  return sum_of({counted(environment.statistics.count(name + ".dma_bytes"), each),
                 counted(environment.statistics.count(name + ".lookups"), each, lookup_bytes)});
}

}  // namespace

void declare_energy(const Environment& environment) {
  Statistics& statistics = environment.statistics;
  const Settings& settings = environment.settings;
  const auto part = [&](const char* name, std::string_view description, Energy energy) {
    statistics.derived(std::string("energy_uj.") + name, description, energy);
    return energy;
  };
  const Energy idle_dies = drawn(settings.get(energy_die_idle), environment.geometry.dies);
  const Energy idle_controller = drawn(settings.get(energy_controller));
  const Energy flash =
      sum_of({part("reads", "Energy of sensing pages.", energy_of_reads(environment)),
              part("programs", "Energy of programming pages.", energy_of_programs(environment)),
              part("erases", "Energy of erasing blocks.",
                   counted(statistics.count("flash.erases.total"), settings.get(energy_erase))),
              part("bus", "Energy of the bytes on the channels.",
                   counted(statistics.count("flash.bus_bytes"), settings.get(energy_bus_byte))),
              idle_dies});
  const Energy controller = sum_of(
      {part("cores", "Energy of the cores, idle and at work.", energy_of_cores(environment)),
       part("accelerators", "The same for the accelerators.", energy_of_accelerators(environment)),
       part("channels", "The constant draw of the channels' controllers, over the run.",
            drawn(settings.get(energy_channel), environment.geometry.channels)),
       part("memory", "Energy of the accesses to DRAM and SRAM.",
            sum_of({energy_of_memory(environment, "dram", energy_dram_byte),
                    energy_of_memory(environment, "sram", energy_sram_byte)})),
       idle_controller});
  part("idle", "The constant draw of the dies and the rest of the controller, over the run.",
       sum_of({idle_dies, idle_controller}));
  const Energy total = part("total", "The sum of the parts.", sum_of({flash, controller}));

  const auto mean_power = [&](const char* name, std::string_view description, Energy energy) {
    statistics.derived(std::string("power_w.") + name, description,
                       [energy = std::move(energy)](Time elapsed) -> Statistics::Value {
                         if (elapsed == Time{}) return {};
                         return energy(elapsed) / to_us(elapsed);
                       });
  };
  mean_power("controller", "Mean power of the controller and its memory.", controller);
  mean_power("flash", "Mean power of the dies and their buses.", flash);
  mean_power("total", "Mean power of the whole drive.", total);
}

}  // namespace ssdtlm
