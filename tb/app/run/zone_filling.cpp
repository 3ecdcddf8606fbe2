#include "tb/app/run/zone_filling.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tb/app/run/ageing.hpp"

namespace ssdtlm {
namespace {

/// What a load expects to find in a zone.
struct Need {
  bool data = false;
  std::optional<std::uint32_t> pointer;
};

/// Follows one flow. Once that has changed a zone, it expects nothing more of it.
class FlowNeeds {
 public:
  FlowNeeds(const ZoneLayout& layout, std::span<Need> needs)
      : layout_(layout), needs_(needs), changed_(needs.size()) {}

  void follow(const ZoneUse& use) {
    for (std::uint32_t zone = use.first_zone; zone < use.end_zone; ++zone) {
      needs_[zone].data |= use.reads && !changed_[zone];
      if (use.open_zones != 0) changed_[zone] = true;
    }
  }

  void follow(const Request& request) {
    const std::uint64_t zone = request.sector / layout_.zone_sectors;
    if (request.op == HostOp::zone) return follow(request.placement, zone);
    if (request.op == HostOp::write && !changed_[zone]) {
      needs_[zone].pointer = request.sector % layout_.zone_sectors;
      changed_[zone] = true;
    }
    if (request.op != HostOp::read) return;
    for (auto read = zone; read * layout_.zone_sectors < request.sector + request.sectors; ++read)
      needs_[read].data |= !changed_[read];
  }

 private:
  void follow(const Placement& command, std::uint64_t zone) {
    const bool resets = command.action == ZoneAction::reset;
    if (command.all_zones && resets) changed_.assign(changed_.size(), true);
    if (command.all_zones || changed_[zone]) return;
    if (command.action == ZoneAction::open) needs_[zone].pointer = 0;
    needs_[zone].data |= resets;
    changed_[zone] = resets || command.action == ZoneAction::finish;
  }

  const ZoneLayout& layout_;
  std::span<Need> needs_;
  std::vector<bool> changed_;
};

std::vector<Need> needs_of(const ZoneLayout& layout, Load* load) {
  std::vector<Need> needs(layout.count());
  if (load == nullptr) return needs;
  for (const Flow& flow : load->flows()) {
    if (!flow.zoned) continue;
    FlowNeeds own(layout,
                  std::span(needs).subspan(layout.zone_of(flow.first_sector), layout.zones));
    for (std::size_t phase = 0; phase < flow.phases.size(); ++phase) {
      if (phase < flow.zone_uses.size() && flow.zone_uses[phase]) {
        own.follow(*flow.zone_uses[phase]);
      } else {
        for (Request request; flow.phases[phase]->next(request);) own.follow(request);
      }
    }
  }
  load->rewind();
  return needs;
}

class ZoneWrites final : public SerialWrites {
 public:
  ZoneWrites(const ZoneLayout& layout, std::vector<std::uint32_t> sectors)
      : layout_(layout), sectors_(std::move(sectors)) {}

  bool next(Request& request) override {
    constexpr std::uint32_t longest = 512;
    for (; zone_ < sectors_.size() && done_ == sectors_[zone_]; ++zone_) done_ = 0;
    if (zone_ == sectors_.size()) return false;
    const std::uint32_t first = std::exchange(done_, std::min(sectors_[zone_], done_ + longest));
    return write(request, layout_.start_of(zone_) + first, done_ - first);
  }

 private:
  ZoneLayout layout_;
  std::vector<std::uint32_t> sectors_;
  std::uint32_t zone_ = 0;
  std::uint32_t done_ = 0;
};

}  // namespace

std::vector<std::uint32_t> zones_at_start(const ZoneLayout& layout, std::optional<double> share,
                                          Load* load) {
  const std::vector<Need> needs = needs_of(layout, load);
  const std::uint32_t writable = layout.zones - layout.read_only;
  const auto filled = static_cast<std::uint32_t>(std::llround(share.value_or(0) * writable));
  std::vector<std::uint32_t> sectors(layout.count());
  for (std::uint32_t zone = 0; zone < layout.count(); ++zone) {
    if (zone % layout.zones >= writable) continue;
    const bool full = share ? zone % layout.zones < filled : needs[zone].data;
    sectors[zone] = std::min(layout.capacity_sectors,
                             needs[zone].pointer.value_or(full ? layout.capacity_sectors : 0));
  }
  return sectors;
}

std::unique_ptr<RequestSource> writes_to_zones(const ZoneLayout& layout,
                                               std::vector<std::uint32_t> sectors) {
  return std::make_unique<ZoneWrites>(layout, std::move(sectors));
}

}  // namespace ssdtlm
