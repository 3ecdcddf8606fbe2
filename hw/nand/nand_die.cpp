#include "hw/nand/nand_die.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/cache_hint.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {

NandDie::Tally::Tally(const Environment& environment, DiePosition position, const std::string& kind)
    : here(environment.statistics.counter(environment.geometry.figure(position, kind),
                                          "Pages, or blocks for erases, at this die.")),
      total(environment.statistics.counter("flash." + kind + ".total",
                                           "Pages, or blocks for erases, counted at the dies.")) {
  for (std::size_t cause = 0; cause < cause_names.size(); ++cause) {
    by_cause[cause] =
        &environment.statistics.counter(fmt::format("flash.{}.{}", kind, cause_names[cause]),
                                        "The part of the total with this cause.");
  }
}

NandDie::NandDie(const sc_core::sc_module_name& name, HardwareContext& context,
                 DiePosition position)
    : sc_module(name),
      geometry_(context.geometry),
      event_queue_(context.event_queue),
      array_(context, position),
      groups_(context.settings, geometry_),
      state_(context, position, groups_),
      latches_(geometry_, pages_per_program(context.settings, geometry_)),
      registers_(groups_.count()),
      reads_(context, position, "reads"),
      programs_(context, position, "programs"),
      erases_(context, position, "erases"),
      multi_plane_(context.statistics.counter(
          "flash.multi_plane_operations",
          "Reads, programs and erases that ran on several planes at once.")),
      cache_reads_(context.statistics.counter(
          "flash.cache_reads", "Reads sensed while an earlier page crossed the bus.")),
      cache_programs_(context.statistics.counter(
          "flash.cache_programs", "Programs during which the next page could cross the bus.")),
      copy_backs_(context.statistics.counter(
          "flash.copy_backs",
          "Pages moved within their plane. Each is also a read and a program.")),
      word_lines_(context.statistics.counter("flash.one_shot_programs",
                                             "Word lines that were programmed in one shot.")),
      slc_reads_(context.statistics.counter("flash.slc_reads", "The reads that were in SLC mode.")),
      slc_programs_(
          context.statistics.counter("flash.slc_programs", "The programs that were in SLC mode.")),
      partial_reads_(context.statistics.counter(
          "flash.partial_reads", "The reads that sensed only a part of their page.")),
      unsensed_bytes_(context.statistics.counter("flash.unsensed_bytes",
                                                 "What those left out of their pages.")) {
  bus.register_nb_transport_fw(this, &NandDie::receive);
  bus.register_b_transport(this, &NandDie::receive_untimed);
  context.statistics.constant(geometry_.figure(position, "channel"), "The die's channel.",
                              position.channel);
  context.statistics.constant(geometry_.figure(position, "chip"), "Its chip on that channel.",
                              position.chip);
  context.statistics.constant(geometry_.figure(position, "die"), "Its number in that chip.",
                              position.die);
}

tlm::tlm_sync_enum NandDie::receive(TenurePayload& tenure, tlm::tlm_phase& /*phase*/,
                                    sc_core::sc_time& delay) {
  state_.held_bus(tenure);
  const OnfiStep& last = tenure.steps.back();
  std::size_t planes = 0;
  for (const OnfiStep& step : tenure.steps) {
    if (&step != &last && acts_on_array(step.command)) [[unlikely]]
      throw Fault("broken NAND rule: a command in the tenure that has made the die busy");
    state_.admit(step);
    latches_.admit(step);
    planes = apply(step, tenure);
  }
  const Time end = event_queue_.time_after(delay);
  // The work may have ended while a suspend command waited for the bus.
  if (acts_on_array(last.command) &&
      (last.command != OnfiCommand::suspend || state_.can_suspend(end))) {
    start_array(tenure, planes, delay);
  } else {
    delay = event_queue_.delay_until(std::max(state_.ready_at(last), end));
  }
  tenure.ready = state_.ready_at(last) <= last.start;
  tenure.array_ready_at = state_.array_ready_at(last);
  tenure.suspended = state_.suspended();
  state_.answered(tenure);
  if (started_) [[unlikely]]
    follow_changes(tenure);
  return tlm::TLM_COMPLETED;
}

void NandDie::start_array(Tenure& tenure, std::size_t planes, sc_core::sc_time& delay) {
  const OnfiStep& step = tenure.steps.back();
  const OnfiCommand command = step.command;
  const Time end = event_queue_.time_after(delay);
  tenure.array_ready_at = state_.array_ready_at(step);
  if (latches_.empty()) {
    operate(tenure, delay);
  } else {
    operate_on_word_lines(tenure, delay);
  }
  const Time ready_at = event_queue_.time_after(delay);
  if (ready_at < end) [[unlikely]]
    throw Fault(fmt::format("nand.model: {} has reduced the annotated delay", name()));
  const bool cached = command == OnfiCommand::cache_read || command == OnfiCommand::cache_program;
  state_.start(step, planes, end, ready_at,
               cached ? std::max(ready_at, tenure.array_ready_at) : ready_at);
}

