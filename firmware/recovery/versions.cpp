#include "firmware/recovery/versions.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

namespace ssdtlm {

void Versions::set(std::uint32_t address, SlotId slot) {
  slots_.at(address) = ~raw(slot);
  copies_.erase(copies_.lower_bound({address, SlotId{}}), copies_.lower_bound({address, no_slot}));
}

void Versions::forget_if(const std::function<bool(SlotId)>& unwanted) {
  std::erase_if(copies_, [&](const auto& copy) { return unwanted(copy.second); });
  for (const std::uint32_t address : addresses()) {
    if (!unwanted(find(address))) continue;
    const auto copy = copies_.lower_bound({address, SlotId{}});
    const bool copied = copy != copies_.end() && copy->first == address;
    slots_.at(address) = ~raw(copied ? copies_.extract(copy).value().second : no_slot);
  }
}

void Versions::clear() {
  slots_ = AddressTable<std::uint32_t>(slots_.size());
  copies_.clear();
}

std::vector<std::uint32_t> Versions::addresses() const {
  std::vector<std::uint32_t> found;
  slots_.for_each([&](std::uint32_t address, std::uint32_t) { found.push_back(address); });
  std::ranges::sort(found);
  return found;
}

// Blocks rank by the versions that they alone hold, and then by those that they share. A block that
// was opened for a victim's copies holds none alone, and shares no more than the victim does.
void Versions::choose_copies() {
  if (copies_.empty()) return;
  struct Holdings {
    std::uint32_t alone = 0;
    std::uint32_t shared = 0;
  };
  const auto block_of = [this](SlotId slot) {
    const PageAddress page = geometry_.locate(slot).page;
    return page.block * geometry_.planes + raw(page.plane);
  };
  std::vector<Holdings> holdings(std::size_t{geometry_.planes} * geometry_.blocks_per_plane);
  slots_.for_each(
      [&](std::uint32_t, std::uint32_t slot) { ++holdings[block_of(SlotId{~slot})].alone; });
  std::optional<std::uint32_t> last;
  for (const auto& [address, slot] : copies_) {
    ++holdings[block_of(slot)].shared;
    if (std::exchange(last, address) == address) continue;
    Holdings& of_chosen = holdings[block_of(find(address))];
    --of_chosen.alone;
    ++of_chosen.shared;
  }
  const auto rank = [&](SlotId slot) {
    const Holdings& held = holdings[block_of(slot)];
    return std::tuple(held.alone, held.shared, block_of(slot));
  };
  for (auto [address, slot] : std::exchange(copies_, {})) {
    if (rank(slot) > rank(find(address)))
      slot = SlotId{~std::exchange(slots_.at(address), ~raw(slot))};
    add_copy(address, slot);
  }
}

}  // namespace ssdtlm
