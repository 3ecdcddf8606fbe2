#include "firmware/page_mapped/layouts/patchwork.hpp"

#include <algorithm>

namespace ssdtlm {

void look_up_unordered(Task& task, MapStore& map, std::span<Mapping> mappings, Purpose purpose) {
  Scratch<Mapping> distinct;
  distinct.assign(mappings.begin(), mappings.end());
  const std::span<Mapping> all = distinct.all();
  std::ranges::sort(all, {}, &Mapping::key);
  const auto sorted = all.first(all.size() - std::ranges::unique(all, {}, &Mapping::key).size());
  map.look_up(task, sorted, purpose);
  for (Mapping& mapping : mappings)
    mapping = *std::ranges::lower_bound(sorted, mapping.key, {}, &Mapping::key);
}

bool Patchwork::draws_on(MapKey key) const {
  return std::ranges::find(patches_, key, &Patch::key) != patches_.end();
}

void Patchwork::apply(Task& task, MapStore& map, FlashSpace& space, Purpose purpose) {
  Scratch<Mapping> mappings;
  for (const Patch& patch : patches_) mappings.push_back({patch.key});
  look_up_unordered(task, map, mappings.all(), purpose);

  Scratch<SlotRead> reads;
  Scratch<std::size_t> sources;
  for (std::size_t index = 0; index < patches_.size(); ++index) {
    const Patch& patch = patches_[index];
    const SlotId slot = mappings[index].slot;
    const auto read = std::find_if(reads.begin(), reads.end(),
                                   [&](const SlotRead& earlier) { return earlier.slot == slot; });
    sources.push_back(static_cast<std::size_t>(read - reads.begin()));
    if (read != reads.end()) {
      const std::uint32_t end = std::max(read->first + read->sectors, patch.from + patch.sectors);
      read->first = std::min(read->first, patch.from);
      read->sectors = end - read->first;
    } else if (slot != no_slot) {
      reads.push_back({slot, patch.from, patch.sectors});
    }
  }
  space.read(task, purpose == Purpose::read ? Cause::host : Cause::rmw, reads.all());

  for (std::size_t index = 0; index < patches_.size(); ++index) {
    if (mappings[index].slot == no_slot) continue;
    const Patch& patch = patches_[index];
    const Data part = reads[sources[index]].contents.data.slice(patch.from, patch.sectors);
    Piece& target = *patch.target;
    target.data = target.data.overlaid(target.sectors, patch.at, patch.sectors, part);
    target.unmapped = false;
  }
}

}  // namespace ssdtlm
