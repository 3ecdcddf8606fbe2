#include "tb/files/output_set.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "tb/files/stop_signals.hpp"

namespace ssdtlm {
namespace {

namespace fs = std::filesystem;

/// The renames so far, which it takes back unless they are kept.
class Exchange {
 public:
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  ~Exchange() {
    std::error_code ignored;
    for (; !placed_.empty(); placed_.pop_back()) fs::remove(placed_.back(), ignored);
    for (; !aside_.empty(); aside_.pop_back())
      fs::rename(aside_.back().second, aside_.back().first, ignored);
  }

  void set_aside(const fs::path& file) {
    std::error_code error;
    if (!fs::is_regular_file(file, error)) return;
    const fs::path name =
        file.parent_path() / fmt::format(".ssdtlm-{}-{}.earlier", getpid(), aside_.size());
    fs::rename(file, name, error);
    if (error) throw std::system_error(error, fmt::format("cannot replace '{}'", file.string()));
    aside_.emplace_back(file, name);
  }

  void place(Draft& draft) {
    draft.put_in_place();
    if (!draft.target().empty()) placed_.push_back(draft.target());
  }

  void keep() {
    placed_.clear();
    std::error_code ignored;
    for (const auto& [file, name] : std::exchange(aside_, {})) fs::remove(name, ignored);
  }

 private:
  std::vector<std::pair<fs::path, fs::path>> aside_;
  std::vector<fs::path> placed_;
};

/// A link is the user's, wherever it leads.
bool is_removable(const fs::path& file, Signature signature) {
  std::error_code ignored;
  return !fs::is_symlink(file, ignored) && has_signature(file, signature);
}

/// Creates a folder of one name in each of the places, and returns the name.
std::string create_in_each(const std::set<fs::path>& places, const std::string& stem) {
  for (unsigned number = 1;; ++number) {
    std::string name = number == 1 ? stem : fmt::format("{}-{}", stem, number);
    const auto has_it = [&](const fs::path& place) {
      return fs::exists(fs::symlink_status(place / name));
    };
    const auto create = [&](const fs::path& place) { return fs::create_directory(place / name); };
    if (std::ranges::none_of(places, has_it) && std::ranges::all_of(places, create)) return name;
  }
}

}  // namespace

void OutputSet::drop(const fs::path& file, Signature signature) {
  if (is_removable(file, signature)) dropped_.emplace_back(file, signature);
}

std::vector<fs::path> OutputSet::replaced() const {
  std::vector<fs::path> files;
  for (const auto& draft : drafts_) {
    if (std::error_code ignored; fs::exists(draft->target(), ignored))
      files.push_back(draft->target());
  }
  for (const Dropped& file : dropped_) files.push_back(real_path(file.claim.path()));
  return files;
}

fs::path OutputSet::place_of(const Draft& draft) const {
  const fs::path folder = draft.target().parent_path();
  return subfolders_.contains(folder) ? folder.parent_path() : folder;
}

std::set<fs::path> OutputSet::divert(const std::string& name) {
  dropped_.clear();
  std::set<fs::path> places;
  for (const auto& draft : drafts_) places.insert(place_of(*draft));
  places.erase(fs::path());  // Of those that are written directly.
  const std::string free_name = create_in_each(places, name);

  std::set<fs::path> folders;
  for (const auto& draft : drafts_) {
    const fs::path place = place_of(*draft);
    if (place.empty()) continue;
    draft->divert(place / free_name / draft->target().lexically_relative(place));
    fs::create_directories(draft->target().parent_path());
    folders.insert(place / free_name);
  }
  return folders;
}

void OutputSet::publish() {
  // A run is long enough for a user to put something else there.
  dropped_.remove_if(
      [](const Dropped& file) { return !is_removable(file.claim.path(), file.signature); });
  if (drafts_.size() == 1 && dropped_.empty()) {
    drafts_.front()->close();
    return drafts_.front()->put_in_place();
  }
  const StopSignalsIgnored undisturbed;
  for (const auto& draft : drafts_) draft->close();
  Exchange exchange;
  for (const auto& draft : std::views::reverse(drafts_)) exchange.set_aside(draft->target());
  for (const Dropped& file : dropped_) exchange.set_aside(file.claim.path());
  for (const auto& draft : drafts_) exchange.place(*draft);
  exchange.keep();
}

}  // namespace ssdtlm
