#include "firmware/zones/zone_recovery.hpp"

#include <algorithm>
#include <ranges>

#include "firmware/core/costs.hpp"

namespace ssdtlm {
namespace {

bool is_programmed(const std::optional<Spare>& spare) {
  return spare && spare->kind != SlotKind::erased;
}

}  // namespace

ZoneRecovery::ZoneRecovery(FirmwareContext& context, const ZonePlan& plan, std::vector<Zone>& zones,
                           ZoneBlocks& blocks, ZoneJournal& journal, Task& task)
    : context_(context),
      plan_(plan),
      zones_(zones),
      blocks_(blocks),
      journal_(journal),
      task_(task),
      figures_{context.statistics},
      flash_op_(context.cost(flash_op_cycles)) {}

std::vector<std::optional<Spare>> ZoneRecovery::read(std::span<const PageAddress> pages, bool slc) {
  constexpr std::size_t at_once = 1024;
  std::vector<std::optional<Spare>> spares;
  while (spares.size() < pages.size()) {
    FlashBatch batch(context_.hal, task_);
    for (const PageAddress page : pages.subspan(spares.size()) | std::views::take(at_once)) {
      FlashOp& op = batch.add(FlashCommand::read, Cause::recovery, page);
      op.slc = slc;
      op.first_sector = op.sectors = 0;
    }
    task_.spend(flash_op_, batch.size());
    task_.settle();
    batch.run();
    figures_.spare_reads += batch.size();
    for (std::size_t index = 0; index < batch.size(); ++index)
      spares.push_back(readable_spare(batch[index]));
  }
  return spares;
}

std::vector<std::optional<Spare>> ZoneRecovery::read_range(PageAddress block, std::uint32_t first,
                                                           std::uint32_t end) {
  std::vector<PageAddress> pages;
  for (block.page = first; block.page < end; ++block.page) pages.push_back(block);
  return read(pages);
}

std::vector<ZoneJournal::Header> ZoneRecovery::read_first_pages() {
  std::vector<ZoneJournal::Header> headers;
  std::vector<PageAddress> unread = blocks_.all();
  std::uint64_t erases = 0;
  for (const bool slc : {false, true}) {
    if (slc && !plan_.journal_slc) break;
    const std::vector<PageAddress> pages = std::exchange(unread, {});
    const std::vector<std::optional<Spare>> spares = read(pages, slc);
    for (std::size_t index = 0; index < pages.size(); ++index) {
      // A cut can have left its other dies programmed, whatever the first page says.
      blocks_[pages[index]].erased = false;
      if (!spares[index]) unread.push_back(pages[index]);
      const Spare spare = spares[index].value_or(Spare{});
      if (spare.kind == SlotKind::erased) continue;
      erases += blocks_[pages[index]].erases = ZoneMark::of(spare).erases;
      if (spare.kind == SlotKind::metadata) {
        headers.push_back({pages[index], spare});
        continue;
      }
      const std::uint32_t zone =
          plan_.layout.zone_of(std::uint64_t{spare.address} * plan_.slot_sectors);
      const std::uint32_t page = (spare.address - plan_.first_unit(zone)) / plan_.page_slots;
      found_[zone].push_back(
          {pages[index], page / plan_.pages.pages(), ZoneMark::of(spare).generation});
    }
  }
  const auto mean = static_cast<std::uint32_t>(erases / blocks_.all().size());
  for (const PageAddress torn : unread) blocks_[torn].erases = mean;
  return headers;
}

// A block's pages are programmed in order, so all rows before a whole one are whole.
std::uint32_t ZoneRecovery::whole_pages(PageAddress block, std::uint32_t most) {
  const std::uint32_t row = plan_.pages.row_pages();
  const auto reached_in = [&](std::uint32_t number) {
    const auto spares = read_range(block, number * row, std::min(number * row + row, most));
    return number * row + static_cast<std::uint32_t>(
                              std::ranges::find_if_not(spares, is_programmed) - spares.begin());
  };
  const std::uint32_t last = (most - 1) / row;
  const auto is_whole = [&](std::uint32_t number) {
    return reached_in(number) == number * row + row;
  };
  // A last row that the zone fills only in part says nothing of the other dies.
  if (most % row == 0 && is_whole(last)) return most;
  const std::uint32_t reached =
      reached_in(*std::ranges::partition_point(std::views::iota(0U, last), is_whole));
  return reached == most ? most : plan_.unit_start(reached);
}

bool ZoneRecovery::rebuild(std::uint32_t number, std::vector<Found>& found) {
  Zone& zone = zones_[number];
  // The table can be behind only if capacitors that were trusted have failed.
  const std::uint32_t newest = std::ranges::max(found, {}, &Found::generation).generation;
  if (newest > journal_.entry(number).generation)
    journal_.set_entry(number, {.generation = newest});
  std::erase_if(found, [&](const Found& each) {
    return each.generation != journal_.entry(number).generation;
  });

  const std::uint32_t pages = plan_.pages.pages();
  std::uint32_t index = 0;
  for (; zone.programmed == index * pages && zone.programmed < plan_.zone_pages; ++index) {
    // A cut in a copy leaves two.
    std::pair<std::uint32_t, PageAddress> longest{};
    for (const Found& each : found) {
      if (each.index != index) continue;
      const std::uint32_t whole =
          whole_pages(each.block, std::min(pages, plan_.zone_pages - index * pages));
      if (whole > longest.first) longest = {whole, each.block};
    }
    if (longest.first == 0) continue;
    zone.programmed += longest.first;
    zone.superblocks.push_back(longest.second);
    blocks_[longest.second].zone = number;
  }
  // What lies past a gap must not turn up again once the host has filled the gap with other data.
  for (const Found& each : found) {
    if (each.index < index) continue;
    blocks_.erase(task_, Cause::recovery, each.block);
    ++figures_.erases;
  }
  if (zone.programmed == 0) return false;
  const std::uint32_t last = (zone.programmed - 1) % pages;
  return ZoneMark::of(read_range(zone.superblocks.back(), last, last + 1).front().value_or(Spare{}))
      .padded;
}

/// It goes on in its superblock only if the rest of that is erased and no stripe has lost its sum.
void ZoneRecovery::reopen(std::uint32_t number) {
  Zone& zone = zones_[number];
  const std::uint32_t next = zone.programmed % plan_.pages.pages();
  if (next == 0 || zone.programmed == plan_.zone_pages) return;
  const PageAddress old = zone.superblocks.back();
  const std::uint32_t row = plan_.pages.row_pages();
  const auto is_erased = [](const std::optional<Spare>& spare) {
    return spare && !is_programmed(spare);
  };
  if (plan_.pages.row_stripes() == 0 &&
      std::ranges::all_of(read_range(old, next, std::min(next + row, plan_.pages.pages())),
                          is_erased)) {
    return;
  }
  const PageAddress fresh = blocks_.take(task_, Cause::recovery, old.plane);
  blocks_.copy(task_, Cause::recovery, old, fresh, next);
  figures_.page_reads += next;
  blocks_[fresh].zone = number;
  zone.superblocks.back() = fresh;
  blocks_.release(old);
}

std::vector<std::uint32_t> ZoneRecovery::run() {
  const std::vector<PageAddress> chain = journal_.recover(task_, read_first_pages());
  std::vector<bool> padded(zones_.size());
  for (auto& [number, found] : found_) padded[number] = rebuild(number, found);
  blocks_.keep_free([&](PageAddress block) {
    return blocks_[block].zone == ZoneBlocks::no_zone && std::ranges::count(chain, block) == 0;
  });

  std::vector<std::uint32_t> to_finish;
  for (std::uint32_t number = 0; number < zones_.size(); ++number) {
    Zone& zone = zones_[number];
    reopen(number);
    zone.submitted = zone.ready = zone.programmed;
    zone.filled = std::min(zone.programmed * plan_.page_sectors, plan_.layout.capacity_sectors);
    journal_.outdate(number, zone.filled);
    zone.parked = journal_.saved(number) != 0;
    if (zone.parked) zone.filled = journal_.saved(number);
    if (padded[number] || zone.filled == plan_.layout.capacity_sectors) to_finish.push_back(number);
  }
  return to_finish;
}

}  // namespace ssdtlm
