#include "tb/output/output_set.hpp"

#include <unistd.h>

#include <ranges>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "tb/output/stop_signals.hpp"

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

}  // namespace

void OutputSet::publish() {
  std::erase_if(dropped_, [](const fs::path& file) {
    std::error_code ignored;
    return !fs::is_regular_file(file, ignored);
  });
  if (drafts_.size() == 1 && dropped_.empty()) {
    drafts_.front()->close();
    return drafts_.front()->put_in_place();
  }
  const StopSignalsIgnored undisturbed;
  for (const auto& draft : drafts_) draft->close();
  Exchange exchange;
  for (const auto& draft : std::views::reverse(drafts_)) exchange.set_aside(draft->target());
  for (const fs::path& file : dropped_) exchange.set_aside(file);
  for (const auto& draft : drafts_) exchange.place(*draft);
  exchange.keep();
}

}  // namespace ssdtlm
