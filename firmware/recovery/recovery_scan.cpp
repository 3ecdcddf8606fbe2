#include "firmware/recovery/recovery_scan.hpp"

#include <algorithm>
#include <utility>

#include "firmware/core/costs.hpp"
#include "firmware/hal/flash_batch.hpp"
#include "firmware/superblocks/superblocks.hpp"

namespace ssdtlm {
namespace {

using BlockKind = RecoveryScan::Block::Kind;

/// A read of no sectors brings the spare area alone.
constexpr std::uint32_t spare_only = 0;

void rewind(RecoveryScan::Block& block) {
  block.address.page = 0;
  block.scanned = false;
}

}  // namespace

RecoveryScan::RecoveryScan(FirmwareContext& context, Task& task, const Plan& plan)
    : data(context.geometry, plan.addresses + plan.records),
      map(context.geometry, static_cast<std::uint32_t>(context.geometry.pages())),
      figures{context.statistics},
      context_(context),
      plan_(plan),
      flash_op_(context.cost(flash_op_cycles)),
      update_(context.cost(map_update_cycles)),
      window_(plan.in_l2p, plan.addresses, plan.idle_bytes) {
  const Geometry& geometry = context.geometry;
  for (std::uint32_t plane = 0; plane < geometry.planes; ++plane) {
    for (std::uint32_t number = 0; number < geometry.blocks_per_plane; ++number)
      blocks.push_back({.address = {PlaneId{plane}, number}});
  }
  if (context.superblocks != nullptr) {
    classify_superblocks(task);
  } else {
    read_on(task, [](const Block& each) { return each.kind == BlockKind::unknown; });
  }
  for (const Block& each : blocks) {
    if (each.kind == BlockKind::marked_bad) context.factory_bad.found(each.address);
  }
  context.factory_bad.all_found();
}

std::uint32_t RecoveryScan::row_pages(const Block& each) const {
  const Superblocks* superblocks = context_.superblocks;
  return superblocks == nullptr ? 1 : superblocks->map().layout(each.slc).row_pages();
}

std::uint32_t RecoveryScan::pages_of(const Block& each) const {
  return each.slc ? context_.superblocks->map().layout(true).pages()
                  : context_.geometry.pages_per_block;
}

// The first page speaks for a superblock; see Superblocks. One that stays `unknown` is erased.
void RecoveryScan::classify_superblocks(Task& task) {
  std::vector<PageAddress> pages;
  pages.reserve(blocks.size());
  for (const Block& each : blocks) pages.push_back(each.address);
  std::vector<PageAddress> blank;
  while (!pages.empty()) {
    std::vector<PageAddress> in_slc_mode;
    read(task, pages, spare_only, [&](std::size_t index, std::span<Slot> slots) {
      if (slots.empty()) {
        if (!block(pages[index]).slc) in_slc_mode.push_back(pages[index]);
      } else if (slots.front().spare.kind == SlotKind::erased) {
        blank.push_back(pages[index]);
      } else {
        note(pages[index], slots);
      }
    });
    for (const PageAddress page : in_slc_mode) block(page).slc = true;
    pages = std::move(in_slc_mode);
  }
  settle_rivals(task);
  for (const PageAddress page : blank) {
    if (rest_of_row_is_erased(task, block(page))) block(page).kind = BlockKind::erased;
  }
}

bool RecoveryScan::rest_of_row_is_erased(Task& task, const Block& each) {
  const StripeLayout& layout = context_.superblocks->map().layout(false);
  std::vector<PageAddress> pages;
  const auto add = [&](std::uint32_t page) {
    if (layout.place(page).cell.page == 0)
      pages.push_back({each.address.plane, each.address.block, page});
  };
  for (std::uint32_t page = 1; page < layout.row_pages(); ++page) add(page);
  for (std::uint32_t stripe = 0; stripe < layout.row_stripes(); ++stripe)
    add(layout.parity_page(0, stripe));
  bool erased = true;
  read(task, pages, spare_only, [&](std::size_t /*index*/, std::span<Slot> slots) {
    erased &= !slots.empty() && slots.front().spare.kind == SlotKind::erased;
  });
  return erased;
}

void RecoveryScan::scan_map(Task& task) {
  read_on(task, [](const Block& each) { return each.kind == BlockKind::map; });
}

void RecoveryScan::scan_data(Task& task) {
  while (true) {
    read_on(task, [this](const Block& each) {
      return each.kind == BlockKind::data && !each.vouched &&
             (first_pass_ || window_.overlaps(each.lowest, each.highest));
    });
    ++figures.passes;
    figures.ram_bytes = std::max<std::uint64_t>(
        figures.ram_bytes, plan_.in_l2p * sizeof(SlotId) + window_.bytes_used());
    if (window_.end() == plan_.addresses) return;
    window_ = ScanWindow(window_.end(), plan_.addresses, plan_.idle_bytes);
    first_pass_ = false;
    std::ranges::for_each(blocks, rewind);
  }
}

void RecoveryScan::distrust_directory() {
  for (Block& each : blocks) {
    each.vouched = false;
    rewind(each);
  }
  data.clear();
  window_ = ScanWindow(plan_.in_l2p, plan_.addresses, plan_.idle_bytes);
  first_pass_ = true;
  shortened = false;
}

/// Each plane reads one row at a time, since an erased one ends its block.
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
        for (PageAddress page = each.address; page.page < each.address.page + row_pages(each);
             ++page.page) {
          pages.push_back(page);
        }
        break;
      }
    }
    bool row_is_erased = true;
    read(task, pages, spare_only, [&](std::size_t index, std::span<Slot> slots) {
      Block& each = block(pages[index]);
      const SlotKind kind = slots.front().spare.kind;
      if (kind == SlotKind::erased && pages[index].page == 0) each.kind = BlockKind::erased;
      if (kind == SlotKind::bad_block_mark) each.kind = BlockKind::marked_bad;
      note(pages[index], slots);
      task.spend(update_, slots.size());
      task.look_up(slots.size());
      row_is_erased &= kind == SlotKind::erased;
      if (pages[index].page + 1 != each.address.page + row_pages(each)) return;
      each.address.page += row_pages(each);
      each.scanned = std::exchange(row_is_erased, true) || each.address.page == pages_of(each);
    });
    if (pages.empty() || rivals_.size() >= reads_at_once()) settle_rivals(task);
  } while (!pages.empty());
}

