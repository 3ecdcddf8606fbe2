#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "tb/output/draft.hpp"

namespace ssdtlm {

/// Files that belong together, and so replace those of an earlier run all or not at all.
///
/// No system call replaces several files. So the earlier ones step aside first, the last that was
/// added before the others, and that one comes in last: whoever finds it finds its own set.
class OutputSet {
 public:
  /// It is written to its end.
  void add(std::unique_ptr<Draft> draft) { drafts_.push_back(std::move(draft)); }
  /// A file of the earlier set that has no successor, and would pass for a part of this one.
  void drop(const std::filesystem::path& file) { dropped_.push_back(file); }

  /// Throws std::system_error, with the earlier files as they were.
  void publish();

 private:
  std::vector<std::unique_ptr<Draft>> drafts_;
  std::vector<std::filesystem::path> dropped_;
};

}  // namespace ssdtlm
