#include "firmware/page_mapped/demand_map/translation_pages.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "firmware/computed/computed_state.hpp"
#include "firmware/page_mapped/demand_map/saved_directory.hpp"
#include "firmware/recovery/recovery_scan.hpp"

namespace ssdtlm {
namespace {

const NumberSetting map_spare_factor{
    {.key = "ftl.map_spare_factor",
     .initial = "0.5",
     .min = "0",
     .max = "0.99",
     .description = "The spare factor of the translation blocks, which come out of the drive's "
                    "spare. Each plane gets two more, to collect them with."}};

}  // namespace

// Pages are valid or stale as a whole, so unless the candidates of every plane are all full, one of
// them gains a page. The one page more than the map has sees to that.
std::uint32_t TranslationPages::blocks_needed(const FirmwareContext& context, std::uint64_t pages) {
  const Geometry& geometry = context.geometry;
  const auto with_spare = static_cast<std::uint64_t>(
      std::ceil(static_cast<double>(pages + 1) / (1 - context.settings.get(map_spare_factor))));
  const std::uint64_t candidates =
      divide_up(with_spare, std::uint64_t{geometry.planes} * Region::map_block_pages(context));
  constexpr std::uint32_t open_for_copies = 1;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(
      candidates + PoolCommons::reserved_blocks + open_for_copies, geometry.blocks_per_plane));
}

TranslationPages::TranslationPages(FirmwareContext& context, std::uint32_t pages,
                                   std::uint32_t blocks, FlashSpace& data)
    : context_(context),
      geometry_(context.geometry),
      flash_planes_(context.flash.planes),
      data_(data),
      space_(context, *this, data),
      gtd_(context, pages),
      locked_(pages),
      sweeps_(context.flash.planes) {
  // A snapshot does not hold the recent write-backs, so no run begins with any.
  context.at_start.emplace_back([this] { sweeps_.reset(); });
  context.statistics.constant("map.translation_pages", "The pages that the whole map takes.",
                              pages);
  context.statistics.constant("map.translation_blocks", "The blocks that are set aside for them.",
                              std::uint64_t{blocks} * geometry_.planes);
  context.statistics.warn(
      [&statistics = context.statistics, taken = std::uint64_t{blocks} * geometry_.planes,
       spare = (geometry_.slots() - context.units) / geometry_.slots_per_block()]() -> std::string {
        if (taken * 10 <= spare || statistics.count("gc.slots_moved") == 0) return {};
        return fmt::format(
            "Translation pages take {} of the drive's {} spare blocks, so data is collected more "
            "often than with the map in RAM. To compare schemes, see that "
            "space.usable_spare_blocks is equal, or use more blocks a plane.",
            taken, spare);
      });
}

TranslationPages::Lock::Lock(TranslationPages& pages, Task& task, std::uint32_t page)
    : pages_(pages), task_(task), page_(page) {
  if (!pages.locked_[page]) {
    pages.locked_[page] = true;
    return;
  }
  pages.waiting_.push_back(this);
  try {
    task.wait_until(Stage::map_miss, "another access to its translation page",
                    [this] { return granted_; });
  } catch (...) {  // A power cut, after which no destructor takes it off the list.
    std::erase(pages.waiting_, this);
    throw;
  }
}

TranslationPages::Lock::~Lock() {
  const auto next = std::ranges::find(pages_.waiting_, page_, &Lock::page_);
  if (next == pages_.waiting_.end()) {
    pages_.locked_[page_] = false;
    return;
  }
  (*next)->granted_ = true;
  (*next)->task_.wake();
  pages_.waiting_.erase(next);
}

std::vector<TranslationPages::Staged>::const_iterator TranslationPages::find_staged(
    std::uint32_t page) const {
  return std::ranges::find(staged_, page, &Staged::page);
}

void TranslationPages::unstage(std::uint32_t page) {
  if (const auto found = find_staged(page); found != staged_.end()) staged_.erase(found);
}

void TranslationPages::stage(std::uint32_t page, TranslationImage image) {
  unstage(page);
  staged_.push_back({page, std::move(image)});
}