void RecoveryScan::note(PageAddress page, std::span<const Slot> slots) {
  const Geometry& geometry = context_.geometry;
  Block& holder = block(page);
  for (std::uint32_t place = 0; place < slots.size(); ++place) {
    const Spare& spare = slots[place].spare;
    const bool of_map = spare.kind == SlotKind::metadata;
    if (!of_map && spare.kind != SlotKind::data && spare.kind != SlotKind::record) return;
    const std::uint64_t sequence = sequence_of(spare);
    const SlotId slot = geometry.slot_id(page, place);
    if (holder.kind == BlockKind::unknown) {
      holder.first = sequence;
      holder.first_spare = spare;
    }
    holder.kind = of_map ? BlockKind::map : BlockKind::data;
    // A copy-back leaves the count of the block that it came from.
    if (spare.copy_backs == 0)
      holder.marked_erases = static_cast<std::uint16_t>(plan_.erase_count.get(spare));
    if (!of_map) {
      note_data(holder, {&data, spare.address, slot, sequence});
      context_.host_writes = std::max(context_.host_writes, sequence);
    } else if (place == 0) {
      offer({&map, spare.address / geometry.slots_per_page, slot, sequence});
      newest_of_map = std::max(newest_of_map, sequence);
    }
    holder.oldest = std::min(holder.oldest, sequence);
    holder.newest = std::max(holder.newest, sequence);
  }
}

void RecoveryScan::note_data(Block& holder, const Version& version) {
  const std::uint32_t address = version.address;
  if (address < plan_.in_l2p || address >= plan_.addresses) {
    if (first_pass_) offer(version);
    return;
  }
  holder.lowest = std::min(holder.lowest, address);
  holder.highest = std::max(holder.highest, address);
  if (!window_.overlaps(address, address)) return;
  const bool is_new = data.find(address) == no_slot;
  offer(version);
  if (is_new) window_.entered(address, data);
}

std::optional<bool> RecoveryScan::newer_than(SlotId slot, std::uint64_t sequence) const {
  const Block& holder = holder_of(slot);
  if (holder.vouched || (holder.oldest <= sequence && sequence < holder.newest))
    return std::nullopt;
  return sequence < holder.oldest;
}

void RecoveryScan::offer(const Version& version) {
  const SlotId known = version.table->find(version.address);
  if (known == version.slot) return;
  if (known == no_slot || newer_than(known, version.sequence - 1) == false) {
    version.table->set(version.address, version.slot);
  } else if (newer_than(known, version.sequence) != true) {
    rivals_.push_back(version);
  }
}

void RecoveryScan::settle_rivals(Task& task) {
  // The window may have dropped an address meanwhile.
  std::erase_if(rivals_,
                [](const Version& rival) { return rival.table->find(rival.address) == no_slot; });
  std::vector<SlotId> entries;
  entries.reserve(rivals_.size());
  for (const Version& rival : rivals_) entries.push_back(rival.table->find(rival.address));
  std::map<SlotId, Spare> spares = read_spares(task, std::move(entries));
  for (const auto& [table, address, slot, sequence] : std::exchange(rivals_, {})) {
    const SlotId known = table->find(address);
    const std::uint64_t of_known = sequence_of(spares.at(known));
    if (sequence > of_known) {
      table->set(address, slot);
      spares[slot].sequence = sequence;
    } else if (sequence == of_known && slot != known) {
      table->add_copy(address, slot);
    }
  }
}

