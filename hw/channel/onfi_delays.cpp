#include "hw/channel/onfi_delays.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "hw/nand/nand_features.hpp"

namespace ssdtlm {
namespace {

/// Delays in nanoseconds.
struct TimingMode {
  std::string_view name;
  std::uint64_t most_transfers;  ///< A second; zero for no limit.
  unsigned t_cs, t_wc, t_rc, t_wb, t_whr, t_rr, t_rhw, t_adl;
};

// In SDR a byte takes a read cycle. In the DDR modes only data speeds up, and commands do not.
// ONFI 4 raised tADL to 400 ns in SDR and NV-DDR. tCCS and tDBSY belong to a part, not to a mode.
constexpr auto timing_modes = std::to_array<TimingMode>({
    {"sdr-0", 10'000'000, 70, 100, 100, 200, 120, 40, 200, 400},
    {"sdr-1", 20'000'000, 35, 45, 50, 100, 80, 20, 100, 400},
    {"sdr-2", 28'571'428, 25, 35, 35, 100, 80, 20, 100, 400},
    {"sdr-3", 33'333'333, 25, 30, 30, 100, 80, 20, 100, 400},
    {"sdr-4", 40'000'000, 20, 25, 25, 100, 80, 20, 100, 400},
    {"sdr-5", 50'000'000, 15, 20, 20, 100, 80, 20, 100, 400},
    {"nv-ddr", 200'000'000, 20, 25, 25, 100, 80, 20, 100, 400},
    {"nv-ddr2", 800'000'000, 20, 25, 25, 100, 80, 20, 100, 150},
    {"nv-ddr3", 1'600'000'000, 20, 25, 25, 100, 80, 20, 100, 150},
    {"nv-lpddr4", 0, 20, 25, 25, 100, 80, 20, 100, 150},
});

std::vector<std::string> timing_mode_names() {
  std::vector<std::string> names;
  names.reserve(timing_modes.size());
  for (const TimingMode& mode : timing_modes) names.emplace_back(mode.name);
  return names;
}

DurationSetting mode_delay(const char* key, const char* description) {
  return DurationSetting{{.key = key,
                          .initial = "mode",
                          .max = "1s",
                          .word = "mode",
                          .word_value = Time::max().count(),
                          .description = description}};
}

DurationSetting part_delay(const char* key, const char* initial, const char* description) {
  return DurationSetting{{.key = key, .initial = initial, .max = "1s", .description = description}};
}

const TransferRateSetting bus_rate{
    {.key = "bus.rate",
     .initial = "1600MT/s",
     .min = "1kT/s",
     .max = "1000000MT/s",
     .word = "unlimited",
     .description = "Transfers a second on the 8-bit channel, up to what `onfi.mode` allows."}};
const ChoiceSetting onfi_mode{{.key = "onfi.mode",
                               .initial = "nv-lpddr4",
                               .choices = timing_mode_names,
                               .description =
                                   "The timing mode. It gives the delays that are left at `mode`, "
                                   "and caps `bus.rate`: SDR at a byte a read cycle, "
                                   "NV-DDR at 200, NV-DDR2 at 800 and NV-DDR3 at 1600 MT/s."}};
const CountSetting onfi_row_cycles{
    {.key = "onfi.row_cycles",
     .initial = "3",
     .min = "1",
     .max = "6",
     .description = "Address cycles that give the die, block and page. Two more give the column."}};
const auto onfi_t_cs = mode_delay("onfi.t_cs", "From selecting a chip to its first cycle.");
const auto onfi_t_wc = mode_delay("onfi.t_wc", "One command or address cycle.");
const auto onfi_t_rc = mode_delay("onfi.t_rc", "The cycle that reads the status byte.");
const auto onfi_t_wb = mode_delay("onfi.t_wb", "From a confirming command to busy.");
const auto onfi_t_whr = mode_delay("onfi.t_whr", "From a status command to its byte.");
const auto onfi_t_rr = mode_delay("onfi.t_rr", "From ready to the start of a data output.");
const auto onfi_t_rhw = mode_delay("onfi.t_rhw", "Bus turnaround after a die has driven it.");
const auto onfi_t_adl = mode_delay("onfi.t_adl", "From the last address cycle to data input.");
const auto onfi_t_ccs =
    part_delay("onfi.t_ccs", "300ns", "From a change of column to data output.");
const auto onfi_t_dbsy = part_delay("onfi.t_dbsy", "500ns",
                                    "Busy between the planes of a multi-plane command, and the "
                                    "pages of a word line. The bus is held meanwhile.");

}  // namespace

OnfiDelays::OnfiDelays(const Settings& settings)
    : rate(settings.get(bus_rate)),
      row_cycles(settings.get32(onfi_row_cycles)),
      t_ccs(settings.get(onfi_t_ccs)) {
  const TimingMode& mode =
      *std::ranges::find(timing_modes, settings.get(onfi_mode), &TimingMode::name);
  rate_capped =
      mode.most_transfers != 0 && (rate.unlimited() || rate.per_second > mode.most_transfers);
  if (rate_capped) rate.per_second = mode.most_transfers;
  const auto delay = [&](const DurationSetting& setting, unsigned of_mode) -> Time {
    const Time given = settings.get(setting);
    return given == Time::max() ? Time(std::chrono::nanoseconds(of_mode)) : given;
  };
  t_cs = delay(onfi_t_cs, mode.t_cs);
  t_wc = delay(onfi_t_wc, mode.t_wc);
  t_rc = delay(onfi_t_rc, mode.t_rc);
  t_wb = delay(onfi_t_wb, mode.t_wb);
  t_whr = delay(onfi_t_whr, mode.t_whr);
  t_rr = delay(onfi_t_rr, mode.t_rr);
  t_rhw = delay(onfi_t_rhw, mode.t_rhw);
  t_adl = delay(onfi_t_adl, mode.t_adl);
  // `ideal` clears it whether or not planes are in use, which is no cause for a warning.
  const bool cleared = settings.value(onfi_t_dbsy.key()) == SettingValue{std::uint64_t{0}};
  const NandFeatures features(settings);
  if (cleared || features.multi_plane || features.word_line_pages > 1)
    t_dbsy = settings.get(onfi_t_dbsy);
}

}  // namespace ssdtlm
