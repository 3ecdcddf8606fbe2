#include "firmware/log_block/log_block_ftl.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "firmware/core/costs.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const NumberSetting ftl_log_fraction{
    {.key = "ftl.log_fraction",
     .initial = "auto",
     .min = "0.000001",
     .max = "0.99",
     .word = "auto",
     .description = "The share of all blocks that a log-block scheme uses as logs. `auto` is all "
                    "usable spare, or half of it where set blocks need the rest."}};

/// A merge fills a blank block before it frees any.
constexpr std::uint32_t merge_reserve = 1;

std::uint32_t data_blocks(const FirmwareContext& context, const LogLayout& layout) {
  const std::uint64_t group_pages = std::uint64_t{layout.group} * context.geometry.pages_per_block;
  return static_cast<std::uint32_t>(divide_up(context.units, group_pages)) * layout.group;
}

std::unique_ptr<BlockPool> make_block_pool(const Geometry& geometry, const LogLayout& layout,
                                           BlockOrder& order, std::uint32_t erase_blocks) {
  if (geometry.slots_per_page != 1) {
    throw InputError(fmt::format(
        "ftl.mapping_unit: a block-mapped scheme maps whole pages, so it must be 'auto' or {}B",
        geometry.page_size));
  }
  if (layout.make_pool) return layout.make_pool(order, erase_blocks);
  return std::make_unique<PhysicalBlocks>(order, erase_blocks);
}

std::uint32_t count_logs(const FirmwareContext& context, const LogLayout& layout,
                         std::uint32_t blocks) {
  const Geometry& geometry = context.geometry;
  const double fraction = context.settings.get(ftl_log_fraction);
  const auto asked = static_cast<std::uint32_t>(
      std::llround(fraction * geometry.planes * geometry.blocks_per_plane));
  if (fraction != 0 && asked < layout.least_logs) {
    throw InputError(
        fmt::format("ftl.log_fraction: {} of this drive is {} log blocks, and the scheme needs {}",
                    fraction, asked, layout.least_logs));
  }
  const std::uint32_t needed = std::max(asked, layout.least_logs) + merge_reserve;
  if (fraction != 0 && needed + layout.group > blocks)
    throw InputError(fmt::format("ftl.log_fraction: {} leaves no room for data", fraction));
  const std::uint64_t groups = (blocks - std::min(blocks, needed)) / layout.group;
  context.require_spare(groups * layout.group * geometry.pages_per_block);
  if (fraction != 0) return asked;
  const std::uint32_t spare = blocks - merge_reserve - data_blocks(context, layout);
  return std::max(layout.least_logs, static_cast<std::uint32_t>(spare * layout.log_share));
}

}  // namespace

LogBlockFtl::LogBlockFtl(FirmwareContext& context, const LogLayout& layout)
    : context_(context),
      data_blocks_(data_blocks(context, layout)),
      order_(context),
      good_blocks_(context),
      runner_(context, order_, good_blocks_),
      pool_(make_block_pool(context.geometry, layout, order_, good_blocks_.count())),
      map_(context, order_, *pool_),
      logs_(context, map_, count_logs(context, layout, pool_->capacity())),
      merges_(context, map_, logs_),
      lookup_(map_lookup_cost(context)),
      update_(context.cost(map_update_cycles)),
      search_(victim_search_cost(context)),
      lookups_(
          context.statistics.counter("map.lookups", "Map entries that the host's commands used.")) {
  declare_figures(layout);
}

void LogBlockFtl::declare_figures(const LogLayout& layout) {
  const std::uint64_t pages = map_.block_pages();
  const std::uint64_t data = data_blocks_;
  const std::uint64_t entries = data + logs_.capacity() * (layout.log_maps_in_ram ? 1 + pages : 1);
  const std::uint64_t valid_bits = good_blocks_.count() * pages;
  context_.claim_ram(entries * sizeof(std::uint32_t) + divide_up(valid_bits, 8));

  Statistics& statistics = context_.statistics;
  statistics.constant("log.blocks", "Blocks that the scheme may use as logs.", logs_.capacity());
  statistics.constant("space.usable_spare_blocks",
                      "Blocks beyond the data, the reserves and bad blocks.",
                      pool_->capacity() - merge_reserve - data);
  statistics.derived("log.extra_writes", "Pages programmed by merges and garbage collection.",
                     [&statistics](Time) {
                       return statistics.count("flash.programs.merge") +
                              statistics.count("flash.programs.gc");
                     });
  statistics.derived("map.hit_ratio", "Share of the entries used that were in RAM.",
                     [this](Time) { return Statistics::ratio(lookups_, lookups_); });
}

