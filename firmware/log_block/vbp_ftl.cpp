#include "firmware/log_block/vbp_ftl.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const CountSetting vbp_stripe_width{
    {.key = "vbp.stripe_width",
     .initial = "auto",
     .min = "1",
     .max = "65536",
     .word = "auto",
     .description = "`vbp-fast` and `vpi`: the planes that a big page spans. It divides both the "
                    "drive's planes and a block's pages; `auto` is the widest that does."}};
const CountSetting vbp_buffer_pages{
    {.key = "vbp.buffer_big_pages",
     .initial = "4",
     .min = "1",
     .max = "65536",
     .description = "`vbp-fast` and `vpi`: the size of the scheme's own buffer, in big pages."}};

std::uint32_t stripe_width(const FirmwareContext& context) {
  const Geometry& geometry = context.geometry;
  const std::uint32_t planes = vpi::big_page_size(geometry.channels * geometry.chips_per_channel,
                                                  geometry.dies_per_chip, geometry.planes_per_die);
  const std::uint32_t widest = std::gcd(planes, geometry.pages_per_block);
  const std::uint32_t width = context.settings.get32(vbp_stripe_width);
  if (width != 0 && widest % width != 0) {
    throw InputError(fmt::format(
        "vbp.stripe_width: {} must divide both the {} planes and the {} pages of a block", width,
        planes, geometry.pages_per_block));
  }
  return width == 0 ? widest : width;
}

LogLayout set_block_layout(FirmwareContext& context, LogPlacement placement) {
  return {.least_logs = 2,
          // Dead virtual blocks need the other half: with none, every merge costs a set block.
          .log_share = 0.5,
          .make_pool = [&context, placement](BlockOrder& order, std::uint32_t erase_blocks) {
            return std::make_unique<SetBlocks>(context, order, erase_blocks, stripe_width(context),
                                               placement);
          }};
}

}  // namespace

VbpFtl::VbpFtl(FirmwareContext& context, LogPlacement placement)
    : FastFtl(context, unlimited, set_block_layout(context, placement)),
      big_page_(stripe_width(context)),
      capacity_(static_cast<std::uint32_t>(std::min<std::uint64_t>(
          context.settings.get(vbp_buffer_pages) * big_page_, context.geometry.pages()))),
      by_unit_(context.units),
      fill_(context.signals.declare({"firmware.log.buffered_pages"})),
      evictions_(context.statistics.counter(
          "vbp.evictions", "Big pages that left the buffer, whole or, on a flush, not.")),
      overwrites_(context.statistics.counter("vbp.buffer_overwrites",
                                             "Pages that were overwritten in the buffer.")) {
  const std::uint64_t bytes = std::uint64_t{capacity_} * context.geometry.page_size;
  context.claim_ram(bytes);
  context.statistics.constant("vbp.buffer_bytes", "The buffer's part of map.ram_bytes.", bytes);
  context.buffers.emplace_back(
      [this](const auto& being_programmed) { return unwritten_bytes(being_programmed); });
}

std::uint64_t VbpFtl::unwritten_bytes(const std::set<LogicalUnit>& being_programmed) const {
  std::uint64_t bytes = 0;
  for (const Page& page : pages_) {
    const std::uint32_t unit = page.write.slot.spare.address;
    if (by_unit_.get(unit).page != &page) continue;
    if (page.leaving() && being_programmed.contains(LogicalUnit{unit})) continue;
    bytes += std::min<std::uint64_t>(page.write.request_bytes, context_.geometry.page_size);
  }
  return bytes;
}

const Data* VbpFtl::buffered(std::uint32_t unit) const {
  const Page* page = by_unit_.get(unit).page;
  return page == nullptr ? nullptr : &page->write.slot.data;
}

bool VbpFtl::begins_sequence(const PageWrite& write) const {
  if (write.offset != 0) return false;
  const std::uint32_t first = write.slot.spare.address;
  for (std::uint32_t unit = first; unit < std::min(first + big_page_, context_.units); ++unit) {
    if (buffered(unit) == nullptr) return false;
  }
  return true;
}

