#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "hw/base/util/archive.hpp"

namespace ssdtlm {

/// Of the frame around the state. The sections inside have versions of their own.
inline constexpr std::uint32_t snapshot_format_version = 1;

/// Compresses what it is given into a file that appears whole or not at all.
class SnapshotWriter final : public Archive {
 public:
  /// Throws an InputError if the place cannot be written.
  explicit SnapshotWriter(const std::filesystem::path& path);
  ~SnapshotWriter() override;

  void commit();

 private:
  struct Output;

  void turn_page() override;

  std::unique_ptr<Output> output_;
};

/// Reads such a file. Its InputErrors do not name the file.
class SnapshotReader final : public Archive {
 public:
  /// Refuses a file that is foreign, newer, cut off or damaged, before it unpacks any of it.
  explicit SnapshotReader(const std::filesystem::path& path);
  ~SnapshotReader() override;

  [[nodiscard]] std::uint32_t format_version() const { return version_; }
  [[nodiscard]] std::uint64_t checksum() const { return checksum_; }
  /// Refuses a file that holds more than has been read.
  void finish();

 private:
  struct Input;

  void verify();
  void turn_page() override;

  std::unique_ptr<Input> input_;
  std::uint32_t version_ = 0;
  std::uint64_t checksum_ = 0;
};

/// Saves to nowhere, which shows whether every part can be saved.
class TrialArchive final : public Archive {
 public:
  TrialArchive() : Archive(false) {}

 private:
  void turn_page() override {
    next_ = page_.data();
    end_ = next_ + page_.size();
  }

  std::vector<std::byte> page_ = std::vector<std::byte>(4096);
};

}  // namespace ssdtlm
