#include "tb/waveform/recording.hpp"

#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/base/errors.hpp"
#include "hw/base/text.hpp"
#include "tb/config/settings_json.hpp"
#include "tb/waveform/bus_timeline.hpp"
#include "tb/waveform/perfetto.hpp"
#include "tb/waveform/waveform.hpp"

namespace ssdtlm {
namespace {

std::filesystem::path identity_of(const std::filesystem::path& path) {
  std::error_code error;
  const auto file =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : file;
}

/// The traces and job files of all flows and phases, by their keys.
std::map<std::string, std::string> input_files(const Settings& settings) {
  std::map<std::string, std::string> files;
  const nlohmann::ordered_json leaves = to_json(settings).flatten();
  for (const auto& [pointer, value] : leaves.items()) {
    const std::string file = pointer.ends_with("/file") ? value.get<std::string>() : "";
    if (!file.empty() && file != "-")
      files[boost::replace_all_copy(pointer.substr(1), "/", ".")] = file;
  }
  return files;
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

void Recording::check_paths(const Settings& settings) const {
  std::map<std::filesystem::path, std::string> users;
  const auto claim = [&](const std::filesystem::path& path, const std::string& option) {
    std::error_code error;
    if (std::filesystem::is_other(path, error)) return;  // Such as /dev/null.
    if (const auto [user, is_new] = users.emplace(identity_of(path), "--" + option); !is_new) {
      throw InputError(fmt::format("{} and --{} name the same file, {}", user->second, option,
                                   quote(path.string())));
    }
  };
  for (const auto& [key, path] : input_files(settings)) users.emplace(identity_of(path), key);
  for (const char* option : {"config", "plugin"}) {
    for (const std::string& path : arguments_.all(option))
      users.emplace(identity_of(path), std::string("--") + option);
  }
  if (const auto out = arguments_.one("out")) {
    // A run may be repeated from the results that it replaces.
    users[identity_of(std::filesystem::path(*out) / "results.json")] = "--out";
    for (const char* name : {"requests.csv", BusTimeline::file_name})
      claim(std::filesystem::path(*out) / name, "out");
  }
  for (const char* option : {"vcd", "fst", "perfetto"}) {
    if (const auto path = arguments_.one(option)) claim(*path, option);
  }
}

void Recording::attach(Simulation& simulation) {
  check_paths(simulation.settings());
  if (!wanted()) return;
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
  if (const auto out = arguments_.one("out"))
    timeline_ = std::make_unique<BusTimeline>(*out, selection, hardware);
}

std::optional<std::string> Recording::commit(Time end, OutputSet& set) {
  if (waveform_) waveform_->commit(end, set);
  if (perfetto_) perfetto_->commit(set);
  if (timeline_) {
    timeline_->commit(end, set);
  } else if (const auto out = arguments_.one("out")) {
    set.drop(std::filesystem::path(*out) / BusTimeline::file_name);
  }
  if (window_.from == Time{} || window_.from < end) return std::nullopt;
  return fmt::format("--window begins at {}, but the run ended at {}: the recording is empty.",
                     readable_time(window_.from), readable_time(end));
}

}  // namespace ssdtlm
