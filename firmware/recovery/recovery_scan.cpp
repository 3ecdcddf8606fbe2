#include "firmware/recovery/recovery_scan.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include "firmware/core/costs.hpp"
#include "firmware/hal/flash_batch.hpp"
#include "firmware/recovery/spare_marks.hpp"
#include "hw/base/nand_limits.hpp"

namespace ssdtlm {
namespace {

using BlockKind = RecoveryScan::Block::Kind;

/// A read of no sectors brings the spare area alone.
constexpr std::uint32_t spare_only = 0;

std::uint32_t data_addresses(const FirmwareContext& context) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(
      std::uint64_t{context.units} * 2, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace

Versions::Version Versions::find(std::uint32_t address) const {
  if (address >= addresses_ || slots_.get(address) == 0) return {};
  return {SlotId{~slots_.get(address)}, sequences_.get(address)};
}

void Versions::offer(std::uint32_t address, Version version) {
  const Version known = find(address);
  const std::uint64_t order = SpareMarks::order(version.sequence);
  if (known.slot == no_slot || order > SpareMarks::order(known.sequence)) {
    slots_.at(address) = ~raw(version.slot);
    sequences_.at(address) = version.sequence;
  } else if (order == SpareMarks::order(known.sequence) && version.slot != known.slot) {
    copies_.push_back({address, version});
  }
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
  std::erase_if(copies_, [this](const Copy& copy) {
    const Version newest = find(copy.address);
    return newest.slot == no_slot ||
           SpareMarks::order(newest.sequence) != SpareMarks::order(copy.version.sequence);
  });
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
  const auto identity = [](const Copy& copy) { return std::pair(copy.address, copy.version.slot); };
  std::ranges::sort(copies_, {}, identity);
  copies_.erase(std::ranges::unique(copies_, {}, identity).begin(), copies_.end());
  for (std::size_t index = 0; index < copies_.size(); ++index) {
    const Copy& copy = copies_[index];
    ++holdings[block_of(copy.version.slot)].shared;
    if (index != 0 && copies_[index - 1].address == copy.address) continue;
    Holdings& of_chosen = holdings[block_of(find(copy.address).slot)];
    --of_chosen.alone;
    ++of_chosen.shared;
  }
  const auto rank = [&](SlotId slot) {
    const Holdings& held = holdings[block_of(slot)];
    return std::tuple(held.alone, held.shared, block_of(slot));
  };
  for (Copy& copy : copies_) {
    const Version chosen = find(copy.address);
    if (rank(copy.version.slot) <= rank(chosen.slot)) continue;
    slots_.at(copy.address) = ~raw(copy.version.slot);
    copy.version = chosen;
  }
}

RecoveryScan::RecoveryScan(FirmwareContext& context, Task& task)
    : data(context.geometry, data_addresses(context)),
      map(context.geometry, static_cast<std::uint32_t>(context.geometry.pages())),
      figures{context.statistics},
      context_(context),
      flash_op_(context.cost(flash_op_cycles)),
      update_(context.cost(map_update_cycles)) {
  count_ram(0);
  const Geometry& geometry = context.geometry;
  for (std::uint32_t plane = 0; plane < geometry.planes; ++plane) {
    for (std::uint32_t number = 0; number < geometry.blocks_per_plane; ++number)
      blocks.push_back({.address = {PlaneId{plane}, number}});
    for (const std::uint32_t bad : factory_bad_blocks(context.settings, geometry, PlaneId{plane}))
      block({PlaneId{plane}, bad}).kind = BlockKind::marked_bad;
  }
  read_on(task, [](const Block& each) { return each.kind == BlockKind::unknown; });
  erase_noise(task);
}

void RecoveryScan::read_oob(Task& task, BlockKind kind) {
  read_on(task, [kind](const Block& each) { return each.kind == kind && !each.vouched; });
}

/// Each plane reads one page at a time, since an erased one ends its block.
void RecoveryScan::read_on(Task& task, const std::function<bool(const Block&)>& wanted) {
  const Geometry& geometry = context_.geometry;
  std::vector<std::uint32_t> reached(geometry.planes);
  std::vector<PageAddress> pages;
  do {
    pages.clear();
    for (std::uint32_t plane = 0; plane < geometry.planes; ++plane) {
      for (std::uint32_t& number = reached[plane]; number < geometry.blocks_per_plane; ++number) {
        const Block& each = block({PlaneId{plane}, number});
        if (each.scanned || !wanted(each)) continue;
        pages.push_back(each.address);
        break;
      }
    }
    read(task, pages, spare_only, [&](std::size_t index, std::span<Slot> slots) {
      Block& each = block(pages[index]);
      const bool erased = slots.front().spare.kind == SlotKind::erased;
      if (erased && each.address.page == 0) each.kind = BlockKind::erased;
      note(pages[index], slots);
      task.spend(update_, slots.size());
      task.look_up(slots.size());
      each.scanned = erased || ++each.address.page == geometry.pages_per_block;
    });
  } while (!pages.empty());
}

void RecoveryScan::note(PageAddress page, std::span<const Slot> slots) {
  const Geometry& geometry = context_.geometry;
  Block& holder = block(page);
  for (std::uint32_t place = 0; place < slots.size(); ++place) {
    const Spare& spare = slots[place].spare;
    if (spare.kind != SlotKind::data && spare.kind != SlotKind::metadata) return;
    const std::uint64_t order = SpareMarks::order(spare.sequence);
    if (holder.kind == BlockKind::unknown) holder.first = order;
    holder.newest = std::max(holder.newest, order);
    // A copy-back leaves the count of the block that it came from.
    if (page.page == 0 && spare.copy_backs == 0) holder.erases = SpareMarks::erases(spare.sequence);
    const Versions::Version version{geometry.slot_id(page, place), spare.sequence};
    if (spare.kind == SlotKind::metadata) {
      holder.kind = BlockKind::map;
      return map.offer(spare.address / geometry.slots_per_page, version);
    }
    holder.kind = BlockKind::data;
    data.offer(spare.address, version);
    context_.host_writes = std::max(context_.host_writes, order);
  }
}

// The other slots of those pages are left out: a stale one would beat a version that was not read.
void RecoveryScan::examine(Task& task, std::span<const SlotId> slots) {
  const Geometry& geometry = context_.geometry;
  const std::set<SlotId> wanted(slots.begin(), slots.end());
  std::vector<PageAddress> pages;
  for (const SlotId slot : wanted) {
    const PageAddress page = geometry.locate(slot).page;
    if (pages.empty() || pages.back() != page) pages.push_back(page);
  }
  read(task, pages, spare_only, [&](std::size_t index, std::span<Slot> found) {
    for (std::uint32_t place = 0; place < found.size(); ++place) {
      const SlotId slot = geometry.slot_id(pages[index], place);
      const Spare& spare = found[place].spare;
      if (wanted.contains(slot)) data.offer(spare.address, {slot, spare.sequence});
    }
  });
}

void RecoveryScan::read_pages(Task& task, std::span<const SlotId> firsts,
                              const std::function<void(std::size_t, std::span<Slot>)>& take) {
  std::vector<PageAddress> pages;
  for (const SlotId slot : firsts) pages.push_back(context_.geometry.locate(slot).page);
  read(task, pages, context_.geometry.sectors_per_page(), take);
}

void RecoveryScan::read(Task& task, std::span<const PageAddress> pages, std::uint32_t sectors,
                        const std::function<void(std::size_t, std::span<Slot>)>& take) {
  // Enough that pages in no particular order keep most dies busy.
  const std::size_t at_once = std::size_t{8} * context_.geometry.planes;
  for (std::size_t done = 0; done < pages.size(); done += at_once) {
    FlashBatch batch(context_.hal, task);
    for (const PageAddress page : pages.subspan(done, std::min(at_once, pages.size() - done))) {
      FlashOp& op = batch.add(FlashCommand::read, Cause::recovery, page);
      op.first_sector = 0;
      op.sectors = sectors;
    }
    task.spend(flash_op_, batch.size());
    task.settle();
    batch.run();
    (sectors == spare_only ? figures.spare_reads : figures.page_reads) += batch.size();
    for (std::size_t index = 0; index < batch.size(); ++index)
      take(done + index, batch[index].slots);
  }
}

void RecoveryScan::erase_noise(Task& task) {
  FlashBatch batch(context_.hal, task);
  for (const Block& each : blocks) {
    if (each.kind == BlockKind::unknown)
      batch.add(FlashCommand::erase, Cause::recovery, {each.address.plane, each.address.block});
  }
  task.spend(flash_op_, batch.size());
  task.settle();
  batch.run();
  figures.erases += batch.size();
  for (std::size_t index = 0; index < batch.size(); ++index)
    block(batch[index].address).kind = batch[index].failed ? BlockKind::bad : BlockKind::erased;
}

bool RecoveryScan::leaves_room(std::uint32_t quota) const {
  std::vector<bool> holds_data(blocks.size());
  for (const std::uint32_t address : data.addresses())
    holds_data[index_of(context_.geometry.locate(data.find(address).slot).page)] = true;
  const std::uint32_t per_plane = context_.geometry.blocks_per_plane;
  for (auto plane = holds_data.begin(); plane != holds_data.end(); plane += per_plane) {
    if (std::count(plane, plane + per_plane, true) >= quota) return false;
  }
  return true;
}

void RecoveryScan::count_ram(std::uint64_t other_bytes) const {
  constexpr std::uint64_t version_bytes = sizeof(SlotId) + sizeof(Spare::sequence);
  figures.ram_bytes = std::max(figures.ram_bytes, version_bytes * context_.units + other_bytes);
}

}  // namespace ssdtlm
