#include "firmware/core/dispatcher.hpp"

#include <algorithm>

#include "firmware/core/capacitors.hpp"
#include "firmware/core/placement_handles.hpp"

namespace ssdtlm {
namespace {

const SizeSetting max_transfer{
    {.key = "controller.max_transfer",
     .initial = "2MiB",
     .min = "512B",
     .max = "64MiB",
     .description = "A longer command is served in transfers of this size, one after another. It "
                    "is rounded up to whole pages."}};
const auto dispatch_cycles =
    cycle_setting("dispatch", "1200", "Decoding, checking and ordering one command.");
const auto completion_cycles = cycle_setting("completion", "400", "Posting one completion.");

}  // namespace

Dispatcher::Dispatcher(FirmwareContext& context, Ftl& ftl, RangeLocks& locks, Zoning* zoning)
    : hal_(context.hal),
      ftl_(ftl),
      zoning_(zoning),
      fdp_(context.fdp),
      handles_(context.handles),
      conventional_sectors_(std::uint64_t{context.units} * context.geometry.sectors_per_slot()),
      idle_(context.idle),
      unit_sectors_(context.geometry.sectors_per_slot()),
      page_sectors_(context.geometry.sectors_per_page()),
      transfer_sectors_(divide_up(context.settings.get(max_transfer), context.geometry.page_size) *
                        page_sectors_),
      saves_trims_(context.saves_trims),
      dispatch_(context.cost(dispatch_cycles)),
      completion_(context.cost(completion_cycles)),
      bytes_written_(context.statistics.counter("ftl.bytes_written", "Bytes that the host wrote.")),
      fua_writes_(context.statistics.counter("ftl.fua_writes", "Writes with forced unit access.")),
      locks_(locks) {
  if (!flushes_are_free(context.settings)) return;
  free_flushes_ = &context.statistics.counter(
      "ftl.free_flushes", "Flushes and writes with FUA that left their work to the capacitors.");
}

void Dispatcher::accept(HostCommand& command) {
  idle_.command_began();
  const TrafficClass traffic_class =
      command.op == HostOp::read ? TrafficClass::host_read : TrafficClass::host_write;
  hal_.start({traffic_class, "request", command.id},
             [this, &command](Task& task) { serve(task, command); });
}

void Dispatcher::serve(Task& task, HostCommand& command) {
  task.serve(command.id, command.breakdown);
  task.catch_up();
  task.spend(dispatch_);
  if (command.op != HostOp::flush) {
    carry_out(task, command);
  } else if (command.placement.action == ZoneAction::finish) {
    update_handle(task, command);
  } else {
    flush(task);
  }
  if (command.op != HostOp::read || is_refusal(command.status)) task.spend(completion_);
  task.settle();
  idle_.command_ended(task.now());
  hal_.complete(command);
}

CommandStatus Dispatcher::check(const HostCommand& command) const {
  const bool zoned = command.sector >= conventional_sectors_;
  const Placement& placement = command.placement;
  if (command.op == HostOp::zone)
    return zoned ? CommandStatus::success : CommandStatus::invalid_opcode;
  if (command.op != HostOp::write) return CommandStatus::success;
  if (placement.append && !zoned) return CommandStatus::invalid_opcode;
  return (zoned ? FdpLayout{} : fdp_).knows(placement.id) ? CommandStatus::success
                                                          : CommandStatus::invalid_field;
}

// Nothing has blocked since their arrival, so commands are admitted, and take their places among
// the locks, in the order of their fetch.
void Dispatcher::carry_out(Task& task, HostCommand& command) {
  Zoning::Extent extent{command.sector, command.sectors};
  command.status = check(command);
  if (zoning_ != nullptr && !is_refusal(command.status)) zoning_->admit(task, command, extent);
  if (is_refusal(command.status)) return;
  if (command.op == HostOp::zone) return manage_zones(task, command, extent);
  RangeLocks::Hold hold(locks_, task, unit_of(extent.sector),
                        unit_of(extent.sector + extent.sectors - 1), command.op != HostOp::read);
  hold.wait();
  if (command.op == HostOp::read) {
    read(task, command);
  } else if (command.op == HostOp::write) {
    write(task, command, extent.sector);
  } else {
    trim(task, command);
  }
}

void Dispatcher::manage_zones(Task& task, HostCommand& command, const Zoning::Extent& extent) {
  const ZoneAction action = command.placement.action;
  if (action == ZoneAction::report) {
    constexpr std::uint64_t descriptor_bytes = 64;  // The report's header has as many.
    task.settle();
    hal_.move_data(command, static_cast<std::uint32_t>(divide_up(
                                (command.zone_report.size() + 1) * descriptor_bytes, sector_size)));
    task.catch_up();
    return;
  }
  if (action == ZoneAction::open || action == ZoneAction::close) return;
  // Reads go on while a finish pads their zone.
  RangeLocks::Hold hold(locks_, task, unit_of(extent.sector),
                        unit_of(extent.sector + extent.sectors - 1), action == ZoneAction::reset);
  hold.wait();
  zoning_->manage(task, action, extent);
  zoning_->save_states(task, ram_is_durable());
}

std::uint64_t Dispatcher::transfer_end(std::uint64_t sector, std::uint64_t end) const {
  if (end - sector <= transfer_sectors_) return end;
  return sector - sector % page_sectors_ + transfer_sectors_;
}

void Dispatcher::split(std::uint64_t sector, std::uint64_t end, Scratch<Piece>& pieces) const {
  pieces.clear();
  std::uint32_t unit = unit_of(sector);
  auto first = static_cast<std::uint32_t>(sector - std::uint64_t{unit} * unit_sectors_);
  for (; sector < end; ++unit, first = 0) {
    const auto sectors =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(unit_sectors_ - first, end - sector));
    pieces.push_back({LogicalUnit{unit}, first, sectors});
    sector += sectors;
  }
}

