#include "tb/app/embed/drive.hpp"

#include <utility>
#include <variant>

#include "hw/base/settings/setting_list.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/config/settings_file.hpp"
#include "tb/app/embed/loader.hpp"
#include "tb/app/embed/recorder.hpp"
#include "tb/app/output/results.hpp"
#include "tb/check/monitor/base_protocol_monitor.hpp"
#include "tb/check/monitor/monitored_wiring.hpp"
#include "tb/check/monitor/onfi_monitor.hpp"
#include "tb/drive/drive_model.hpp"

namespace ssdtlm {
namespace {

/// A plain copy would share the notes of what was read with every drive that has the same source.
Settings detached(const Settings& settings) {
  Settings own;
  for (const std::string& key : settings.given_under(""))
    own.set(key, KeyPath(key).setting().format(settings.value(key)));
  return own;
}

/// Empty unless the simulation has run dry while something in the drive still waits.
std::string describe_if_stuck(const DriveModel& model) {
  if (!sc_core::sc_start_of_simulation_invoked() ||
      sc_core::sc_get_status() == sc_core::SC_RUNNING || sc_core::sc_pending_activity()) {
    return {};
  }
  const std::vector<std::string> waiting = model.describe_waiting();
  return waiting.empty() ? "" : "The drive is stuck: " + join(waiting, "; ") + ".";
}

}  // namespace

Settings read_settings(const std::vector<std::string>& configs) {
  Settings settings;
  for (const std::string& config : configs) apply_config(settings, config);
  return settings;
}

struct PlatformDrive::Parts {
  explicit Parts(const Settings& settings)
      : model("model", detached(settings), monitored_wiring()) {}

  std::unique_ptr<Recorder> recorder;  ///< The model may call it until the model is gone.
  DriveModel model;
  std::shared_ptr<OnfiMonitor> bus_monitor = monitor_if_asked(model.hardware());
  std::shared_ptr<BaseProtocolMonitor> host_monitor =
      monitor_if_asked(model.hardware(), model.host);
  Loader loader{model};
};

PlatformDrive::PlatformDrive(const sc_core::sc_module_name& name, const Settings& settings)
    : sc_module(name), parts_(std::make_unique<Parts>(settings)) {}

PlatformDrive::~PlatformDrive() = default;

DriveModel& PlatformDrive::model() { return parts_->model; }

void PlatformDrive::set_block_size(std::uint32_t bytes) { parts_->loader.set_block_size(bytes); }

tlm::tlm_target_socket<>& PlatformDrive::port() {
  if (parts_->host_monitor) return parts_->host_monitor->from_initiator;
  return parts_->model.host;
}

Drive::Drive(const sc_core::sc_module_name& name, const Settings& settings)
    : PlatformDrive(name, settings) {
  host.bind(port());
}

std::uint64_t PlatformDrive::capacity() const { return parts_->model.capacity(); }

const Namespaces& PlatformDrive::namespaces() const { return parts_->model.namespaces(); }

std::vector<ZoneDescriptor> PlatformDrive::zones() const { return parts_->model.zones(); }

void PlatformDrive::load_image(const std::string& path, std::uint64_t address) {
  parts_->loader.add_image(path, address);
}

std::map<std::string, double> PlatformDrive::statistics() const {
  std::map<std::string, double> figures;
  for (const Statistics::Figure& figure : parts_->model.statistics().figures()) {
    const Statistics::Value value = figure.read(parts_->model.event_queue().now());
    if (const auto* count = std::get_if<std::uint64_t>(&value)) {
      figures[figure.name] = static_cast<double>(*count);
    } else if (const auto* number = std::get_if<double>(&value)) {
      figures[figure.name] = *number;
    }
  }
  return figures;
}

std::vector<std::string> PlatformDrive::warnings() const {
  std::vector<std::string> texts = drive_warnings(parts_->model);
  if (const auto unused = parts_->model.hardware().settings.without_effect(); !unused.empty()) {
    texts.push_back("These settings have no effect on this drive: " + join(unused, ", ") + ".");
  }
  if (std::string stuck = describe_if_stuck(parts_->model); !stuck.empty())
    texts.push_back(std::move(stuck));
  return texts;
}

void PlatformDrive::record(const Outputs& outputs) {
  if (sc_core::sc_start_of_simulation_invoked())
    throw InputError("cannot record the drive: the simulation has started");
  if (parts_->recorder) throw InputError("cannot record the drive twice");
  parts_->recorder = std::make_unique<Recorder>(parts_->model, outputs);
}

std::vector<std::string> PlatformDrive::write_results() {
  const std::unique_ptr<Recorder> recorder = std::move(parts_->recorder);
  if (!recorder) throw InputError("cannot write results: the drive is not being recorded");
  return recorder->publish(name(), describe_if_stuck(parts_->model));
}

}  // namespace ssdtlm
