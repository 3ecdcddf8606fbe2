#include "tb/observe/waveform/bus_timeline.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace ssdtlm {

BusTimeline::BusTimeline(const std::filesystem::path& folder, Selection selection,
                         HardwareContext& hardware)
    : file_(folder / file_name), selection_(std::move(selection)), geometry_(hardware.geometry) {
  hardware.grants.bind(*this);
}

void BusTimeline::write(const Grant& grant) {
  constexpr std::size_t most_tenures = 20'000;
  if (truncated_at_ || !selection_.channels[grant.channel]) return;
  const Tenure& tenure = grant.tenure;
  const Time from = tenure.start();
  if (from == tenure.end() || !selection_.window.overlaps(from, tenure.end())) return;
  if (entries_.size() == most_tenures) {
    truncated_at_ = from;
    return;
  }
  const OnfiStep& step = tenure.steps.back();
  entries_.push_back({geometry_.die_position(grant.channel, tenure.die), from, tenure.end(),
                      from - tenure.requested, step.command, step.op->cause, step.op->request});
}

void BusTimeline::commit(Time end, OutputSet& set) {
  const auto ns = [](Time time) {
    return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
  };
  const auto word = [](std::string_view text) { return fmt::format("\"{}\"", text); };
  const auto column = [&](const char* name, const auto& cell, const char* after = ",") {
    file_.write(fmt::format("    \"{}\": [", name));
    for (const Entry& entry : entries_)
      file_.write(fmt::format("{}{}", &entry == entries_.data() ? "" : ",", cell(entry)));
    file_.write(fmt::format("]{}\n", after));
  };
  const Window& window = selection_.window;
  file_.write(fmt::format(
      "{{\n  \"format_version\": 1,\n  \"from_ns\": {},\n  \"to_ns\": {},\n  \"truncated\": {},\n"
      "  \"tenures\": {{\n",
      ns(window.from), ns(std::clamp(truncated_at_.value_or(end), window.from, window.to)),
      truncated_at_.has_value()));
  column("channel", [](const Entry& entry) { return entry.die.channel; });
  column("chip", [](const Entry& entry) { return entry.die.chip; });
  column("die", [](const Entry& entry) { return entry.die.die; });
  column("from_ns", [&](const Entry& entry) { return ns(entry.from); });
  column("to_ns", [&](const Entry& entry) { return ns(entry.to); });
  column("waited_ns", [&](const Entry& entry) { return ns(entry.waited); });
  column("command",
         [&](const Entry& entry) { return word(onfi_command_names[raw(entry.command)]); });
  column("cause", [&](const Entry& entry) { return word(cause_names[raw(entry.cause)]); });
  const auto request = [](const Entry& entry) {
    return entry.request == no_request ? "null" : std::to_string(entry.request);
  };
  column("request", request, "");
  file_.write("  }\n}\n");
  file_.commit(set);
}

}  // namespace ssdtlm
