#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <set>
#include <vector>

#include "tb/files/draft.hpp"

namespace ssdtlm {

/// Files that belong together, and so replace those of an earlier run all or not at all.
///
/// No system call replaces several files. So the earlier ones step aside first, the last that was
/// added before the others, and that one comes in last: whoever finds it finds its own set.
class OutputSet {
 public:
  /// It is written to its end.
  void add(std::unique_ptr<Draft> draft) { drafts_.push_back(std::move(draft)); }
  /// A folder that belongs to the files beside it, and goes where they go.
  void add_subfolder(const std::filesystem::path& folder) { subfolders_.insert(real_path(folder)); }
  /// A file of the earlier set that has no successor, and would pass for a part of this one. It
  /// stays unless ssdtlm wrote it. Throws an InputError if the command has another use for it.
  void drop(const std::filesystem::path& file, Signature signature);

  /// The files that `publish` would replace or remove, by their real paths.
  [[nodiscard]] std::vector<std::filesystem::path> replaced() const;
  /// Makes `publish` leave all earlier files alone: each new one goes into a new folder beside its
  /// place, called `name`, or else `name-2` and so on. Returns these folders.
  std::set<std::filesystem::path> divert(const std::string& name);

  /// Throws std::system_error, with the earlier files as they were.
  void publish();

 private:
  struct Dropped {
    Dropped(const std::filesystem::path& file, Signature own) : claim(file), signature(own) {}

    OutputClaim claim;
    Signature signature;
  };

  [[nodiscard]] std::filesystem::path place_of(const Draft& draft) const;

  std::vector<std::unique_ptr<Draft>> drafts_;
  std::set<std::filesystem::path> subfolders_;
  std::list<Dropped> dropped_;
};

}  // namespace ssdtlm