// A model knows only the programs of pages. It times the lower pages as on an idle array, and then
// the last page as the real command, whose work is longer by their times.
void NandDie::operate_on_word_lines(Tenure& tenure, sc_core::sc_time& delay) {
  const std::uint32_t last_page = latches_.pages() - 1;
  Time lower_pages{};
  for (std::uint32_t page = 0; page < last_page; ++page) {
    Tenure& part = latches_.program_of_page(page, tenure, OnfiCommand::program);
    part.array_ready_at = tenure.end();
    sc_core::sc_time until_ready = delay;
    operate(part, until_ready);
    lower_pages += from_sc(std::max(until_ready, delay) - delay);
  }
  const OnfiCommand command = tenure.steps.back().command;
  Tenure& last = latches_.program_of_page(last_page, tenure, command);
  operate(last, delay);
  tenure.array_ready_at = last.array_ready_at + lower_pages;
  if (command == OnfiCommand::program) delay += to_sc(lower_pages);
  if (cells_respond()) word_lines_ += last.steps.size();
  latches_.clear();
}

void NandDie::receive_untimed(TenurePayload& tenure, sc_core::sc_time& /*delay*/) {
  for (const OnfiStep& step : tenure.steps) apply(step, tenure);
}

// The cells change when the command comes. Here the die notes until when that is not yet true.
void NandDie::follow_changes(const Tenure& tenure) {
  if (!powered_) return;
  std::erase_if(changes_, [&](const Change& change) { return change.end <= tenure.requested; });
  for (const OnfiStep& step : tenure.steps) {
    switch (step.command) {
      case OnfiCommand::suspend:
        for (Change& change : changes_) {
          if (tenure.suspended && change.end > step.end) change.end = Time::max();
        }
        continue;
      case OnfiCommand::resume:
        for (Change& change : changes_) change.end = std::min(change.end, tenure.array_ready_at);
        continue;
      case OnfiCommand::status:
      case OnfiCommand::data_out:
      case OnfiCommand::cache_read_end:
      case OnfiCommand::copy_back_read:
        continue;
      default:
        break;
    }
    const FlashOp& op = *step.op;
    if (op.command != FlashCommand::read && !op.failed)
      changes_.push_back({op.address, op.command == FlashCommand::erase, tenure.array_ready_at});
    started_(tenure.end() + (std::max(tenure.end(), tenure.array_ready_at) - tenure.end()) / 2);
  }
}

NandDie::Damage NandDie::cut_power(Time now) {
  powered_ = false;
  Damage damage;
  for (const Change& change : std::exchange(changes_, {})) {
    if (change.end <= now) continue;
    if (change.erase) {
      array_.tear_block(change.address);
      ++damage.blocks;
    } else {
      array_.tear_page(change.address);
      ++damage.pages;
    }
  }
  return damage;
}

std::size_t NandDie::apply(const OnfiStep& step, Tenure& tenure) {
  switch (step.command) {
    case OnfiCommand::read_plane:
    case OnfiCommand::program_plane:
    case OnfiCommand::erase_plane:
      check_joins(*step.op);
      [[fallthrough]];
    case OnfiCommand::program_page:
      queued_.push_back(step.op);
      return 0;
    case OnfiCommand::data_out:
      output(*step.op, tenure);
      if (array_.dead()) [[unlikely]] {
        step.op->die_failed = true;
        std::ranges::fill(step.op->slots, noise_slot());
      }
      return 0;
    case OnfiCommand::cache_read_end:
      registers_of(*step.op).move_to_cache();
      return 0;
    case OnfiCommand::status:
    case OnfiCommand::suspend:
    case OnfiCommand::resume:
      return 0;
    case OnfiCommand::cache_read:
      registers_of(*step.op).move_to_cache();
      ++cache_reads_;
      return start(step);
    case OnfiCommand::read:
      registers_of(*step.op).clear();
      return start(step);
    case OnfiCommand::cache_program:
      ++cache_programs_;
      break;
    case OnfiCommand::copy_back_program:
      registers_of(*step.op).require(geometry_, step.op->source, 0, 0);
      break;
    default:
      break;
  }
  for (PageRegisters& each : registers_) each.clear();
  return start(step);
}