// The other slots of those pages are left out: a stale one would beat a version that was not read.
void RecoveryScan::examine(Task& task, std::span<const SlotId> slots) {
  for (const auto& [slot, spare] : read_spares(task, {slots.begin(), slots.end()}))
    offer({&data, spare.address, slot, sequence_of(spare)});
  settle_rivals(task);
}

void RecoveryScan::forget_trimmed(Task& task, std::span<const Trimmed> trims) {
  task.look_up(trims.size());
  std::vector<SlotId> doubtful;
  for (const auto& [address, sequence] : trims) {
    const SlotId slot = data.find(address);
    if (slot != no_slot && !newer_than(slot, sequence).has_value()) doubtful.push_back(slot);
  }
  const std::map<SlotId, Spare> spares = read_spares(task, std::move(doubtful));
  for (const auto& [address, sequence] : trims) {
    const SlotId slot = data.find(address);
    if (slot == no_slot) continue;
    const std::optional<bool> newer = newer_than(slot, sequence);
    if (newer.has_value() ? !*newer : sequence_of(spares.at(slot)) <= sequence)
      data.forget(address);
  }
}

void RecoveryScan::choose_copies(Versions& versions) {
  if (std::ranges::find(blocks, BlockKind::retired, &Block::kind) != blocks.end())
    versions.forget_if([this](SlotId slot) { return holder_of(slot).kind == BlockKind::retired; });
  versions.choose_copies();
}

std::map<SlotId, Spare> RecoveryScan::read_spares(Task& task, std::vector<SlotId> slots) {
  const Geometry& geometry = context_.geometry;
  std::ranges::sort(slots);
  std::vector<PageAddress> pages;
  for (const SlotId slot : slots) {
    const PageAddress page = geometry.locate(slot).page;
    if (pages.empty() || pages.back() != page) pages.push_back(page);
  }
  std::map<SlotId, Spare> spares;
  auto next = slots.begin();
  read(task, pages, spare_only, [&](std::size_t index, std::span<Slot> found) {
    for (; next != slots.end() && geometry.locate(*next).page == pages[index]; ++next)
      spares.emplace_hint(spares.end(), *next, found[geometry.locate(*next).slot].spare);
  });
  return spares;
}

void RecoveryScan::read_pages(Task& task, std::span<const SlotId> slots,
                              const std::function<void(std::size_t, std::span<Slot>)>& take) {
  std::vector<PageAddress> pages;
  for (const SlotId slot : slots) pages.push_back(context_.geometry.locate(slot).page);
  read(task, pages, context_.geometry.sectors_per_page(), take);
}

void RecoveryScan::read_records(Task& task, std::uint32_t first, std::uint32_t count,
                                const std::function<void(std::uint32_t, const Data&)>& take) {
  std::vector<SlotId> places;
  for (std::uint32_t number = first; number < first + count; ++number) {
    if (const SlotId slot = data.find(plan_.addresses + number); slot != no_slot)
      places.push_back(slot);
  }
  read_pages(task, places, [&](std::size_t index, std::span<Slot> slots) {
    const Slot& record = slots[context_.geometry.locate(places[index]).slot];
    take(record.spare.address - plan_.addresses, record.data);
  });
}

void RecoveryScan::read(Task& task, std::span<const PageAddress> pages, std::uint32_t sectors,
                        const std::function<void(std::size_t, std::span<Slot>)>& take) {
  const std::size_t at_once = reads_at_once();
  for (std::size_t done = 0; done < pages.size(); done += at_once) {
    FlashBatch batch(context_.hal, task);
    for (const PageAddress page : pages.subspan(done, std::min(at_once, pages.size() - done))) {
      FlashOp& op = batch.add(FlashCommand::read, Cause::recovery, page);
      op.slc = block(page).slc;
      op.first_sector = 0;
      op.sectors = sectors;
    }
    task.spend(flash_op_, batch.size());
    task.settle();
    batch.run();
    (sectors == spare_only ? figures.spare_reads : figures.page_reads) += batch.size();
    for (std::size_t index = 0; index < batch.size(); ++index)
      take(done + index, batch[index].failed ? std::span<Slot>() : batch[index].slots);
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
  for (std::size_t index = 0; index < batch.size(); ++index) {
    Block& each = block(batch[index].address);
    each.kind = batch[index].failed ? BlockKind::retired : BlockKind::erased;
    each.slc = false;
    if (!batch[index].failed) ++each.erases;
  }
}

bool RecoveryScan::leaves_room(std::span<const std::uint32_t> quotas) const {
  std::vector<bool> holds_data(blocks.size());
  for (const std::uint32_t address : data.addresses())
    holds_data[index_of(context_.geometry.locate(data.find(address)).page)] = true;
  const std::uint32_t per_plane = context_.geometry.blocks_per_plane;
  auto plane = holds_data.begin();
  for (const std::uint32_t quota : quotas) {
    if (std::count(plane, plane + per_plane, true) >= quota) return false;
    plane += per_plane;
  }
  return true;
}

}  // namespace ssdtlm
