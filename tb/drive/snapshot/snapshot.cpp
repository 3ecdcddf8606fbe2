#include "tb/drive/snapshot/snapshot.hpp"

#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/drive/snapshot/snapshot_file.hpp"

namespace ssdtlm {

Snapshot::Snapshot(std::string path) : path_(std::move(path)) {
  try {
    reader_ = std::make_unique<SnapshotReader>(path_);
    identity_.persist(*reader_);
  } catch (const InputError& error) {
    refuse(error.what());
  }
  format_version_ = reader_->format_version();
  checksum_ = fmt::format("{:016x}", reader_->checksum());
}

Snapshot::~Snapshot() = default;

Settings Snapshot::complete(Settings given) const {
  try {
    identity_.complete(given);
  } catch (const InputError& error) {  // Such as a scheme whose plugin is not loaded.
    refuse(error.what());
  }
  return given;
}

void Snapshot::require_fit(const DriveModel& drive, FirstWrites writes) const {
  const std::vector<std::string> lines = identity_.differences(drive, writes);
  if (!lines.empty()) refuse("it does not fit the settings:\n  " + join(lines, "\n  "));
}

void Snapshot::restore(const std::function<void(Archive&)>& persist) {
  try {
    persist(*reader_);
    reader_->finish();
  } catch (const InputError& error) {
    refuse(error.what());
  }
  reader_.reset();
}

void Snapshot::refuse(std::string_view reason) const {
  throw InputError(fmt::format("cannot use the snapshot '{}': {}", path_, reason));
}

}  // namespace ssdtlm
