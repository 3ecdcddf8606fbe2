#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "tb/files/output_set.hpp"

namespace ssdtlm {

/// An output file that appears whole or not at all.
class AtomicFile {
 public:
  /// Throws an InputError if the place cannot be written, so that no run is wasted on it.
  explicit AtomicFile(std::filesystem::path path);

  /// These throw std::system_error when the disk is full, and leave an earlier file as it was.
  void write(std::string_view text);
  void commit();
  /// It appears when the set is published.
  void commit(OutputSet& set);

  /// Whether `replace_start` works. On a pipe it does not.
  [[nodiscard]] bool seekable() const;
  /// Writes over the first bytes, for a header that is known only at the end.
  void replace_start(std::string_view text);

 private:
  void flush();

  std::unique_ptr<Draft> draft_;
  std::string buffer_;
};

}  // namespace ssdtlm