TranslationImage TranslationPages::read(Task& task, std::uint32_t page) {
  if (const auto found = find_staged(page); found != staged_.end()) return found->image;
  TranslationImage image(geometry_, context_.computed);
  const SlotId first{~gtd_.get(task, page)};
  if (first == no_slot) return image;
  Scratch<SlotRead> reads;
  for (std::uint32_t part = 0; part < geometry_.slots_per_page; ++part)
    reads.push_back({SlotId{raw(first) + part}, 0, geometry_.sectors_per_slot()});
  space_.read(task, Cause::map, reads.all());
  for (std::size_t part = 0; part < reads.size(); ++part)
    image.parts()[part] = std::move(reads[part].contents.data);
  return image;
}

void TranslationPages::write(Task& task, std::uint32_t page, TranslationImage image,
                             bool evicting) {
  unstage(page);
  Spread spread;
  // The look-up is not metered again: the write-back has just read that entry.
  if (evicting && sweeps_.is_rewrite_in_sweep(page) && !gtd_.is_zero(page))
    spread.evenly_in_place_of = geometry_.locate(SlotId{~gtd_.peek(page)}).page.plane;
  Scratch<Slot> slots;
  if (saved_ == nullptr) {
    add_slots(slots, page, std::move(image));
    append(task, Cause::map, slots.all(), spread);
    return;
  }
  add_slots(slots, page, image);
  append(task, Cause::map, slots.all(), spread);
  saved_->written(page, image);
}

void TranslationPages::write_all(Task& task, std::span<Staged> pages) {
  while (!pages.empty()) {
    const std::size_t count = std::min<std::size_t>(pages.size(), flash_planes_);
    Scratch<Slot> slots;
    for (Staged& each : pages.first(count)) add_slots(slots, each.page, std::move(each.image));
    append(task, Cause::recovery, slots.all());
    pages = pages.subspan(count);
  }
}

void TranslationPages::report(Mapping mapping) { saved_->changed(mapping); }

void TranslationPages::compute(std::uint32_t pages) {
  versions_ = space_.compute(pages);
  for (std::uint32_t page = 0; page < pages; ++page)
    gtd_.preset(page, ~raw(context_.computed->map.slot_of(page)));
}

void TranslationPages::recover(Task& task, RecoveryScan& scan) {
  space_.adopt(task, scan);
  for (const std::uint32_t page : scan.map.addresses()) {
    const SlotId slot = scan.map.find(page);
    gtd_.at(task, page) = ~raw(space_.numbers().slot_id(geometry_.locate(slot).page, 0));
  }
  versions_ = scan.newest_of_map;
  space_.restore_reserve(task);
  space_.resume();
}

void TranslationPages::add_slots(Scratch<Slot>& slots, std::uint32_t page, TranslationImage image) {
  std::uint32_t address = page * geometry_.slots_per_page;
  ++versions_;
  for (Data& part : image.parts()) {
    slots.push_back({std::move(part),
                     {.address = address++, .kind = SlotKind::metadata, .sequence = versions_}});
  }
}

void TranslationPages::append(Task& task, Cause cause, std::span<Slot> slots, Spread spread) {
  const auto placed = [&](const Spare& spare, SlotId slot) {
    if (spare.address % geometry_.slots_per_page != 0) return;
    const std::uint32_t page = spare.address / geometry_.slots_per_page;
    const SlotId old{~std::exchange(gtd_.at(task, page), ~raw(slot))};
    if (old != no_slot) invalidate_page(old);
  };
  space_.append(task, cause, slots, placed, Stream::host, spread);
}

void TranslationPages::invalidate_page(SlotId first) {
  for (std::uint32_t part = 0; part < geometry_.slots_per_page; ++part)
    space_.invalidate(SlotId{raw(first) + part});
}

// These blocks hold only whole pages, so a copy keeps the slots of a page together.
void TranslationPages::relocate(Task& task, std::span<const Move> moves) {
  for (const Move& move : moves) {
    if (move.spare.address % geometry_.slots_per_page != 0) continue;
    std::uint32_t& entry = gtd_.at(task, move.spare.address / geometry_.slots_per_page);
    const bool current = entry == ~raw(move.from);
    if (current) entry = ~raw(move.to);
    invalidate_page(current ? move.from : move.to);
  }
}

void TranslationPages::persist(Archive& archive) {
  archive.require(staged_.empty(), "a translation page is still to be written");
  archive(versions_, gtd_, space_);
}

}  // namespace ssdtlm
