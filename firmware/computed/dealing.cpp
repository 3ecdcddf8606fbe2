#include "firmware/computed/dealing.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace ssdtlm {

Dealing::Dealing(std::vector<Part> parts, std::uint32_t run, Shuffle shuffle, std::uint64_t key)
    : parts_(std::move(parts)), run_(run), shuffle_(shuffle), key_(key) {
  lay_tables();
}

void Dealing::lay_tables() {
  by_run_ = Divisor(run_);
  for (const Part& part : parts_) {
    const auto planes = static_cast<std::uint32_t>(part.planes.size());
    const std::uint64_t round = std::uint64_t{planes} * run_;
    for (std::uint32_t turn = 0; turn < planes; ++turn) {
      const std::uint32_t plane = part.planes[turn];
      const std::uint64_t left = part.items % round;
      const auto items = static_cast<std::uint32_t>(
          part.items / round * run_ +
          std::min<std::uint64_t>(run_, left - std::min(left, std::uint64_t{turn} * run_)));
      if (plane >= seats_.size()) seats_.resize(plane + 1);
      seats_[plane] = {static_cast<std::uint32_t>(tables_.size()), turn, items,
                       Permutation(items, derived_key(key_, plane))};
    }
    tables_.push_back({items_, items_ + part.items, planes, Divisor(planes),
                       Permutation(part.items, derived_key(key_, tables_.size()))});
    items_ += part.items;
  }
}

void Dealing::persist(Archive& archive) {
  archive(parts_, run_, shuffle_, key_);
  if (!archive.restoring()) return;
  std::vector<std::uint32_t> seated;
  std::uint64_t items = 0;
  for (const Part& part : parts_) {
    archive.require(!part.planes.empty(), "data lies in no plane");
    seated.insert(seated.end(), part.planes.begin(), part.planes.end());
    items += part.items;
  }
  std::vector<std::uint32_t> all(seated.size());
  std::iota(all.begin(), all.end(), 0);
  std::ranges::sort(seated);
  archive.require(seated == all && run_ != 0 && items <= std::numeric_limits<std::uint32_t>::max(),
                  "data lies in other planes");
  lay_tables();
}

}  // namespace ssdtlm
