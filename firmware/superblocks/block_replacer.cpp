#include "firmware/superblocks/block_replacer.hpp"

#include <algorithm>
#include <utility>

#include "firmware/core/factory_bad_blocks.hpp"
#include "hw/base/nand_limits.hpp"

namespace ssdtlm {
namespace {

/// An operation that waits for a stand-in waits for its die, as far as its request can tell.
constexpr Account wait_for_stand_in{Stage::die_wait, TrafficClass::gc};

}  // namespace

bool BlockReplacer::needed(const Settings& settings, const Geometry& geometry) {
  return factory_bad_blocks_per_plane(settings, geometry) != 0 ||
         most_grown_bad_blocks_per_plane(settings, geometry) != 0;
}

std::uint32_t BlockReplacer::blocks_per_plane(const Settings& settings, const Geometry& geometry) {
  return BadBlockTable::Shape(settings, geometry).shown;
}

BlockReplacer::BlockReplacer(const Environment& physical, Hal& below)
    : HalLayer(below),
      physical_(physical),
      shape_(physical.settings, physical.geometry),
      programs_repeated_(physical.statistics.counter(
          "bad_blocks.programs_repeated",
          "Pages that were programmed again elsewhere after a failure.")) {}

void BlockReplacer::boot(Task& task) {
  FactoryBadBlocks marks(physical_);
  marks.when_known([&] {
    planes_.clear();
    planes_.reserve(physical_.geometry.planes);
    for (PlaneId plane{}; raw(plane) < physical_.geometry.planes; plane = PlaneId{raw(plane) + 1})
      planes_.push_back({{physical_, shape_, below_, plane, marks.of(plane)}});
  });
  marks.scan(below_, task);
  for (std::uint32_t index = 0; index < shape_.pool; ++index) {
    FlashBatch batch(below_, task);
    for (const Plane& plane : planes_) {
      FlashOp& read =
          batch.add(FlashCommand::read, Cause::bad_block, plane.table.pool_block(index));
      read.first_sector = read.sectors = 0;
    }
    batch.run();
    for (std::size_t plane = 0; plane < planes_.size(); ++plane) {
      if (BadBlockTable::holds_table(batch[plane])) planes_[plane].table.read_log(task, index);
    }
  }
}

void BlockReplacer::submit(FlashOp& op) {
  if (idle_tickets_.empty()) idle_tickets_.push_back(&tickets_.emplace_back(*this));
  Ticket& ticket = *idle_tickets_.back();
  idle_tickets_.pop_back();
  ticket.op = &op;
  ticket.sender = &OpSender::of(op);
  ticket.address = op.address;
  ticket.source = op.source;
  ticket.cause = op.cause;
  ticket.number = submitted_++;
  // A bad block stays readable, and holds every page whose program has returned.
  Plane& plane = planes_[raw(op.address.plane)];
  if (plane.mending == op.address.block && op.command != FlashCommand::read) [[unlikely]]
    return plane.held.push_back(&ticket);
  pass_down(ticket);
}

void BlockReplacer::pass_down(Ticket& ticket) {
  FlashOp& op = *ticket.op;
  op.address = physical(ticket.address);
  if (op.command == FlashCommand::copy_back) op.source = physical(ticket.source);
  ticket.changing = op.command != FlashCommand::read;
  ticket.send(op);
  below_.submit(op);
}

void BlockReplacer::returned(Ticket& ticket) {
  if (!std::exchange(ticket.changing, false)) return pass_up(ticket);
  Plane& plane = planes_[raw(ticket.address.plane)];
  if (plane.mender != nullptr) plane.mender->wake();
  if (!ticket.op->failed || ticket.op->die_failed) return pass_up(ticket);
  plane.failed.push_back(&ticket);
  if (std::exchange(plane.has_thread, true)) return;
  start({TrafficClass::gc, "replacing a block of plane", raw(ticket.address.plane)},
        [this, &plane](Task& task) { mend(task, plane); });
}

void BlockReplacer::pass_up(Ticket& ticket) {
  FlashOp& op = *ticket.op;
  op.address = ticket.address;
  op.source = ticket.source;
  op.cause = ticket.cause;
  ticket.sender->send(op);
  idle_tickets_.push_back(&ticket);
  OpSender::of(op).returned(op);
}

void BlockReplacer::mend(Task& task, Plane& plane) {
  while (!plane.failed.empty()) {
    hold_failed_operations(task, plane, plane.failed.front()->address);
    const Ticket& first = *plane.held.front();
    PageAddress end = physical(first.address);
    if (first.op->command == FlashCommand::erase) end.page = 0;
    const bool replaced = plane.table.replace(task, first.address.block, [&](PageAddress stand_in) {
      return copy(task, end, stand_in, first.op->slc);
    });
    release_held_operations(task, plane, replaced);
  }
  plane.has_thread = false;
}

/// Those under way in the block fail too, and must be repeated in their order.
void BlockReplacer::hold_failed_operations(Task& task, Plane& plane, PageAddress block) {
  const auto of_block = [block](const Ticket& ticket) {
    return ticket.address.plane == block.plane && ticket.address.block == block.block;
  };
  plane.mending = block.block;
  plane.mender = &task;
  task.wait_until(wait_for_stand_in, "the programs under way in a bad block", [&] {
    return std::ranges::none_of(
        tickets_, [&](const Ticket& ticket) { return ticket.changing && of_block(ticket); });
  });
  plane.mender = nullptr;
  std::erase_if(plane.failed, [&](Ticket* ticket) {
    if (!of_block(*ticket)) return false;
    plane.held.push_back(ticket);
    task.breakdown().charge_until(wait_for_stand_in, ticket->op->breakdown.clock());
    return true;
  });
  std::ranges::sort(plane.held, {}, &Ticket::number);
  task.catch_up();
}

/// The pages before `end`, stale or not: which are valid is known only above, and parity needs all.
BadBlockTable::Outcome BlockReplacer::copy(Task& task, PageAddress end, PageAddress to, bool slc) {
  const std::uint32_t unit = slc ? 1 : shape_.program_unit;
  BadBlockTable::Outcome outcome = BadBlockTable::Outcome::done;
  for (; to.page < end.page && outcome == BadBlockTable::Outcome::done; to.page += unit) {
    FlashBatch reads(below_, task);
    FlashBatch programs(below_, task);
    for (std::uint32_t page = to.page; page < to.page + unit; ++page) {
      FlashOp& read = reads.add(FlashCommand::read, Cause::bad_block, {end.plane, end.block, page});
      read.slc = slc;
      read.first_sector = 0;
      read.sectors = physical_.geometry.sectors_per_page();
    }
    reads.run();
    if (reads[0].slots.front().spare.kind == SlotKind::erased) continue;  // It was skipped.
    for (std::uint32_t index = 0; index < unit; ++index) {
      FlashOp& program = programs.add(FlashCommand::program, Cause::bad_block,
                                      {to.plane, to.block, to.page + index});
      program.slc = slc;
      program.slots.swap(reads[index].slots);
    }
    outcome = BadBlockTable::run(programs);
  }
  return outcome;
}

// If the die has failed, the operations go down once more, and come back saying so.
void BlockReplacer::release_held_operations(Task& task, Plane& plane, bool replaced) {
  for (bool just_erased = replaced; !plane.held.empty(); just_erased = false) {
    Ticket& ticket = *plane.held.front();
    plane.held.pop_front();
    FlashOp& op = *ticket.op;
    op.breakdown.charge_until(wait_for_stand_in, task.now());
    if (std::exchange(op.failed, false)) {
      op.cause = Cause::bad_block;
      if (op.command != FlashCommand::erase) ++programs_repeated_;
    }
    if (just_erased && op.command == FlashCommand::erase) {
      pass_up(ticket);
    } else {
      pass_down(ticket);
    }
  }
  plane.mending.reset();
}

void BlockReplacer::persist(Archive& archive) {
  archive.section("bad blocks");
  for (Plane& plane : planes_) archive(plane.table);
}

}  // namespace ssdtlm
