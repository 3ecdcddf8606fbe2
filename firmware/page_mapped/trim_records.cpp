#include "firmware/page_mapped/trim_records.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "firmware/recovery/recovery_scan.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint32_t bitmap_word_bits = 64;
constexpr std::uint32_t stretch_addresses = 512;

struct TrimStretch {
  std::uint64_t sequence;  ///< Zero if it has never been saved.
  std::array<std::uint64_t, stretch_addresses / bitmap_word_bits> unmapped;
};

constexpr std::uint32_t sector_stretches = sector_size / sizeof(TrimStretch);
constexpr std::uint32_t sector_addresses = sector_stretches * stretch_addresses;

/// One sector of a record.
struct TrimSector {
  TrimSector(const Data& record, std::uint32_t place) {
    record.read_bytes(std::size_t{place} * sector_size, std::as_writable_bytes(std::span(this, 1)));
  }

  std::array<TrimStretch, sector_stretches> stretches{};
  std::uint64_t unused = 0;
};
static_assert(sizeof(TrimSector) == sector_size);

}  // namespace

std::uint32_t TrimRecords::records_needed(const Geometry& geometry, std::uint64_t addresses) {
  return static_cast<std::uint32_t>(
      divide_up(addresses, std::uint64_t{sector_addresses} * geometry.sectors_per_slot()));
}

TrimRecords::TrimRecords(FirmwareContext& context, FlashSpace& space, std::uint32_t addresses,
                         FindUnmapped find_unmapped)
    : context_(context),
      space_(space),
      addresses_(addresses),
      record_sectors_(context.geometry.sectors_per_slot()),
      find_unmapped_(std::move(find_unmapped)),
      records_written_(
          context.statistics.counter("ftl.records.trims", "Slots written to make trims durable.")) {
  context.saves_trims = true;
  context.claim_ram(divide_up(addresses, sector_addresses) * sizeof(Unsaved::mapped_type));
}

void TrimRecords::trimmed(std::uint32_t first, std::uint32_t count) {
  if (context_.host_writes == 0) return;  // Nothing can come back on a new drive.
  const std::uint32_t last = (first + count - 1) / stretch_addresses;
  for (std::uint32_t stretch = first / stretch_addresses; stretch <= last; ++stretch)
    unsaved_[stretch / sector_stretches] |= 1U << stretch % sector_stretches;
}

void TrimRecords::flush(Task& task) {
  if (unsaved_.empty() && !lock_.held()) return;
  lock_.take(task);
  if (!unsaved_.empty()) save(task, std::exchange(unsaved_, {}));
  lock_.release();
}

void TrimRecords::save(Task& task, const Unsaved& unsaved) {
  const std::uint64_t sequence = context_.host_writes;
  // A write under way has its number already, and its address still looks unmapped.
  space_.wait_for_appends(task);
  const std::size_t at_once = std::size_t{context_.flash.planes} * context_.geometry.slots_per_page;
  for (auto next = unsaved.begin(); next != unsaved.end();) {
    std::vector<RecordStore::Record> records;
    auto end = next;
    while (end != unsaved.end() && records.size() < at_once) {
      records.push_back({end->first / record_sectors_});
      end = unsaved.lower_bound((records.back().number + 1) * record_sectors_);
    }
    space_.records().read(task, records);
    for (auto record = records.begin(); next != end; ++next) {
      if (next->first / record_sectors_ != record->number) ++record;
      update(task, record->contents, next->first, next->second, sequence);
    }
    space_.records().write(task, records);
    records_written_ += records.size();
  }
}

/// Renews the sector from the first to the last of these stretches.
void TrimRecords::update(Task& task, Data& record, std::uint32_t sector, std::uint8_t stretches,
                         std::uint64_t sequence) {
  const auto skipped = static_cast<std::uint32_t>(std::countr_zero(stretches));
  const auto reach = static_cast<std::uint32_t>(std::bit_width(stretches));
  const std::uint32_t first = sector * sector_addresses + skipped * stretch_addresses;
  Scratch<bool> unmapped;
  unmapped.resize(std::min((reach - skipped) * stretch_addresses, addresses_ - first));
  find_unmapped_(task, first, unmapped.all());

  TrimSector contents(record, sector % record_sectors_);
  const auto renewed = std::span(contents.stretches).subspan(skipped, reach - skipped);
  std::ranges::fill(renewed, TrimStretch{.sequence = sequence});
  for (std::uint32_t index = 0; index < unmapped.size(); ++index) {
    if (!unmapped[index]) continue;
    renewed[index / stretch_addresses].unmapped[index % stretch_addresses / bitmap_word_bits] |=
        std::uint64_t{1} << index % bitmap_word_bits;
  }
  record = record.overlaid(record_sectors_, sector % record_sectors_, 1,
                           Data::from_bytes(std::as_bytes(std::span(&contents, 1))));
}

void TrimRecords::recover(Task& task, RecoveryScan& scan) const {
  const auto apply = [&](std::uint32_t number, const Data& record) {
    std::vector<RecoveryScan::Trimmed> trims;
    std::uint32_t first = number * record_sectors_ * sector_addresses;
    for (std::uint32_t sector = 0; sector < record_sectors_; ++sector) {
      const TrimSector contents(record, sector);
      for (const TrimStretch& stretch : contents.stretches) {
        for (const std::uint64_t word : stretch.unmapped) {
          for (std::uint64_t left = word; left != 0; left &= left - 1)
            trims.push_back({first + std::countr_zero(left), stretch.sequence});
          first += bitmap_word_bits;
        }
      }
    }
    scan.forget_trimmed(task, trims);
  };
  scan.read_records(task, 0, records_needed(context_.geometry, addresses_), apply);
}

}  // namespace ssdtlm
