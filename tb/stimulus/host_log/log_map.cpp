#include "tb/stimulus/host_log/log_map.hpp"

#include <algorithm>
#include <numeric>

#include "hw/base/util/archive.hpp"

namespace ssdtlm {

LogMap::LogMap(const LogLayout& layout)
    : layout_(layout),
      places_(layout.blocks),
      blocks_(layout.places()),
      written_(layout.zones),
      valid_(layout.zones),
      open_(layout.handles + 1, nowhere),
      empty_(layout.zones) {
  std::iota(empty_.begin(), empty_.end(), 0U);
}

std::uint32_t LogMap::room(std::uint32_t stream, std::size_t leave) {
  if (open_[stream] == nowhere) {
    if (empty_.size() <= leave) return 0;
    open_[stream] = empty_.front();
    empty_.pop_front();
  }
  return layout_.zone_blocks - written_[open_[stream]];
}

std::uint32_t LogMap::append(std::uint32_t stream, std::uint32_t block) {
  drop(block);
  const std::uint32_t zone = open_[stream];
  const std::uint32_t place = zone * layout_.zone_blocks + written_[zone];
  places_.at(block) = place + 1;
  blocks_.at(place) = block + 1;
  ++valid_[zone];
  if (++written_[zone] == layout_.zone_blocks) open_[stream] = nowhere;
  return place;
}

void LogMap::drop(std::uint32_t block) {
  const std::uint32_t place = place_of(block);
  if (place == nowhere) return;
  places_.at(block) = 0;
  blocks_.at(place) = 0;
  --valid_[place / layout_.zone_blocks];
}

std::optional<std::uint32_t> LogMap::victim() const {
  std::optional<std::uint32_t> best;
  std::uint32_t fewest = layout_.zone_blocks;
  for (std::uint32_t zone = 0; zone < layout_.zones; ++zone) {
    if (written_[zone] != layout_.zone_blocks || valid_[zone] >= fewest) continue;
    best = zone;
    fewest = valid_[zone];
  }
  return best;
}

void LogMap::reset(std::uint32_t zone) {
  written_[zone] = 0;
  empty_.push_back(zone);
}

void LogMap::persist(Archive& archive) {
  archive.section("host log");
  archive.table(places_);
  archive(written_, open_, empty_);
  if (!archive.restoring()) return;
  const auto is_zone = [this](std::uint32_t zone) { return zone < layout_.zones; };
  const auto can_be_open = [&](std::uint32_t zone) {
    return zone == nowhere || (is_zone(zone) && written_[zone] < layout_.zone_blocks);
  };
  archive.require(written_.size() == layout_.zones && open_.size() == layout_.handles + 1 &&
                      std::ranges::max(written_) <= layout_.zone_blocks &&
                      std::ranges::all_of(empty_, is_zone) &&
                      std::ranges::all_of(open_, can_be_open),
                  "the log's zones are not the drive's");
  places_.for_each([&](std::uint32_t block, std::uint32_t entry) {
    archive.require(entry <= layout_.places() && block_at(entry - 1) == nowhere,
                    "a block of the log has no place of its own");
    blocks_.at(entry - 1) = block + 1;
    ++valid_[(entry - 1) / layout_.zone_blocks];
  });
}

}  // namespace ssdtlm
