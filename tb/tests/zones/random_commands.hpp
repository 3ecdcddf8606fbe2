#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "hw/base/random.hpp"
#include "tb/check/scoreboard/zone_model.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/stimulus/workload/submitter.hpp"

namespace ssdtlm::test {

/// Sends random commands of every kind to a drive with zones, a quarter or so of them bad. It aims
/// them by a model of its own, and looks at the drive again when a power cut has outdated that.
class RandomCommands final : public Submitter {
 public:
  /// It changes only the first `busy_zones` of each namespace, and its read-only ones.
  RandomCommands(DriveModel& drive, Random random, unsigned count, unsigned busy_zones)
      : drive_(drive), random_(random), left_(count), busy_zones_(busy_zones) {}

  void start(SubmissionQueue& queue) override {
    queue_ = &queue;
    depth_ = queue.begin_loop(1U << (2 * below(4)));
    queue.wake_at(queue.now());
  }

  void wake() override {
    if (left_ == 0 || (astray_ && outstanding_ != 0)) return;
    if (queue_->now() < resume_at_) return queue_->wake_at(resume_at_);
    if (std::exchange(astray_, false)) {
      const std::vector<ZoneDescriptor> zones = drive_.zones();
      for (std::uint32_t zone = 0; zone < zones.size(); ++zone) guide_.assume(zone, zones[zone]);
    }
    for (; left_ != 0 && outstanding_ < depth_; --left_, ++outstanding_) send(draw());
    if (left_ == 0) queue_->close();
    // Lets the drive's idle work begin.
    if (!drive_.hardware().untimed && random_.chance(0.005))
      resume_at_ = queue_->now() + std::chrono::milliseconds(30);
  }

  void completed(const ssdtlm::Outcome& outcome) override {
    --outstanding_;
    astray_ |= outcome.tag != raw(outcome.status);
    queue_->wake_at(queue_->now());
  }

 private:
  std::uint32_t below(std::uint64_t bound) {
    return static_cast<std::uint32_t>(random_.below(bound));
  }

  void send(Request request) {
    const std::uint64_t left = drive_.capacity() / sector_size - request.sector;
    request.sectors = static_cast<std::uint32_t>(std::min<std::uint64_t>(request.sectors, left));
    Prediction prediction;
    guide_.predict({.op = request.op,
                    .placement = request.placement,
                    .sector = request.sector,
                    .sectors = request.sectors},
                   prediction);
    queue_->send(request, queue_->now(), {.tag = raw(prediction.status)});
  }

  /// Mostly an active one.
  std::uint32_t some_zone() {
    const std::uint32_t first = below(layout_.namespaces) * layout_.zones;
    if (random_.chance(0.03)) return first + layout_.zones - 1 - below(layout_.read_only);
    std::uint32_t zone = first;
    for (unsigned tries = random_.chance(0.8) ? 12 : 1; tries != 0; --tries) {
      zone = first + below(std::min(busy_zones_, layout_.zones));
      const ZoneState state = guide_.zones()[zone].state;
      if (state != ZoneState::empty && state < ZoneState::full) break;
    }
    return zone;
  }

  Request draw() {
    const std::uint32_t zone = some_zone();
    const std::uint64_t start = layout_.start_of(zone);
    const std::uint64_t inside = start + below(layout_.zone_sectors);
    const std::uint32_t kind = below(100);
    if (kind < 55) return write_to(zone);
    if (kind < 70)
      return {.sector = start + below(guide_.zones()[zone].written), .sectors = 1 + below(64)};
    if (kind < 73) return {.op = HostOp::flush};
    if (kind < 84) return anywhere();
    const auto action = static_cast<ZoneAction>(below(zone_action_names.size()));
    return {.sector = random_.chance(0.1) ? inside : start,
            .sectors = action == ZoneAction::report ? below(3) * below(40) : 0,
            .op = HostOp::zone,
            .placement = {action, busy_zones_ >= layout_.zones && random_.chance(0.08)}};
  }

  Request write_to(std::uint32_t zone) {
    const std::uint64_t start = layout_.start_of(zone);
    const std::uint32_t written = guide_.zones()[zone].written;
    const std::uint32_t room = layout_.capacity_sectors - written;
    if (room == 0 && random_.chance(0.8))
      return {.sector = start, .op = HostOp::zone, .placement = {ZoneAction::reset}};
    const bool append = random_.chance(0.4);
    const std::uint32_t wanted = 1 + below(random_.chance(0.1) ? layout_.capacity_sectors : 20);
    Request write{.sector = start + (append ? 0 : std::min(written, layout_.zone_sectors - 1)),
                  .sectors = room == 0 || random_.chance(0.1) ? wanted : std::min(wanted, room),
                  .op = HostOp::write,
                  .fua = random_.chance(0.05),
                  .placement = {.append = append}};
    if (random_.chance(0.04)) write.sector = start + below(layout_.zone_sectors);
    if (random_.chance(0.01)) write.placement.id.handle = 1;
    return write;
  }

  /// Any command at any address, but mostly a conventional one if there are such.
  Request anywhere() {
    const bool conventional = layout_.first_sector != 0 && random_.chance(0.9);
    Request request{.sector = random_.below(conventional ? layout_.first_sector
                                                         : drive_.capacity() / sector_size),
                    .sectors = 1 + below(24),
                    .op = random_.chance(0.6) && conventional ? HostOp::write : HostOp::read};
    if (conventional && random_.chance(0.05)) request.sector = layout_.first_sector - 1;
    if (random_.chance(0.1)) request.op = HostOp::trim;
    if (random_.chance(0.03)) return {.sector = request.sector, .op = HostOp::zone};
    if (request.op != HostOp::write) return request;
    request.placement.append = random_.chance(0.03);
    request.placement.id.handle = static_cast<std::uint16_t>(random_.chance(0.3) ? below(4) : 0);
    if (random_.chance(0.1)) request.placement.id.group = static_cast<std::uint16_t>(below(3));
    return request;
  }

  DriveModel& drive_;
  const ZoneLayout& layout_ = drive_.namespaces().zones();
  ZoneModel guide_{drive_.namespaces()};
  Random random_;
  unsigned left_;
  unsigned busy_zones_;
  SubmissionQueue* queue_ = nullptr;
  unsigned depth_ = 1;
  unsigned outstanding_ = 0;
  bool astray_ = true;
  Time resume_at_{};
};

}  // namespace ssdtlm::test
