#include "tb/check/scoreboard/scoreboard.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "hw/base/util/archive.hpp"
#include "hw/base/util/errors.hpp"
#include "tb/check/scoreboard/stamps_of_data.hpp"
#include "tb/check/scoreboard/zone_scoreboard.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t mixed_flag = std::uint64_t{1} << 63U;

std::uint64_t stamp_after(std::uint64_t stamp, std::uint64_t sectors) {
  return stamp == 0 ? 0 : stamp + sectors;
}

bool holds(const Data& data, std::uint64_t stamp) {
  return stamp == 0 ? data.is_zeros() : data.run_start() == stamp;
}

/// Calls `visit(sector, count, data, stamp)` for stretches that lie within one segment and one
/// expectation. Both cover the whole read.
template <class Visit>
void for_each_stretch(const HostRequest& read, Visit visit) {
  auto expected = read.expected.begin();
  std::uint32_t used = 0;
  std::uint64_t sector = read.drive_sector;
  for (const Segment& segment : read.read_data) {
    for (std::uint32_t done = 0; done < segment.sectors;) {
      if (used == expected->sectors) {
        ++expected;
        used = 0;
      }
      const std::uint32_t count = std::min(segment.sectors - done, expected->sectors - used);
      visit(sector, count, segment.data.slice(done, count), stamp_after(expected->stamp, used));
      done += count;
      used += count;
      sector += count;
    }
  }
}

}  // namespace

Scoreboard::Scoreboard(const Stamps& stamps, std::uint64_t capacity_sectors,
                       std::uint32_t granule_sectors, bool may_lose_sectors)
    : stamps_(stamps),
      capacity_sectors_(capacity_sectors),
      granule_sectors_(granule_sectors),
      may_lose_sectors_(may_lose_sectors),
      granules_(static_cast<std::uint32_t>(divide_up(capacity_sectors, granule_sectors))) {}

template <class Visit>
void Scoreboard::for_each_granule(std::uint64_t sector, std::uint32_t sectors, Visit visit) const {
  auto granule = static_cast<std::uint32_t>(sector / granule_sectors_);
  auto first = static_cast<std::uint32_t>(sector % granule_sectors_);
  for (std::uint32_t left = sectors; left != 0; ++granule, first = 0) {
    const std::uint32_t count = std::min(left, granule_sectors_ - first);
    visit(granule, first, count);
    left -= count;
  }
}

void Scoreboard::model(const Namespaces& namespaces) {
  zones_ = std::make_shared<ZoneScoreboard>(namespaces);
}

void Scoreboard::fetched(const HostRequest& request) {
  if (zones_) zones_->fetched(request);
  if (is_refusal(request.predicted.status)) return;
  if (request.op == HostOp::read) return expect(request);
  if (request.drive_sector >= capacity_sectors_) return;
  if (request.op != HostOp::write) return assume(request.drive_sector, request.sectors, 0);
  for_each_run(request, [&](std::uint32_t first, std::uint32_t sectors, std::uint64_t stamp) {
    assume(request.drive_sector + first, sectors, stamp);
  });
}

void Scoreboard::expect(const HostRequest& read) const {
  const std::uint64_t end = read.drive_sector + read.sectors;
  const std::uint64_t zones_from = std::clamp(capacity_sectors_, read.drive_sector, end);
  read.expected.clear();
  for_each_granule(read.drive_sector, static_cast<std::uint32_t>(zones_from - read.drive_sector),
                   [&](std::uint32_t granule, std::uint32_t first, std::uint32_t count) {
                     expect(granule, first, count, read.expected);
                   });
  if (zones_from != end)
    zones_->expect(zones_from, static_cast<std::uint32_t>(end - zones_from), read.expected);
}

std::uint64_t Scoreboard::stamp_of(std::uint64_t sector) const {
  const std::uint64_t entry = entry_of(static_cast<std::uint32_t>(sector / granule_sectors_));
  const std::uint64_t place = sector % granule_sectors_;
  return (entry & mixed_flag) == 0 ? stamp_after(entry, place)
                                   : mixed_[(entry & ~mixed_flag) + place];
}

std::vector<std::uint32_t> Scoreboard::changed_granules() const {
  std::vector<std::uint32_t> granules;
  granules_.for_each([&](std::uint32_t granule, std::uint64_t) { granules.push_back(granule); });
  return granules;
}

std::vector<std::uint32_t> Scoreboard::granules_in_use() const {
  std::vector<std::uint32_t> granules = changed_granules();
  for (std::uint32_t granule = 0; granule < computed_; ++granule) granules.push_back(granule);
  return granules;
}

void Scoreboard::assume(std::uint64_t sector, std::uint32_t sectors, std::uint64_t stamp) {
  for_each_granule(sector, sectors,
                   [&](std::uint32_t granule, std::uint32_t first, std::uint32_t count) {
                     if (stamp != 0 || in_use(granule)) store(granule, first, count, stamp);
                     stamp = stamp_after(stamp, count);
                   });
}

void Scoreboard::store(std::uint32_t granule, std::uint32_t first, std::uint32_t count,
                       std::uint64_t stamp) {
  std::uint64_t& entry = granules_.at(granule);
  const bool mixed = (entry & mixed_flag) != 0;
  if (count == granule_sectors_) {
    if (mixed) free_mixed_.push_back(entry & ~mixed_flag);
    entry = stamp == 0 && granule < computed_ ? zeroed : stamp;
    return;
  }
  if (!mixed) {
    if (free_mixed_.empty()) {
      free_mixed_.push_back(mixed_.size());
      mixed_.resize(mixed_.size() + granule_sectors_);
    }
    const std::uint64_t place = free_mixed_.back();
    free_mixed_.pop_back();
    const std::uint64_t before = resolved(granule, entry);
    for (std::uint32_t i = 0; i < granule_sectors_; ++i) mixed_[place + i] = stamp_after(before, i);
    entry = place | mixed_flag;
  }
  for (std::uint32_t i = 0; i < count; ++i)
    mixed_[(entry & ~mixed_flag) + first + i] = stamp_after(stamp, i);
}

