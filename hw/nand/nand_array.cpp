#include "hw/nand/nand_array.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/archive.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/nand/slot_archive.hpp"

namespace ssdtlm {
namespace {

/// The slots that a whole drive programs between two rounds of packing, at least.
constexpr std::uint64_t least_packing_period = 1U << 16U;
/// A drive with fewer unpacked slots packs only the bulky ones: the rest would cost more time than
/// their 48 MiB are worth.
constexpr std::uint64_t crowding_slots = 1U << 21U;

}  // namespace

NandArray::NandArray(const HardwareContext& context, DiePosition position)
    : context_(context),
      settings_(context.settings),
      geometry_(context.geometry),
      planes_(geometry_.planes_per_die),
      marked_page_(geometry_.slots_per_page, {.spare = {.kind = SlotKind::bad_block_mark}}),
      preloaded_page_(geometry_.slots_per_page),
      failure_rates_(failure_rates(settings_)),
      most_gone_bad_(most_grown_bad_blocks_per_plane(settings_, geometry_)),
      fails_after_(die_fails_after(settings_, geometry_, position)),
      pages_per_program_(pages_per_program(settings_, geometry_)),
      holes_(context.statistics.counter(
          "flash.holes", "Pages that a program skipped, and so lost until the next erase.")),
      unused_pages_erased_(context.statistics.counter(
          "flash.unused_pages_erased", "Pages that were erased without having been programmed.")),
      program_failures_(
          context.statistics.counter("flash.program_failures", "Programs that failed.")),
      erase_failures_(context.statistics.counter("flash.erase_failures", "Erases that failed.")),
      gone_bad_signal_(context.signals.declare({position.signal("grown_bad_blocks")})) {
  if (most_gone_bad_ != 0) {
    random_ = &context.random.stream("failures");
    context.statistics.warn([this] {
      return std::ranges::count(planes_, most_gone_bad_, &Plane::gone_bad) == 0
                 ? ""
                 : "Some planes have as many failed blocks as nand.grown_bad_blocks allows, "
                   "counting those of preconditioning, so the failure rates do not act there any "
                   "more.";
    });
  }
  if (fails_after_) {
    context.statistics.warn([this] {
      return dead() ? "" : "The run ended before nand.die_fails_after, so no die has failed.";
    });
  }
  const std::uint32_t die =
      position.channel +
      geometry_.channels * (position.chip + geometry_.chips_per_channel * position.die);
  for (std::uint32_t in_die = 0; in_die < geometry_.planes_per_die; ++in_die) {
    const PlaneId id{die + in_die * geometry_.dies};
    for (const std::uint32_t bad : factory_bad_blocks(settings_, geometry_, id))
      block({id, bad}).health = Health::bad_from_factory;
  }
}

void NandArray::begin_timed_run() {
  ageing_ = CellAgeing::from_now_on(context_);
  if (fails_after_) dies_at_ = later(context_.event_queue.now(), *fails_after_);
}

void NandArray::refuse(const char* what, PageAddress address) const {
  throw Fault(fmt::format("broken NAND rule: {}: {}", what, geometry_.page_name(address)));
}

inline NandArray::Block& NandArray::block(PageAddress address) {
  if (raw(address.plane) >= geometry_.planes || address.block >= geometry_.blocks_per_plane ||
      address.page >= geometry_.pages_per_block) {
    refuse("an address that does not exist", address);
  }
  std::vector<Block>& blocks = plane(address).blocks;
  if (address.block >= blocks.size()) blocks.resize(address.block + 1);
  return blocks[address.block];
}

inline NandArray::Block& NandArray::unpacked_block(PageAddress address) {
  Block& found = block(address);
  found.in_use = true;
  if (found.packed || found.preloaded != 0) [[unlikely]]
    unpack(found);
  return found;
}

void NandArray::unpack(Block& block) const {
  block.slots.reserve(geometry_.slots_per_block());
  if (block.packed) return std::exchange(block.packed, nullptr)->append_to(block.slots);
  const Preload state = preload_of(block);
  for (std::uint32_t page = 0; page < state.pages; ++page) {
    for (std::uint32_t slot = 0; slot < geometry_.slots_per_page; ++slot)
      block.slots.push_back(contents_->slot(state, page, slot));
  }
  block.preloaded = 0;
}

std::size_t NandArray::programmed_slots(const Block& block) const {
  if (block.packed) return block.packed->size();
  return block.slots.size() + std::size_t{block.preloaded} * geometry_.slots_per_page;
}

void NandArray::preload(PageAddress address, const Preload& state) {
  plane(address).blocks.reserve(geometry_.blocks_per_plane);
  Block& target = block(address);
  target.erases = state.erases;
  target.preloaded = state.pages;
  target.tag = state.tag;
  if (state.pages != 0) target.mode = state.slc ? Mode::slc : Mode::native;
}

void NandArray::fill_page(PageAddress address, const Slot& slot) {
  const std::size_t first = std::size_t{address.page} * geometry_.slots_per_page;
  std::ranges::fill(
      std::span(unpacked_block(address).slots).subspan(first, geometry_.slots_per_page), slot);
}

void NandArray::forget_page(PageAddress address) {
  if (block(address).preloaded == 0) fill_page(address, forgotten_slot());
}

void NandArray::forget_block(PageAddress address) {
  Block& stale = block(address);
  stale.packed = std::make_unique<PackedSlots>(programmed_slots(stale));
  stale.preloaded = 0;
  stale.slots = std::vector<Slot>();
}

void NandArray::pack_unused_blocks() {
  std::uint64_t blocks = 0;
  std::uint64_t unpacked = 0;
  for (Plane& each : planes_) {
    blocks += each.blocks.size();
    for (Block& held : each.blocks) {
      if (!std::exchange(held.in_use, false) && (crowded_ || held.bulky || held.slots.empty())) {
        if (!held.slots.empty())
          held.packed = std::make_unique<PackedSlots>(held.slots, geometry_.sectors_per_slot());
        held.slots = std::vector<Slot>();
      }
      unpacked += held.slots.size();
    }
  }
  crowded_ = unpacked > crowding_slots / geometry_.dies;
  // The period follows the work of a round, so that packing costs a constant for each program.
  slots_until_packing_ = static_cast<std::int64_t>(
      std::max({least_packing_period / geometry_.dies, unpacked / 4, blocks}));
}

NandArray::Page NandArray::page(PageAddress address, std::uint32_t first, std::uint32_t end) {
  Block& holder = block(address);
  if (address.page < holder.preloaded) {
    for (std::uint32_t slot = first; slot < std::min(end, geometry_.slots_per_page); ++slot)
      preloaded_page_[slot] = contents_->slot(preload_of(holder), address.page, slot);
    return {preloaded_page_, holder.erases, holder.mode};
  }
  holder.in_use = true;
  if (holder.packed) [[unlikely]]
    unpack(holder);
  const std::size_t start = std::size_t{address.page} * geometry_.slots_per_page;
  if (start < holder.slots.size())
    return {{&holder.slots[start], geometry_.slots_per_page}, holder.erases, holder.mode};
  if (start == 0 && holder.health == Health::bad_from_factory) return {marked_page_, 0};
  return {{}, holder.erases, holder.mode};
}

bool NandArray::fails(Block& block, PageAddress address, double rate) {
  if (block.health == Health::bad_from_factory)
    refuse("a program or erase of a block that is marked bad", address);
  if (block.health == Health::gone_bad) return true;
  if (random_ == nullptr || plane(address).gone_bad == most_gone_bad_ || !random_->chance(rate))
    return false;
  block.health = Health::gone_bad;
  ++plane(address).gone_bad;
  gone_bad_signal_.set(++gone_bad_);
  return true;
}

void NandArray::skip_to(Block& block, PageAddress address) {
  const std::size_t first = std::size_t{address.page} * geometry_.slots_per_page;
  if (first < block.slots.size()) {
    refuse(block.slots[first].spare.kind == SlotKind::erased ? "a program out of order"
                                                             : "a second program without an erase",
           address);
  }
  const auto skipped =
      static_cast<std::uint32_t>((first - block.slots.size()) / geometry_.slots_per_page);
  holes_ += skipped;
  plane(address).holes.resize(geometry_.blocks_per_plane);
  plane(address).holes[address.block] += skipped;
  block.slots.resize(first);
}

std::uint32_t NandArray::slc_pages() {
  if (slc_pages_ == 0) slc_pages_ = slc_pages_per_block(settings_, geometry_);
  return slc_pages_;
}

void NandArray::require_mode(PageAddress address, bool slc) {
  if (block(address).mode == (slc ? Mode::native : Mode::slc)) {
    refuse(slc ? "an SLC command to a block that is not in SLC mode"
               : "a command without the SLC prefix to a block in SLC mode",
           address);
  }
  if (slc && address.page >= slc_pages()) refuse("a page that SLC mode does not have", address);
}

bool NandArray::program(PageAddress address, std::span<const Slot> slots, bool slc) {
  Block& target = unpacked_block(address);
  if (slc || target.mode != Mode::native) [[unlikely]] {
    require_mode(address, slc);
    target.mode = slc ? Mode::slc : Mode::native;
  }
  if (slots.size() != geometry_.slots_per_page)
    refuse("a program of more or less than a page", address);
  target.slots.reserve(geometry_.slots_per_block());
  if (target.slots.size() != std::size_t{address.page} * geometry_.slots_per_page)
    skip_to(target, address);
  if (ageing_) ageing_->programmed(address);
  // A word line fails as a whole: its first page decides, and the rest find the block bad.
  if ((target.health != Health::good ||
       (random_ != nullptr && (slc || address.page % pages_per_program_ == 0))) &&
      fails(target, address, failure_rates_.program)) {
    ++program_failures_;
    target.slots.resize(target.slots.size() + slots.size(), noise_slot());
    return false;
  }
  for (const Slot& slot : slots) {
    target.slots.emplace_back(slot).spare.copy_backs = 0;
    target.bulky |=
        slot.data.run_start() == 0 && !slot.data.is_zeros() && slot.spare.kind != SlotKind::parity;
  }
  slots_until_packing_ -= std::ssize(slots);
  if (slots_until_packing_ <= 0) pack_unused_blocks();
  return true;
}

bool NandArray::copy_back(PageAddress from, PageAddress to, bool slc) {
  if (from.plane != to.plane) refuse("a copy-back to another plane", from);
  require_mode(from, slc);
  const std::span<const Slot> source = page(from).slots;
  if (source.empty()) refuse("a copy-back of an erased page", from);
  if (copy_back_limit_ == 0) copy_back_limit_ = copy_back_limit(settings_);
  const std::uint8_t earlier = source.front().spare.copy_backs;
  if (earlier >= copy_back_limit_)
    refuse("more copy-backs in a row than nand.copy_back_limit", from);
  if (!program(to, source, slc)) return false;
  for (Slot& slot : std::span(block(to).slots).last(source.size()))
    slot.spare.copy_backs = earlier + 1;
  return true;
}

bool NandArray::erase(PageAddress address) {
  Block& target = block(address);
  if (fails(target, address, failure_rates_.erase)) {
    ++erase_failures_;
    return false;
  }
  const std::size_t slots = programmed_slots(target);
  const bool slc = std::exchange(target.mode, Mode::either) == Mode::slc;
  unused_pages_erased_ +=
      (slc ? slc_pages() : geometry_.pages_per_block) - slots / geometry_.slots_per_page;
  if (std::vector<std::uint32_t>& holes = plane(address).holes; !holes.empty()) {
    unused_pages_erased_ += std::exchange(holes[address.block], 0);
  }
  target.slots.clear();
  target.packed.reset();
  target.preloaded = 0;
  target.bulky = false;
  ++target.erases;
  if (ageing_) ageing_->erased(address);
  return true;
}

void NandArray::tear_page(PageAddress address) { fill_page(address, noise_slot()); }

void NandArray::tear_block(PageAddress address) {
  unpacked_block(address).slots.assign(geometry_.slots_per_block(), noise_slot());
  block(address).mode = Mode::either;
}

void NandArray::persist(Archive& archive, SlotArchive& slots) {
  const unsigned version = archive.section("die", 3);
  gone_bad_ = 0;
  for (Plane& each : planes_) {
    archive.list(each.blocks, [&](Block& held) { persist_block(archive, slots, held); });
    archive(each.holes);
    archive.require(each.holes.empty() || each.holes.size() == geometry_.blocks_per_plane,
                    "a plane has other blocks");
    each.gone_bad = static_cast<std::uint32_t>(
        std::ranges::count(each.blocks, Health::gone_bad, &Block::health));
    gone_bad_ += each.gone_bad;
  }
  gone_bad_signal_.set(gone_bad_);
  persist_modes(archive, version);
}

void NandArray::persist_modes(Archive& archive, unsigned version) {
  for (Plane& each : planes_) {
    for (Block& held : each.blocks) {
      if (version == 1) {
        held.mode = held.packed ? Mode::native : Mode::either;
        continue;
      }
      archive(held.mode);
      archive.require(held.mode <= Mode::slc, "a block has an unknown mode");
      if (version == 2) continue;
      archive(held.preloaded);
      if (held.preloaded != 0) archive(held.tag);
      archive.require(held.preloaded <= geometry_.pages_per_block, "a block has other pages");
    }
  }
}

void NandArray::amend_oob(PageAddress address, std::span<const std::uint32_t> words) {
  std::vector<Slot>& slots = unpacked_block(address).slots;
  const std::size_t first = std::size_t{address.page} * geometry_.slots_per_page;
  if (first >= slots.size()) throw InputError("its map leads to a page that is not programmed");
  slots[first].data = slots[first].data.with_oob(words);
}

void NandArray::persist_block(Archive& archive, SlotArchive& slots, Block& held) const {
  std::vector<Slot> contents = held.slots;
  if (held.packed) held.packed->append_to(contents);
  archive(held.erases, held.health);
  archive.list(contents, [&](Slot& slot) { slots.persist(slot); });
  if (!archive.restoring() || contents.empty()) return;
  archive.require(contents.size() % geometry_.slots_per_page == 0 &&
                      contents.size() <= geometry_.slots_per_block(),
                  "a block has other pages");
  held.packed = std::make_unique<PackedSlots>(contents, geometry_.sectors_per_slot());
}

}  // namespace ssdtlm
