#include "tb/check/scoreboard/zone_contents.hpp"

#include <algorithm>
#include <bit>

#include "hw/base/util/archive.hpp"
#include "tb/check/scoreboard/stamps_of_data.hpp"

namespace ssdtlm {

void ZoneContents::append(std::uint32_t sectors, std::uint64_t stamp) {
  const std::uint32_t begin = this->sectors();
  if (sectors != 0) runs_.push_back({begin, begin + sectors, stamp});
}

void ZoneContents::append(const HostCommand& write) {
  for_each_run(write, [this](std::uint32_t, std::uint32_t count, std::uint64_t stamp) {
    append(count, stamp);
  });
}

void ZoneContents::truncate(std::uint32_t kept) {
  if (kept >= sectors()) return;
  runs_.resize(kept == 0 ? 0 : run_of(kept - 1) + 1);
  if (kept != 0) runs_.back().end = kept;
}

std::size_t ZoneContents::run_of(std::uint32_t sector) const {
  // Writes of one size are found at once.
  const std::size_t guess = sector * runs_.size() / sectors();
  if (runs_[guess].begin <= sector && sector < runs_[guess].end) return guess;
  return std::ranges::upper_bound(runs_, sector, {}, &Run::end) - runs_.begin();
}

std::uint64_t ZoneContents::stamp_of(std::uint32_t sector) const {
  return sector < sectors() ? runs_[run_of(sector)].stamp_of(sector) : 0;
}

void ZoneContents::expect(std::uint32_t first, std::uint32_t count,
                          std::vector<Expectation>& expected) const {
  const std::uint32_t end = first + count;
  const std::uint32_t written_end = std::min(end, sectors());
  for (std::size_t run = first < written_end ? run_of(first) : 0; first < written_end; ++run) {
    const std::uint32_t until = std::min(end, runs_[run].end);
    expected.push_back({until - first, runs_[run].stamp_of(first)});
    first = until;
  }
  if (first < end) expected.push_back({end - first, 0});
}

void ZoneContents::persist(Archive& archive) {
  std::uint32_t end = 0;
  std::uint64_t last_writer = 0;
  std::uint64_t last_address = 0;
  archive.list(runs_, [&](Run& run) {
    constexpr unsigned writer_shift = 34;  // Both halves of a stamp are near those of the last.
    std::uint32_t length = run.end - run.begin;
    std::uint64_t writer = run.stamp >> writer_shift;
    std::uint64_t address = run.stamp - (writer << writer_shift);
    archive(length);
    archive.step(last_writer, writer);
    archive.step(last_address, address);
    run = {end, end + length, (writer << writer_shift) + address};
    archive.require(run.begin < run.end && std::countl_zero(run.stamp) != 0,
                    "a sector or its stamp is out of range");
    end = run.end;
  });
}

}  // namespace ssdtlm
