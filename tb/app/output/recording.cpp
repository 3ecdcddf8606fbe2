#include "tb/app/output/recording.hpp"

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

Recording::Recording(const Outputs& wanted)
    : wanted_(wanted), window_(Window::parse(wanted.window.value_or(".."))) {
  if ((wanted.window || wanted.channels) && !any()) {
    throw InputError(fmt::format("--{} limits a recording, so it needs --vcd, --fst or --perfetto",
                                 wanted.window ? "window" : "channels"));
  }
  if (wanted.pins && !wanted.vcd && !wanted.fst)
    throw InputError("--pins adds to a waveform, so it needs --vcd or --fst");
}

Recording::~Recording() = default;

void Recording::attach(HardwareContext& hardware, std::uint64_t requests, OutputSet& set) {
  const auto timeline = std::filesystem::path(wanted_.out.value_or("")) / BusTimeline::file_name;
  if (!any()) {
    if (wanted_.out) set.drop(timeline, begins_as_timeline);
    return;
  }
  const std::uint32_t channels = hardware.geometry.channels;
  const Selection selection{window_, wanted_.channels ? parse_channels(*wanted_.channels, channels)
                                                      : std::vector<bool>(channels, true)};
  const WaveformPlan plan{wanted_.vcd, wanted_.fst, wanted_.pins, requests};
  if (plan.vcd || plan.fst) waveform_ = std::make_unique<Waveform>(plan, selection, hardware);
  if (wanted_.perfetto)
    perfetto_ = std::make_unique<Perfetto>(*wanted_.perfetto, selection, hardware);
  if (wanted_.out) {
    timeline_ = std::make_unique<BusTimeline>(*wanted_.out, selection, hardware);
    refuse_foreign(timeline, begins_as_timeline);
  }
}

CompletionListener* Recording::listener() const { return perfetto_.get(); }

std::optional<std::string> Recording::commit(Time end, OutputSet& set) {
  if (waveform_) waveform_->commit(end, set);
  if (perfetto_) perfetto_->commit(set);
  if (timeline_) timeline_->commit(end, set);
  if (window_.from == Time{} || window_.from < end) return std::nullopt;
  return fmt::format("--window begins at {}, but the run ended at {}: the recording is empty.",
                     readable_time(window_.from), readable_time(end));
}

void Recording::detach(HardwareContext& hardware) {
  if (waveform_) waveform_->detach(hardware);
  if (perfetto_) perfetto_->detach(hardware);
  if (timeline_) timeline_->detach(hardware);
}

}  // namespace ssdtlm
