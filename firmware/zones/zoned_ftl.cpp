#include "firmware/zones/zoned_ftl.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "firmware/core/costs.hpp"
#include "firmware/core/ram_budget.hpp"
#include "firmware/zones/zone_recovery.hpp"

namespace ssdtlm {
namespace {

const auto zone_write_cycles = cycle_setting(
    "zone_write", "200", "Checking and moving the write pointer, for one write to a zone.");
const auto zone_append_cycles =
    cycle_setting("zone_append", "200", "What an append costs on top of that.");
const auto zone_management_cycles = cycle_setting(
    "zone_management", "400", "One command that opens, closes, finishes, resets or reports zones.");
const auto zone_report_cycles =
    cycle_setting("zone_report", "20", "Describing one zone in a report.");
const auto zone_reset_cycles = cycle_setting("zone_reset", "20000", "Resetting one zone.");
const auto zone_reset_unit_cycles = cycle_setting(
    "zone_reset_unit", "4", "What that costs on top for each mapping unit that was written there.");

/// A zone's state, write pointer and generation, and a superblock's number and erase count.
constexpr std::uint64_t zone_entry_bytes = 12;
constexpr std::uint64_t superblock_entry_bytes = 8;

void describe_zones(FirmwareContext& context, const ZonePlan& plan) {
  const ZoneLayout& layout = plan.layout;
  Statistics& statistics = context.statistics;
  const std::uint64_t capacity = std::uint64_t{layout.capacity_sectors} * sector_size;
  statistics.constant("zones.count", "The zones of each zoned namespace.", layout.zones);
  statistics.constant("zones.size_bytes", "From the start of one to the next.",
                      std::uint64_t{layout.zone_sectors} * sector_size);
  statistics.constant("zones.capacity_bytes", "What one holds.", capacity);
  statistics.constant("zones.superblocks", "The superblocks that one takes.",
                      plan.zone_superblocks);
  statistics.constant("zones.max_open", "Those of a namespace that can be open.", layout.most_open);
  statistics.constant("zones.max_active", "Those that can be open or closed.", layout.most_active);

  const std::uint64_t superblock = std::uint64_t{plan.pages.pages()} * context.flash.page_size;
  const std::uint64_t taken = superblock * plan.zone_superblocks;
  if (capacity >= taken / 10 * 9) return;
  statistics.warn([=] {
    return fmt::format(
        "A zone holds {} and takes {} of the flash, since a superblock has {}. Choose a multiple "
        "of "
        "that, or make superblocks narrower with ftl.superblock_dies.",
        readable_size(capacity), readable_size(taken),
        format_quantity(superblock, Dimension::size));
  });
}

}  // namespace

ZonedFtl::ZonedFtl(FirmwareContext& context, std::uint32_t first_block, std::uint32_t end_block)
    : context_(context),
      plan_(context, first_block, end_block),
      states_(context, plan_.layout),
      zones_(plan_.layout.count()),
      blocks_(context, plan_),
      journal_(context, plan_, blocks_),
      leveller_(context, plan_, zones_, blocks_),
      writer_(context, plan_, zones_, blocks_, journal_,
              [this](PageAddress taken) { leveller_.check(taken); }),
      write_(context.cost(zone_write_cycles)),
      append_(context.cost(zone_append_cycles)),
      management_(context.cost(zone_management_cycles)),
      report_(context.cost(zone_report_cycles)),
      reset_(context.cost(zone_reset_cycles)),
      reset_unit_(context.cost(zone_reset_unit_cycles)),
      lookup_(map_lookup_cost(context)),
      flash_op_(context.cost(flash_op_cycles)),
      resets_(context.statistics.counter("zones.resets",
                                         "Zones that were reset while they held data.")),
      finishes_(context.statistics.counter("zones.finishes",
                                           "Zones that a finish filled up with padding.")) {
  context.claim_ram(zones_.size() *
                    (zone_entry_bytes + plan_.zone_superblocks * superblock_entry_bytes));
  describe_zones(context, plan_);
}

void ZonedFtl::join(std::unique_ptr<Ftl> conventional) {
  conventional_ = std::move(conventional);
  if (!conventional_) close_ram_budget(context_);
  context_.settings.note_read("buffer.size");
  const auto bytes = std::get<std::uint64_t>(context_.settings.value("buffer.size"));
  const std::uint64_t own = bytes - conventional_share(context_.settings, bytes) +
                            (conventional_ ? 0 : context_.scheme_buffer_bytes);
  writer_.set_buffer(own);
  context_.statistics.constant("buffer.size_bytes",
                               "buffer.size, and any RAM that the scheme adds to it.",
                               context_.buffer_bytes + own - own % context_.flash.page_size);
}

void ZonedFtl::admit(Task& task, HostCommand& command, Extent& extent) {
  const ZoneLayout& layout = plan_.layout;
  const std::uint64_t last =
      command.sector + (command.op == HostOp::zone ? 0 : command.sectors - 1);
  if (!layout.holds(last)) return;
  if (command.op == HostOp::read) {
    command.status = states_.read(layout.zone_of(std::max(command.sector, layout.first_sector)),
                                  layout.zone_of(last));
  } else if (command.op == HostOp::write) {
    command.status = admit_write(task, command, extent);
  } else {
    command.status = command.op == HostOp::zone ? admit_action(task, command, extent)
                                                : CommandStatus::invalid_opcode;
  }
}

CommandStatus ZonedFtl::admit_write(Task& task, HostCommand& command, Extent& extent) {
  const ZoneLayout& layout = plan_.layout;
  const bool append = command.placement.append;
  if (!layout.holds(command.sector)) return CommandStatus::zone_boundary_error;
  task.spend(write_);
  task.spend(append_, append ? 1 : 0);
  task.look_up();
  const std::uint32_t zone = layout.zone_of(command.sector);
  auto offset = static_cast<std::uint32_t>(command.sector - layout.start_of(zone));
  const CommandStatus status = states_.write(zone, offset, command.sectors, append);
  command.appended_at = append && !is_refusal(status) ? offset : 0;
  extent.sector = layout.start_of(zone) + offset;
  return status;
}

CommandStatus ZonedFtl::admit_action(Task& task, HostCommand& command, Extent& extent) {
  const ZoneLayout& layout = plan_.layout;
  const ZoneAction action = command.placement.action;
  const std::uint32_t zone = layout.zone_of(command.sector);
  task.spend(management_);
  if (action == ZoneAction::report) {
    std::uint32_t count = layout.zones - zone % layout.zones;
    if (command.sectors != 0) count = std::min(count, command.sectors);
    const auto first = zones().begin() + zone;
    command.zone_report.assign(first, first + count);
    task.spend(report_, count);
    return CommandStatus::success;
  }
  if (command.placement.all_zones) {
    extent.sector = layout.start_of(zone - zone % layout.zones);
    extent.sectors = std::uint64_t{layout.zones} * layout.zone_sectors;
    return states_.manage_all(zone, action, extent.zones);
  }
  if (command.sector != layout.start_of(zone)) return CommandStatus::invalid_field;
  extent.sectors = layout.zone_sectors;
  extent.zones.push_back(zone);
  return states_.manage(zone, action);
}

void ZonedFtl::manage(Task& task, ZoneAction action, const Extent& extent) {
  for (const std::uint32_t number : extent.zones) {
    const ZoneJournal::Entry entry = journal_.entry(number);
    if (action == ZoneAction::reset) {
      reset(task, number);
    } else if (zones_[number].filled != 0) {
      finishes_ += zones_[number].ready < plan_.zone_pages && !zones_[number].entered ? 1 : 0;
      writer_.finish(task, number);
    } else if (entry.sealed == 0) {
      journal_.set_entry(number, {entry.generation, 1});
    }
  }
}

void ZonedFtl::reset(Task& task, std::uint32_t number) {
  task.spend(reset_);
  // In steps, between which other commands get the core.
  constexpr std::uint64_t step = 256;
  for (auto left = divide_up(zones_[number].filled, plan_.slot_sectors); left != 0;
       left -= std::min(left, step)) {
    task.spend(reset_unit_, std::min(left, step));
    task.settle();
  }
  if (zones_[number].filled == 0 && journal_.entry(number).sealed == 0) return;
  resets_ += zones_[number].filled != 0 ? 1 : 0;
  std::ranges::copy(writer_.clear(task, number), std::back_inserter(of_reset_zones_));
  leveller_.forget(number);
}

void ZonedFtl::save_states(Task& task, bool on_trust) {
  const std::vector<PageAddress> freed = std::exchange(of_reset_zones_, {});
  for (const PageAddress block : freed) blocks_[block].zone = ZoneBlocks::no_zone;
  if (!on_trust) writer_.save(task, {});
  for (const PageAddress block : freed) blocks_.release(block);
}

void ZonedFtl::read(Task& task, std::span<Piece> pieces) {
  const ZoneLayout& layout = plan_.layout;
  while (!pieces.empty()) {
    const std::uint64_t sector = sector_of(pieces.front());
    const std::uint64_t end =
        layout.holds(sector) ? layout.start_of(layout.zone_of(sector) + 1) : layout.first_sector;
    const auto count = static_cast<std::size_t>(
        std::ranges::find_if(pieces, [&](const Piece& piece) { return sector_of(piece) >= end; }) -
        pieces.begin());
    if (layout.holds(sector)) {
      read_zone(task, layout.zone_of(sector), pieces.first(count));
    } else {
      conventional_->read(task, pieces.first(count));
    }
    pieces = pieces.subspan(count);
  }
}

void ZonedFtl::read_zone(Task& task, std::uint32_t number, std::span<Piece> pieces) {
  const Zone& zone = zones_[number];
  const std::uint32_t first_unit = plan_.first_unit(number);
  task.spend(lookup_);
  task.look_up();
  task.settle();
  std::vector<Data> parked;
  std::uint32_t parked_from = 0;
  while (zone.parked && parked.empty() &&
         raw(pieces.back().unit) - first_unit >= zone.programmed * plan_.page_slots) {
    parked_from = zone.programmed;
    parked = journal_.read(task, number);
    if (zone.programmed != parked_from) parked.clear();
  }

  FlashBatch batch(context_.hal, task);
  Scratch<std::pair<Piece*, std::size_t>> from_flash;  // With the place of its read in the batch.
  for (Piece& piece : pieces) {
    const std::uint32_t slot = raw(piece.unit) - first_unit;
    const std::uint32_t page = slot / plan_.page_slots;
    piece.unmapped = slot * plan_.slot_sectors + piece.first >= zone.filled;
    if (piece.unmapped) continue;
    if (page >= zone.programmed) {
      const std::uint32_t held = slot - zone.programmed * plan_.page_slots;
      piece.data =
          (zone.parked ? parked.at(held) : zone.slots[held]).slice(piece.first, piece.sectors);
      continue;
    }
    PageAddress address = zone.superblocks[page / plan_.pages.pages()];
    address.page = page % plan_.pages.pages();
    const std::uint32_t sector = slot % plan_.page_slots * plan_.slot_sectors + piece.first;
    if (batch.size() == 0 || batch[batch.size() - 1].address != address) {
      blocks_.begin_read(address);
      batch.add(FlashCommand::read, Cause::host, address).first_sector = sector;
    }
    FlashOp& op = batch[batch.size() - 1];
    op.sectors = sector + piece.sectors - op.first_sector;
    from_flash.emplace_back(&piece, batch.size() - 1);
  }
  task.spend(flash_op_, batch.size());
  task.settle();
  batch.run();
  for (const auto& [piece, index] : from_flash) {
    const FlashOp& op = batch[index];
    const std::uint32_t slot = (raw(piece->unit) - first_unit) % plan_.page_slots;
    piece->data = op.slots[slot - op.first_sector / plan_.slot_sectors].data.slice(piece->first,
                                                                                   piece->sectors);
  }
  for (std::size_t index = 0; index < batch.size(); ++index) blocks_.end_read(batch[index].address);
}

void ZonedFtl::write(Task& task, std::span<Piece> pieces) {
  const std::uint64_t sector = sector_of(pieces.front());
  if (!plan_.layout.holds(sector)) return conventional_->write(task, pieces);
  const std::uint32_t zone = plan_.layout.zone_of(sector);
  writer_.write(task, zone, static_cast<std::uint32_t>(sector - plan_.layout.start_of(zone)),
                pieces);
}

void ZonedFtl::write_through(Task& task, std::span<Piece> pieces) {
  const std::uint64_t sector = sector_of(pieces.front());
  if (!plan_.layout.holds(sector)) return conventional_->write_through(task, pieces);
  write(task, pieces);
  const std::uint32_t zone = plan_.layout.zone_of(sector);
  writer_.save(task, {&zone, 1});
}

void ZonedFtl::flush(Task& task) {
  if (conventional_) conventional_->flush(task);
  writer_.save_all(task);
}

void ZonedFtl::go_cold(Task& task) {
  if (conventional_) conventional_->go_cold(task);
  writer_.park_all(task);
}

void ZonedFtl::compute_zones(const StateOrder& order,
                             std::shared_ptr<const PreloadedContents> computed) {
  if (order.full_zones.empty()) return;
  // After long use a free superblock is one that a reset has left, whose erase is still to come.
  for (const PageAddress block : blocks_.all()) blocks_[block].erased &= !order.steady;
  computed_ =
      std::make_shared<ComputedZones>(plan_, context_.geometry.planes, order, std::move(computed));
  context_.hal.set_preloaded_contents(computed_);
  for (const std::uint32_t number : order.full_zones) {
    Zone& zone = zones_[number];
    const PlaneId set = blocks_.next_set();
    for (std::uint32_t index = 0; index < plan_.zone_superblocks; ++index) {
      const PageAddress block = zone.superblocks.emplace_back(blocks_.take_free(set));
      blocks_[block] = {.zone = number, .erased = false};
      context_.hal.preload(block, computed_->add(block, number, index));
    }
    zone.filled = plan_.layout.capacity_sectors;
    zone.programmed = zone.submitted = zone.ready = plan_.zone_pages;
    states_.set(number, {ZoneState::full, zone.filled});
  }
}

void ZonedFtl::recover(Task& task) {
  if (conventional_) conventional_->recover(task);
  for (const std::uint32_t number :
       ZoneRecovery(context_, plan_, zones_, blocks_, journal_, task).run())
    writer_.finish(task, number);
  for (std::uint32_t number = 0; number < zones_.size(); ++number) {
    const Zone& zone = zones_[number];
    const bool sealed = journal_.entry(number).sealed != 0;
    if (zones()[number].state == ZoneState::read_only) {
      if (sealed) states_.set(number, {ZoneState::offline});
    } else if (sealed || zone.programmed == plan_.zone_pages) {
      states_.set(number, {ZoneState::full, plan_.layout.capacity_sectors});
    } else if (zone.filled != 0) {
      states_.set(number, {ZoneState::closed, zone.filled});
    }
  }
}

void ZonedFtl::persist_zones(Archive& archive, std::shared_ptr<const PreloadedContents> computed) {
  archive.section("zones");
  bool has_computed = computed_ != nullptr;
  archive(has_computed);
  if (has_computed && archive.restoring()) {
    computed_ = std::make_shared<ComputedZones>(plan_, context_.geometry.planes, StateOrder{},
                                                std::move(computed));
    context_.hal.set_preloaded_contents(computed_);
  }
  if (has_computed) archive(*computed_);
  archive(states_, blocks_, journal_);
  for (std::uint32_t number = 0; number < zones_.size(); ++number) {
    Zone& zone = zones_[number];
    archive.list(zone.superblocks, [&](PageAddress& block) { blocks_.persist(archive, block); });
    archive(zone.filled, zone.programmed, zone.parked);
    zone.submitted = zone.ready = zone.programmed;
    archive.require(
        zone.programmed <= plan_.zone_pages &&
            zone.superblocks.size() == divide_up(zone.programmed, plan_.pages.pages()) &&
            zone.filled <=
                (zone.parked ? journal_.saved(number) : zone.programmed * plan_.page_sectors),
        "a zone has other pages");
  }
}

}  // namespace ssdtlm
