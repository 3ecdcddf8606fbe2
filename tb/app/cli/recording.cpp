#include "tb/app/cli/recording.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/observe/waveform/bus_timeline.hpp"
#include "tb/observe/waveform/perfetto.hpp"
#include "tb/observe/waveform/waveform.hpp"

namespace ssdtlm {
namespace {

bool begins_as_timeline(std::string_view start) {
  return start.find("\"format_version\"") != std::string::npos &&
         start.find("\"from_ns\":") != std::string::npos;
}

}  // namespace

std::vector<Option> Recording::options() {
  return {
      {"vcd", "FILE", "Record a waveform, with a save file for GTKWave beside it."},
      {"fst", "FILE", "The same in GTKWave's own format, which is far smaller."},
      {"perfetto", "FILE", "Record each request's way, as JSON for Perfetto."},
      {"window", "FROM..TO", "Record only this stretch of simulated time, such as 1ms..2.5ms."},
      {"channels", "LIST", "Record only these channels and their dies, such as 0,2-3."},
      {"pins", "", "Add each channel's pins to the waveform: CE#, CLE, ALE, WE#, DQ and R/B#."}};
}

Recording::Recording(const Arguments& arguments)
    : arguments_(arguments), window_(Window::parse(arguments.one("window").value_or(".."))) {
  for (const char* limit : {"window", "channels"}) {
    if (arguments.has(limit) && !wanted()) {
      throw InputError(
          fmt::format("--{} limits a recording, so it needs --vcd, --fst or --perfetto", limit));
    }
  }
  if (arguments.has("pins") && !arguments.has("vcd") && !arguments.has("fst"))
    throw InputError("--pins adds to a waveform, so it needs --vcd or --fst");
}

Recording::~Recording() = default;

bool Recording::wanted() const {
  return arguments_.has("vcd") || arguments_.has("fst") || arguments_.has("perfetto");
}

void Recording::attach(Simulation& simulation, OutputSet& set) {
  const auto out = arguments_.one("out");
  const auto timeline = std::filesystem::path(out.value_or("")) / BusTimeline::file_name;
  if (!wanted()) {
    if (out) set.drop(timeline, begins_as_timeline);
    return;
  }
  HardwareContext& hardware = simulation.drive().hardware();
  const auto channels = arguments_.one("channels");
  const Selection selection{window_, channels
                                         ? parse_channels(*channels, hardware.geometry.channels)
                                         : std::vector<bool>(hardware.geometry.channels, true)};
  const WaveformPlan plan{arguments_.one("vcd"), arguments_.one("fst"), arguments_.has("pins"),
                          simulation.workload().requests()};
  if (plan.vcd || plan.fst) waveform_ = std::make_unique<Waveform>(plan, selection, hardware);
  if (const auto path = arguments_.one("perfetto")) {
    perfetto_ = std::make_unique<Perfetto>(*path, selection, hardware);
    simulation.listen(*perfetto_);
  }
  if (out) {
    timeline_ = std::make_unique<BusTimeline>(*out, selection, hardware);
    refuse_foreign(timeline, begins_as_timeline);
  }
}

std::optional<std::string> Recording::commit(Time end, OutputSet& set) {
  if (waveform_) waveform_->commit(end, set);
  if (perfetto_) perfetto_->commit(set);
  if (timeline_) timeline_->commit(end, set);
  if (window_.from == Time{} || window_.from < end) return std::nullopt;
  return fmt::format("--window begins at {}, but the run ended at {}: the recording is empty.",
                     readable_time(window_.from), readable_time(end));
}

}  // namespace ssdtlm