template <class Condition>
void VbpFtl::wait_for_evictions(Task& task, Condition done) {
  if (done()) return;
  waiting_.push_back(&task);
  task.wait_until(Stage::buffer_wait, "a big page to leave the buffer", done);
  std::erase(waiting_, &task);
}

VbpFtl::Page* VbpFtl::settled_page(Task& task, std::uint32_t unit) {
  wait_for_evictions(task, [&] {
    const Page* page = by_unit_.get(unit).page;
    return page == nullptr || !page->leaving();
  });
  return by_unit_.get(unit).page;
}

void VbpFtl::make_room() {
  while (used_ == capacity_ && by_age_.size() >= big_page_ && used_ - by_age_.size() < writers_)
    evict(big_page_);
}

void VbpFtl::admit(Task& task, PageWrite& write) {
  Page* page = settled_page(task, write.slot.spare.address);
  if (page != nullptr) {
    ++overwrites_;
    by_age_.erase(by_age_.iterator_to(*page));
  } else {
    make_room();
    wait_for_evictions(task, [this] { return used_ < capacity_; });
    if (unused_.empty()) unused_.push_back(&pages_.emplace_back());
    page = by_unit_.at(write.slot.spare.address).page = unused_.back();
    unused_.pop_back();
    fill_.set(++used_);
  }
  page->write = std::move(write);
  by_age_.push_back(*page);
}

void VbpFtl::store(Task& task, std::span<PageWrite> writes) {
  if (++writers_ > 1) make_room();
  entrance_.pass(task, Stage::buffer_wait, "earlier writes to enter the buffer",
                 [this] { return !admitting_; });
  admitting_ = true;
  for (PageWrite& write : writes) admit(task, write);
  admitting_ = false;
  --writers_;
  entrance_.signal();
  task.look_up(writes.size());
}

void VbpFtl::evict(std::size_t count) {
  for (std::size_t left = count; left != 0;) {
    const std::uint32_t first = by_age_.front().write.block * map_.block_pages();
    const std::uint32_t end = first + std::min(map_.block_pages(), context_.units - first);
    for (std::uint32_t unit = first; unit < end && left != 0; ++unit) {
      Page* page = by_unit_.get(unit).page;
      if (page == nullptr || page->leaving()) continue;
      by_age_.erase(by_age_.iterator_to(*page));
      chosen_.push(page);
      --left;
    }
  }
  evictions_ += divide_up(count, big_page_);
  evictions_under_way_.push_back(++evictions_chosen_);
  context_.hal.start({TrafficClass::host_write, "eviction", evictions_chosen_},
                     [this, count](Task& task) { write_out(task, count); });
}

void VbpFtl::write_out(Task& task, std::size_t count) {
  task.begin_hold();
  const std::uint64_t number = ++evictions_begun_;
  Scratch<Page*> leaving;
  Scratch<PageWrite> writes;
  while (leaving.size() < count) writes.push_back(leaving.emplace_back(chosen_.pop())->write);
  LogBlockFtl::store(task, writes.all());
  std::erase(evictions_under_way_, number);
  for (Page* page : leaving) drop(*page);
}

void VbpFtl::drop(Page& page) {
  by_unit_.at(page.write.slot.spare.address).page = nullptr;
  unused_.push_back(&page);
  fill_.set(--used_);
  for (Task* task : waiting_) task->wake();
}

void VbpFtl::trim(Task& task, LogicalUnit first, std::uint32_t units) {
  for (std::uint32_t unit = raw(first); unit < raw(first) + units; ++unit) {
    Page* page = settled_page(task, unit);
    if (page == nullptr) continue;
    by_age_.erase(by_age_.iterator_to(*page));
    drop(*page);
  }
  FastFtl::trim(task, first, units);
}

void VbpFtl::flush(Task& task) {
  if (!by_age_.empty()) evict(by_age_.size());
  const std::uint64_t earlier = evictions_chosen_;
  wait_for_evictions(
      task, [&] { return evictions_under_way_.empty() || evictions_under_way_.front() > earlier; });
}

void VbpFtl::persist(Archive& archive) {
  FastFtl::persist(archive);
  archive.section("vbp");
  archive.require(used_ == 0, "pages are still in the buffer");
  archive(evictions_chosen_);
  evictions_begun_ = evictions_chosen_;
}

}  // namespace ssdtlm