void Dispatcher::flush(Task& task) {
  if (ram_is_durable()) {
    ++*free_flushes_;
  } else {
    ftl_.flush(task);
  }
}

// What was written before belongs in the old unit, so the buffer is emptied in spite of capacitors.
void Dispatcher::update_handle(Task& task, HostCommand& command) {
  if (!fdp_.knows(command.placement.id)) {
    command.status = CommandStatus::invalid_field;
    return;
  }
  ftl_.flush(task);
  if (handles_ != nullptr) handles_->update(task, command.placement.id);
}

void Dispatcher::read(Task& task, HostCommand& command) {
  Scratch<Piece> pieces;
  const std::uint64_t last_end = command.sector + command.sectors;
  for (std::uint64_t sector = command.sector, end = 0; sector < last_end; sector = end) {
    task.catch_up();
    end = transfer_end(sector, last_end);
    split(sector, end, pieces);
    ftl_.read(task, pieces.all());
    for (Piece& piece : pieces) {
      if (piece.data.has_lost_sectors()) command.status = CommandStatus::unrecovered_read_error;
      command.read_data.push_back({piece.sectors, std::move(piece.data)});
      command.unmapped |= piece.unmapped;
    }
    // The completion is queued behind the last transfer, so the thread need not wait for that.
    if (end == last_end) task.spend(completion_);
    task.settle();
    hal_.move_data(command, static_cast<std::uint32_t>(end - sector));
  }
}

void Dispatcher::write(Task& task, HostCommand& command, std::uint64_t first_sector) {
  Scratch<Piece> pieces;
  const bool through = command.fua && !ram_is_durable();
  std::uint32_t done = 0;
  while (done < command.sectors) {
    const std::uint64_t sector = first_sector + done;
    const std::uint64_t end = transfer_end(sector, first_sector + command.sectors);
    task.settle();
    if (!command.zeroes) hal_.move_data(command, static_cast<std::uint32_t>(end - sector));
    task.catch_up();
    split(sector, end, pieces);
    for (Piece& piece : pieces) {
      piece.data = command.write_data.slice(done, piece.sectors);
      piece.placement = command.placement.id;
      done += piece.sectors;
    }
    if (through) {
      ftl_.write_through(task, pieces.all());
    } else {
      ftl_.write(task, pieces.all());
    }
  }
  // The power may have failed meanwhile, and then this flush is a real one.
  if (command.fua && !through) flush(task);
  bytes_written_ += std::uint64_t{command.sectors} * sector_size;
  if (handles_ != nullptr && first_sector < conventional_sectors_)
    handles_->count_host_write(command.placement.id, std::uint64_t{command.sectors} * sector_size);
  if (command.fua) ++fua_writes_;
}

void Dispatcher::trim(Task& task, const HostCommand& command) {
  const std::uint64_t end = command.sector + command.sectors;
  const std::uint32_t first_whole = unit_of(command.sector + unit_sectors_ - 1);
  const std::uint32_t end_whole = unit_of(end);
  if (first_whole >= end_whole) {
    write_zeros(task, command.sector, end);
    return;
  }
  write_zeros(task, command.sector, std::uint64_t{first_whole} * unit_sectors_);
  ftl_.trim(task, LogicalUnit{first_whole}, end_whole - first_whole);
  write_zeros(task, std::uint64_t{end_whole} * unit_sectors_, end);
}

/// A trimmed sector reads as zeros, even where the rest of its unit stays mapped. A unit that
/// holds no data stays unmapped.
void Dispatcher::write_zeros(Task& task, std::uint64_t sector, std::uint64_t end) {
  Scratch<Piece> pieces;
  split(sector, end, pieces);
  for (const Piece& zeros : pieces) {
    Piece unit{zeros.unit, 0, unit_sectors_};
    ftl_.read(task, {&unit, 1});
    if (unit.unmapped) {
      // It may be unmapped only by an earlier trim that a power cut has kept from being saved.
      if (saves_trims_) ftl_.trim(task, unit.unit, 1);
      continue;
    }
    unit.data = unit.data.overlaid(unit_sectors_, zeros.first, zeros.sectors, Data());
    ftl_.write(task, {&unit, 1});
  }
}

}  // namespace ssdtlm
