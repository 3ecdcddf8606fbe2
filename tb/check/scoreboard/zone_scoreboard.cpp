#include "tb/check/scoreboard/zone_scoreboard.hpp"

#include <algorithm>
#include <utility>

#include "tb/check/scoreboard/stamps.hpp"

namespace ssdtlm {

void ZoneScoreboard::start_from_computed(std::uint32_t zone) {
  ZoneContents contents;
  while (const std::uint32_t left = layout().capacity_sectors - contents.sectors()) {
    const std::uint64_t sector = layout().start_of(zone) + contents.sectors();
    contents.append(std::min<std::uint64_t>(left, Stamps::period() - sector % Stamps::period()),
                    Stamps::computed(sector));
  }
  assume(zone, ZoneState::full, std::move(contents));
}

void ZoneScoreboard::fetched(const HostRequest& request) {
  model_.predict(request, request.predicted);
  if (is_refusal(request.predicted.status) || !layout().holds(request.drive_sector)) return;
  if (request.op == HostOp::write)
    contents_[layout().zone_of(request.drive_sector)].append(request);
  if (request.op != HostOp::zone) return;
  for (const std::uint32_t zone : request.predicted.zones) {
    const std::uint32_t written = model_.zones()[zone].written;
    contents_[zone].truncate(written);
    contents_[zone].append(written - contents_[zone].sectors(), 0);
  }
}

void ZoneScoreboard::expect(std::uint64_t sector, std::uint32_t sectors,
                            std::vector<Expectation>& expected) const {
  std::uint32_t zone = layout().zone_of(sector);
  auto first = static_cast<std::uint32_t>(sector - layout().start_of(zone));
  for (std::uint32_t left = sectors; left != 0; ++zone, first = 0) {
    const std::uint32_t count = std::min(left, layout().zone_sectors - first);
    contents_[zone].expect(first, count, expected);
    left -= count;
  }
}

void ZoneScoreboard::assume(std::uint32_t zone, ZoneState state, ZoneContents contents) {
  model_.assume(zone, {state, contents.sectors()});
  contents_[zone] = std::move(contents);
}

void ZoneScoreboard::persist(Archive& archive) {
  if (contents_.empty()) return;
  archive(model_);
  for (std::uint32_t zone = 0; zone < contents_.size(); ++zone) {
    archive(contents_[zone]);
    archive.require(contents_[zone].sectors() == model_.zones()[zone].written,
                    "a zone's data does not end at its write pointer");
  }
}

}  // namespace ssdtlm
