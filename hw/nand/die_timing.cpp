#include "hw/nand/die_timing.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr auto die_state_names =
    std::to_array<std::string_view>({"idle", "reading", "programming", "erasing", "suspending"});

bool continues_cache_read(OnfiCommand command) {
  return command == OnfiCommand::data_out || command == OnfiCommand::read_plane ||
         command == OnfiCommand::cache_read || command == OnfiCommand::cache_read_end;
}

bool continues_cache_program(OnfiCommand command) {
  return command == OnfiCommand::program_plane || command == OnfiCommand::program ||
         command == OnfiCommand::cache_program;
}

bool allowed_in_suspension(OnfiCommand command) {
  return command == OnfiCommand::read || command == OnfiCommand::read_plane ||
         command == OnfiCommand::data_out || command == OnfiCommand::resume;
}

}  // namespace

DieTiming::DieTiming(const Environment& environment, DiePosition position)
    : position_(position),
      times_(environment.settings),
      shares_(environment, position),
      suspends_(environment.statistics.counter("flash.suspends",
                                               "Times that a program or erase was suspended.")),
      state_signal_(environment.signals.declare({position.signal("state"), die_state_names})),
      ready_signal_(environment.signals.declare_flag(position.signal("ready"), true)),
      planes_signal_(environment.signals.declare({position.signal("planes")})),
      suspended_signal_(environment.signals.declare_flag(position.signal("suspended"))) {}

void DieTiming::admit_while_busy(const OnfiStep& step) const {
  if (step.command == OnfiCommand::status || (step.command == OnfiCommand::suspend && !suspended_))
    return;
  const auto refuse = [&](const std::string& when) {
    throw Fault(fmt::format("broken NAND rule: {} got a {} command {}", position_.name(),
                            onfi_command_names[raw(step.command)], when));
  };
  if (suspended_ && !allowed_in_suspension(step.command)) refuse("while suspended");
  if (step.start >= array_ready_at_) return;
  const bool continues = state_ == State::reading ? continues_cache_read(step.command)
                                                  : continues_cache_program(step.command);
  if (step.start < ready_at_ || !continues)
    refuse("while busy for another " + readable_time(array_ready_at_ - step.start));
}

void DieTiming::advance(const OnfiStep& step, std::size_t planes) {
  const FlashOp& op = *step.op;
  if (planes != 0) planes_ = planes;
  switch (step.command) {
    case OnfiCommand::read:
      return work(State::reading, step.end, {}, times_.read(op.address.page), false);
    case OnfiCommand::copy_back_read:
      return work(State::reading, step.end, {}, times_.read(op.source.page), false);
    case OnfiCommand::cache_read:
      return work(State::reading, step.end, times_.t_rcbsy, times_.read(op.address.page), true);
    case OnfiCommand::cache_read_end:
      return work(State::reading, step.end, times_.t_rcbsy, {}, false);
    case OnfiCommand::program:
    case OnfiCommand::copy_back_program:
      return work(State::programming, step.end, {}, times_.program(op.address.page), false);
    case OnfiCommand::cache_program:
      return work(State::programming, step.end, times_.t_cbsy, times_.program(op.address.page),
                  true);
    case OnfiCommand::erase:
      return work(State::erasing, step.end, {}, times_.t_erase, false);
    case OnfiCommand::suspend:
      return suspend(step);
    case OnfiCommand::resume:
      return resume(step);
    default:
      return;
  }
}

void DieTiming::work(State state, Time at, Time lead, Time duration, bool in_background) {
  const Time start = std::max(at, array_ready_at_);
  state_ = state;
  progress_from_ = start + lead;
  array_ready_at_ = progress_from_ + duration;
  ready_at_ = in_background ? progress_from_ : array_ready_at_;
  shares_.array_works_until(array_ready_at_);
  if (!state_signal_.recorded()) return;
  state_signal_.pulse(start, array_ready_at_, raw(state));
  planes_signal_.pulse(start, array_ready_at_, planes_);
  ready_signal_.set(0, at);
  ready_signal_.set(1, ready_at_);
}

void DieTiming::suspend(const OnfiStep& step) {
  // The work may have ended while the command waited for the bus.
  if (step.end >= array_ready_at_ || state_ == State::reading) return;
  ++suspends_;
  suspended_ = true;
  suspended_state_ = state_;
  suspended_planes_ = planes_;
  remaining_ = array_ready_at_ - std::max(step.end, progress_from_);
  array_ready_at_ = step.end;
  shares_.array_stops_at(step.end);
  state_signal_.set(raw(State::idle), step.end);
  planes_signal_.set(0, step.end);
  suspended_signal_.set(1, step.end);
  work(State::suspending, step.end, times_.t_suspend, {}, false);
}

void DieTiming::resume(const OnfiStep& step) {
  if (!suspended_)
    throw Fault(fmt::format("broken NAND rule: {} was told to resume with nothing suspended",
                            position_.name()));
  suspended_ = false;
  planes_ = suspended_planes_;
  suspended_signal_.set(0, step.end);
  work(suspended_state_, step.end, times_.t_resume, remaining_, false);
}

}  // namespace ssdtlm