void Scoreboard::expect(std::uint32_t granule, std::uint32_t first, std::uint32_t count,
                        std::vector<Expectation>& expected) const {
  const auto add = [&](std::uint32_t sectors, std::uint64_t stamp) {
    if (!expected.empty() && stamp_after(expected.back().stamp, expected.back().sectors) == stamp) {
      expected.back().sectors += sectors;
    } else {
      expected.push_back({sectors, stamp});
    }
  };
  const std::uint64_t entry = entry_of(granule);
  if ((entry & mixed_flag) == 0) {
    add(count, stamp_after(entry, first));
    return;
  }
  for (std::uint32_t i = 0; i < count; ++i) add(1, mixed_[(entry & ~mixed_flag) + first + i]);
}

void Scoreboard::check(const HostRequest& request) {
  check_outcome(request.predicted, request);
  if (request.op == HostOp::read && !is_refusal(request.status)) check_data(request);
}

void Scoreboard::check_data(const HostRequest& read) {
  sectors_checked_ += read.sectors;
  std::uint64_t returned = 0;
  for (const Segment& segment : read.read_data) returned += segment.sectors;
  if (returned != read.sectors) {
    mismatches_ += read.sectors;
    throw Fault(fmt::format("wrong data: request {} asked for {} sectors and got {}", read.id,
                            read.sectors, returned));
  }
  bool intact = read.is_response_ok();
  for_each_stretch(read, [&](std::uint64_t, std::uint32_t, const Data& data, std::uint64_t stamp) {
    intact &= holds(data, stamp);
  });
  if (!intact) check_each_sector(read);
}

void Scoreboard::check_each_sector(const HostRequest& read) {
  std::optional<std::string> first;
  std::uint64_t wrong = 0;
  std::uint64_t lost = 0;
  for_each_stretch(
      read, [&](std::uint64_t sector, std::uint32_t count, const Data& data, std::uint64_t stamp) {
        for (std::uint32_t i = 0; i < count; ++i) {
          const Data got = data.slice(i, 1);
          if (may_lose_sectors_ && got.has_lost_sectors() && !read.is_response_ok()) {
            ++lost;
          } else if (stamp_in(got) != stamp_after(stamp, i) && ++wrong == 1) {
            first = fmt::format("sector {} must hold {}, and holds {}", sector + i,
                                stamps_.describe(stamp_after(stamp, i)), describe(got));
          }
        }
      });
  sectors_lost_ += lost;
  mismatches_ += wrong;
  if (first) {
    throw Fault(fmt::format("wrong data in {} of the {} sectors that request {} read: {}", wrong,
                            read.sectors, read.id, *first));
  }
  if (lost == 0 && !read.is_response_ok()) {
    throw Fault(fmt::format("request {} ended with an error, though it lost no sector", read.id));
  }
}

std::string Scoreboard::describe(const Data& sector) const {
  if (sector.has_lost_sectors()) {
    return may_lose_sectors_ ? "lost data, of which the drive reported nothing"
                             : "nothing readable";
  }
  return stamps_.describe(stamp_in(sector));
}

void Scoreboard::persist(Archive& archive) {
  persist_granules(archive);
  if (zones_) archive(*zones_);
}

void Scoreboard::persist_granules(Archive& archive) {
  constexpr int writer_shift = 34;  // A stamp less its sector has only zeros below.
  std::uint64_t next_sector = 0;
  std::uint64_t last_writer = 0;
  // One of no sectors is the last.
  const auto persist_run = [&](std::uint64_t sector, Expectation run) {
    std::uint64_t gap = sector - next_sector;
    std::uint64_t writer = std::rotr(run.stamp - sector, writer_shift);
    archive(run.sectors);
    if (run.sectors == 0) return false;
    archive(gap);
    archive.step(last_writer, writer);
    sector = next_sector + gap;
    next_sector = sector + run.sectors;
    run.stamp = std::rotl(writer, writer_shift) + sector;
    archive.require(sector < next_sector &&
                        next_sector <= std::uint64_t{granules_.size()} * granule_sectors_ &&
                        (run.stamp & mixed_flag) == 0,
                    "a sector or its stamp is out of range");
    if (archive.restoring()) assume(sector, run.sectors, run.stamp);
    return true;
  };

  if (archive.section("scoreboard", 2) > 1) archive(computed_);
  archive.require(computed_ <= granules_.size(), "a sector or its stamp is out of range");
  if (archive.restoring()) {
    while (persist_run(0, {})) {
    }
    return;
  }
  std::vector<std::uint32_t> granules = changed_granules();
  if (!std::ranges::is_sorted(granules)) std::ranges::sort(granules);
  std::vector<Expectation> runs;
  for (const std::uint32_t granule : granules) {
    runs.clear();
    expect(granule, 0, granule_sectors_, runs);
    std::uint64_t sector = std::uint64_t{granule} * granule_sectors_;
    for (const Expectation& run : runs) {
      if (run.stamp != 0 || granule < computed_) persist_run(sector, run);
      sector += run.sectors;
    }
  }
  persist_run(0, {});
}

}  // namespace ssdtlm
