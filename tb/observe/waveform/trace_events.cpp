#include "tb/observe/waveform/trace_events.hpp"

#include <algorithm>

#include <fmt/compile.h>
#include <nlohmann/json.hpp>

namespace ssdtlm {

TraceEvents::TraceEvents(const std::filesystem::path& path, Window window)
    : file_(path), window_(window) {
  file_.write(R"({"displayTimeUnit":"ns","otherData":{"version":"ssdtlm )" SSDTLM_VERSION
              R"("},"traceEvents":[)");
}

void TraceEvents::name(std::string_view kind, Group group, std::uint32_t number,
                       std::string_view name) {
  const std::string head =
      fmt::format(R"({{"ph":"M","pid":{},"tid":{},"name":"{}_)", group, number, kind);
  file_.write(number == 1 ? "\n" : ",\n");
  file_.write(fmt::format(R"({}name","args":{{"name":{}}}}},)"
                          "\n"
                          R"({}sort_index","args":{{"sort_index":{}}}}})",
                          head, nlohmann::json(name).dump(), head, number));
}

TraceEvents::Group TraceEvents::add_group(std::string_view name) {
  const auto group = static_cast<Group>(group_of_.size());
  group_of_.push_back(group);
  this->name("process", group, group, name);
  return group;
}

TraceEvents::Track TraceEvents::add_track(Group group, std::string_view name) {
  const auto track = static_cast<Track>(group_of_.size());
  group_of_.push_back(group);
  this->name("thread", group, track, name);
  return track;
}

std::uint64_t TraceEvents::nanosecond(Time at) const {
  return (std::clamp(at, window_.from, window_.to).count() + 500) / 1000;
}

void TraceEvents::slice(Track track, std::string_view name, Time from, Time to,
                        std::string_view arguments) {
  const std::uint64_t start = nanosecond(from);
  const std::uint64_t end = nanosecond(to);
  if (end <= start) return;
  text_.clear();
  fmt::format_to(
      fmt::appender(text_),
      FMT_COMPILE(",\n"
                  R"({{"ph":"X","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},"name":"{}",)"
                  R"("args":{{{}}}}})"),
      group_of_[track], track, start / 1000, start % 1000, (end - start) / 1000,
      (end - start) % 1000, name, arguments);
  file_.write({text_.data(), text_.size()});
}

bool TraceEvents::holds_arrow(Time from, Time to) const {
  return nanosecond(to) >= nanosecond(from) + 2;
}

void TraceEvents::flow(std::uint64_t id, std::span<const Hop> hops) {
  if (hops.size() < 2) return;
  text_.clear();
  for (const Hop& hop : hops) {
    // Strictly inside its slice, so that no reader's order of simultaneous events matters.
    const std::uint64_t at = nanosecond(hop.from) + 1;
    const char phase = &hop == &hops.front() ? 's' : &hop == &hops.back() ? 'f' : 't';
    fmt::format_to(fmt::appender(text_),
                   FMT_COMPILE(",\n"
                               R"({{"ph":"{}","pid":{},"tid":{},"ts":{}.{:03},"id":{},)"
                               R"("cat":"request","name":"request","bp":"e"}})"),
                   phase, group_of_[hop.track], hop.track, at / 1000, at % 1000, id);
  }
  file_.write({text_.data(), text_.size()});
}

void TraceEvents::commit(OutputSet& set) {
  file_.write("\n]}\n");
  file_.commit(set);
}

}  // namespace ssdtlm
