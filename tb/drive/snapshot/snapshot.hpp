#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "tb/drive/snapshot/drive_identity.hpp"

namespace ssdtlm {

class SnapshotReader;

/// A snapshot that has been opened and found whole. Its InputErrors name the file.
class Snapshot {
 public:
  explicit Snapshot(std::string path);
  ~Snapshot();
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint32_t format_version() const { return format_version_; }
  [[nodiscard]] const std::string& checksum() const { return checksum_; }
  [[nodiscard]] const DriveIdentity& identity() const { return identity_; }

  /// The settings of a run, with those of the snapshot's drive where it gives none.
  [[nodiscard]] Settings complete(Settings given) const;
  /// Refuses a drive that preconditioning would leave in another state.
  void require_fit(const DriveModel& drive, FirstWrites writes) const;
  /// Gives the state to `persist`, and closes the file.
  void restore(const std::function<void(Archive&)>& persist);

 private:
  [[noreturn]] void refuse(std::string_view reason) const;

  std::string path_;
  std::unique_ptr<SnapshotReader> reader_;
  std::uint32_t format_version_ = 0;
  std::string checksum_;
  DriveIdentity identity_;
};

}  // namespace ssdtlm
