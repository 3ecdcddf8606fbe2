#include "hw/nand/die_state.hpp"

#include <algorithm>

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

DieState::DieState(const Environment& environment, DiePosition position)
    : position_(position),
      shares_(environment, position),
      suspends_(environment.statistics.counter("flash.suspends",
                                               "Times that a program or erase was suspended.")),
      state_signal_(environment.signals.declare({position.signal("state"), die_state_names})),
      ready_signal_(environment.signals.declare_flag(position.signal("ready"), true)),
      planes_signal_(environment.signals.declare({position.signal("planes")})),
      suspended_signal_(environment.signals.declare_flag(position.signal("suspended"))) {}

void DieState::admit_while_busy(const OnfiStep& step) const {
  if (step.command == OnfiCommand::status || (step.command == OnfiCommand::suspend && !suspended_))
    return;
  const auto refuse = [&](const std::string& when) {
    throw Fault(fmt::format("broken NAND rule: {} got a {} command {}", position_.name(),
                            onfi_command_names[raw(step.command)], when));
  };
  if (!suspended_ && step.command == OnfiCommand::resume) refuse("with nothing suspended");
  if (suspended_ && !allowed_in_suspension(step.command)) refuse("while suspended");
  if (step.start >= array_ready_at_) return;
  const bool continues = state_ == State::reading ? continues_cache_read(step.command)
                                                  : continues_cache_program(step.command);
  if (step.start < ready_at_ || !continues)
    refuse("while busy for another " + readable_time(array_ready_at_ - step.start));
}

void DieState::start(OnfiCommand command, std::size_t planes, Time at, Time ready_at,
                     Time array_ready_at) {
  if (planes != 0) planes_ = planes;
  switch (command) {
    case OnfiCommand::program:
    case OnfiCommand::cache_program:
    case OnfiCommand::copy_back_program:
      state_ = State::programming;
      break;
    case OnfiCommand::erase:
      state_ = State::erasing;
      break;
    case OnfiCommand::suspend:
      suspend(at);
      break;
    case OnfiCommand::resume:
      resume(at);
      break;
    default:
      state_ = State::reading;
  }
  const Time from = std::max(at, array_ready_at_);
  if (array_ready_at < from) [[unlikely]] {
    throw Fault(fmt::format("nand.model: {} ends a {} before the work that its array had begun",
                            position_.name(), onfi_command_names[raw(command)]));
  }
  ready_at_ = ready_at;
  array_ready_at_ = array_ready_at;
  shares_.array_works_until(array_ready_at);
  if (!state_signal_.recorded()) return;
  state_signal_.pulse(from, array_ready_at, raw(state_));
  planes_signal_.pulse(from, array_ready_at, planes_);
  ready_signal_.set(0, at);
  ready_signal_.set(1, ready_at);
}

void DieState::suspend(Time at) {
  ++suspends_;
  suspended_ = true;
  suspended_state_ = state_;
  suspended_planes_ = planes_;
  state_ = State::suspending;
  array_ready_at_ = at;
  shares_.array_stops_at(at);
  state_signal_.set(raw(State::idle), at);
  planes_signal_.set(0, at);
  suspended_signal_.set(1, at);
}

void DieState::resume(Time at) {
  suspended_ = false;
  state_ = suspended_state_;
  planes_ = suspended_planes_;
  suspended_signal_.set(0, at);
}

}  // namespace ssdtlm