void NandDie::check_joins(const FlashOp& op) const {
  for (const FlashOp* other : queued_) {
    if (op.command == other->command && op.command != FlashCommand::erase && op.slc != other->slc)
      throw Fault("broken NAND rule: a multi-plane command with planes in and out of SLC mode");
    if (op.command == FlashCommand::read &&
        groups_.of(op.address.plane) != groups_.of(other->address.plane))
      throw Fault("broken NAND rule: a multi-plane read across independent groups of planes");
    if (op.command == other->command && latches_.is_lower_page(*other)) continue;
    const bool same_page =
        op.command == FlashCommand::erase || op.address.page == other->address.page;
    if (op.command == other->command && op.address.plane != other->address.plane && same_page)
      continue;
    throw Fault(
        fmt::format("broken NAND rule: a multi-plane command needs one operation on different "
                    "planes at one page number, "
                    "not a {} of {} with a {} of {}",
                    flash_command_names[raw(other->command)], geometry_.page_name(other->address),
                    flash_command_names[raw(op.command)], geometry_.page_name(op.address)));
  }
}

std::size_t NandDie::start(const OnfiStep& last) {
  std::size_t planes = 1;
  if (!queued_.empty()) {
    check_joins(*last.op);
    planes = (queued_.size() + 1) / latches_.pages_with(*last.op);
    for (FlashOp* op : queued_) execute(last, *op);
    queued_.clear();
    multi_plane_ += planes > 1 ? 1 : 0;
  }
  execute(last, *last.op);
  return planes;
}

void NandDie::execute(const OnfiStep& last, FlashOp& op) {
  if (last.command == OnfiCommand::copy_back_read) return sense(op, op.source, 0);
  if (last.command == OnfiCommand::read || last.command == OnfiCommand::cache_read)
    return sense(op, op.address, last.sensed);
  if (!cells_respond()) [[unlikely]] {
    op.failed = op.die_failed = array_.dead();
    return;
  }
  if (last.command == OnfiCommand::erase) {
    op.failed = !array_.erase(op.address);
    return erases_.add(op.cause);
  }
  if (last.command == OnfiCommand::copy_back_program) {
    ++copy_backs_;
    op.failed = !array_.copy_back(op.source, op.address, op.slc);
  } else {
    op.failed = !array_.program(op.address, op.slots, op.slc);
  }
  programs_.add(op.cause);
  if (op.slc) ++slc_programs_;
}

void NandDie::sense(const FlashOp& op, PageAddress address, std::uint32_t bytes) {
  registers_of(op).sense(address, op.first_sector, bytes);
  if (!cells_respond()) [[unlikely]]
    return;
  array_.disturb(address);
  const std::span<const Slot> slots = array_.page(address, 0, 0).slots;
  load_soon(slots.data());
  if (op.cause == Cause::map && !slots.empty()) slots.front().data.prefetch();
  reads_.add(op.cause);
  if (op.slc) ++slc_reads_;
  if (bytes == 0) return;
  ++partial_reads_;
  unsensed_bytes_ += geometry_.page_size - bytes;
}

void NandDie::output(FlashOp& op, Tenure& tenure) {
  const bool copied = op.command == FlashCommand::copy_back;
  const PageAddress address = copied ? op.source : op.address;
  registers_of(op).require(geometry_, address, op.first_sector, copied ? 0 : op.sectors);
  const bool only_spares = copied || op.sectors == 0;
  const std::uint32_t first = only_spares ? 0 : op.first_sector / geometry_.sectors_per_slot();
  const std::uint32_t end =
      only_spares ? geometry_.slots_per_page
                  : (op.first_sector + op.sectors - 1) / geometry_.sectors_per_slot() + 1;
  NandArray::Page page = array_.page(address, first, end);
  if ((op.slc || page.mode == NandArray::Mode::slc) && cells_respond()) [[unlikely]] {
    // The spare area may be tried in the wrong mode: that is how firmware learns a block's mode.
    op.failed = !copied && op.sectors == 0 &&
                page.mode == (op.slc ? NandArray::Mode::native : NandArray::Mode::slc);
    if (op.failed) {
      page.slots = {};
    } else {
      array_.require_mode(address, op.slc);
    }
  }
  tenure.erases = page.erases;
  tenure.ageing = array_.ageing(address);
  op.slots.clear();
  if (only_spares) {
    for (const Slot& slot : page.slots) op.slots.push_back({.spare = slot.spare});
    op.slots.resize(geometry_.slots_per_page);
    return;
  }
  for (std::uint32_t slot = first; slot < end; ++slot) {
    if (slot < page.slots.size()) {
      op.slots.push_back(page.slots[slot]);
    } else {
      op.slots.emplace_back();
    }
  }
}

}  // namespace ssdtlm