std::uint32_t LogBlockFtl::blocks_left_over() const {
  return pool_->capacity() - merge_reserve - data_blocks_ - logs_.capacity();
}

std::optional<FlashPage> LogBlockFtl::locate(std::uint32_t unit) {
  const BlockPage place = map_.locate(unit);
  return place.block == nullptr ? std::nullopt : std::optional(place.in_flash());
}

void LogBlockFtl::fetch(Task& task, Cause cause, std::span<Piece> pieces) {
  Scratch<PageRead> reads;
  Scratch<Piece*> readers;
  for (Piece& piece : pieces) {
    const std::uint32_t unit = raw(piece.unit);
    if (const Data* data = buffered(unit)) {
      piece.data = data->slice(piece.first, piece.sectors);
    } else if (const std::optional<FlashPage> page = locate(unit)) {
      reads.push_back({order_.readable(unit, *page), piece.first, piece.sectors});
      readers.push_back(&piece);
    } else {
      piece.unmapped = true;
    }
  }
  task.spend(lookup_, pieces.size());
  task.look_up_entries(pieces.size());
  lookups_ += pieces.size();
  runner_.read(task, cause, reads.all());
  for (std::size_t index = 0; index < reads.size(); ++index) {
    const PageRead& read = reads[index];
    readers[index]->data = read.contents.data.slice(read.first, read.sectors);
  }
}

void LogBlockFtl::read(Task& task, std::span<Piece> pieces) { fetch(task, Cause::host, pieces); }

void LogBlockFtl::write(Task& task, std::span<Piece> pieces) {
  const std::uint32_t page_sectors = context_.geometry.sectors_per_page();
  std::uint64_t bytes = 0;
  Scratch<Piece> old_pages;
  for (const Piece& piece : pieces) {
    bytes += std::uint64_t{piece.sectors} * sector_size;
    if (piece.sectors != page_sectors) old_pages.push_back({piece.unit, 0, page_sectors});
  }
  fetch(task, Cause::rmw, old_pages.all());

  Scratch<PageWrite> writes;
  auto old = old_pages.begin();
  for (Piece& piece : pieces) {
    if (piece.sectors != page_sectors)
      piece.data = (old++)->data.overlaid(page_sectors, piece.first, piece.sectors, piece.data);
    const std::uint32_t unit = raw(piece.unit);
    const Spare spare{
        .address = unit, .kind = SlotKind::data, .sequence = context_.count_host_write()};
    writes.push_back({unit / map_.block_pages(),
                      unit % map_.block_pages(),
                      bytes,
                      {std::move(piece.data), spare}});
  }
  store(task, writes.all());
}

void LogBlockFtl::store(Task& task, std::span<PageWrite> writes) {
  for (PageWrite& write : writes) place(write);
  carry_out(task, writes.size());
}

void LogBlockFtl::carry_out(Task& task, std::size_t entries) {
  task.spend(update_, entries);
  task.spend(search_, std::exchange(logs_.examined, 0));
  task.look_up_entries(entries);
  lookups_ += entries;
  runner_.run(task, order_.take_plan());
}

void LogBlockFtl::place(PageWrite& write) {
  LogicalBlock& logical = map_[write.block];
  const auto fits = [&] {
    return logical.data != nullptr && map_.writable(*logical.data, write.offset);
  };
  if (logical.live == 0 && !fits()) {
    map_.set_data_block(write.block, nullptr);
    map_.set_data_block(write.block, &map_.allocate(BlockUse::first_write));
  }
  if (fits() && map_.locate(write.slot.spare.address).block == nullptr) {
    map_.write({logical.data, write.offset}, std::move(write.slot));
  } else {
    update(write);
  }
}

void LogBlockFtl::append(MappedBlock& log, PageWrite& write) {
  map_.write({&log, log.top}, std::move(write.slot));
  merges_.switch_if_complete(log);
}

void LogBlockFtl::trim(Task& task, LogicalUnit first, std::uint32_t units) {
  for (std::uint32_t unit = raw(first); unit < raw(first) + units; ++unit) map_.discard(unit);
  task.spend(update_, units);
  task.look_up_entries(units);
  lookups_ += units;
}

void LogBlockFtl::persist(Archive& archive) {
  archive.section("log block");
  archive(order_, good_blocks_, map_, logs_);
}

}  // namespace ssdtlm
