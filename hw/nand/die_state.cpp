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

bool allowed_in_suspension(OnfiCommand command) {
  return command == OnfiCommand::read || command == OnfiCommand::read_plane ||
         command == OnfiCommand::data_out || command == OnfiCommand::resume;
}

}  // namespace

DieState::DieState(const Environment& environment, DiePosition position, const PlaneGroups& groups)
    : position_(position),
      shares_(environment, position),
      suspends_(environment.statistics.counter("flash.suspends",
                                               "Times that a program or erase was suspended.")),
      state_signal_(environment.signals.declare({position.signal("state"), die_state_names})),
      ready_signal_(environment.signals.declare_flag(position.signal("ready"), true)),
      planes_signal_(environment.signals.declare({position.signal("planes")})),
      suspended_signal_(environment.signals.declare_flag(position.signal("suspended"))) {
  if (groups.independent()) plane_reads_.emplace(environment, position, groups);
}

void DieState::refuse(const OnfiStep& step, const std::string& when) const {
  throw Fault(fmt::format("broken NAND rule: {} got a {} command {}", position_.name(),
                          onfi_command_names[raw(step.command)], when));
}

void DieState::admit_while_busy(const OnfiStep& step) const {
  if (step.command == OnfiCommand::status || (step.command == OnfiCommand::suspend && !suspended_))
    return;
  if (!suspended_ && step.command == OnfiCommand::resume) refuse(step, "with nothing suspended");
  if (suspended_ && !allowed_in_suspension(step.command)) refuse(step, "while suspended");
  if (step.start >= array_ready_at_) return;
  const bool continues =
      state_ == State::reading ? continues_cache_read(step.command) : loads_page(step.command);
  if (step.start < ready_at_ || !continues)
    refuse(step, "while busy for another " + readable_time(array_ready_at_ - step.start));
}

void DieState::admit_while_planes_read(const OnfiStep& step) const {
  if (step.command == OnfiCommand::status || step.command == OnfiCommand::suspend) return;
  if (!serves_read(step)) refuse(step, "while some of its planes read");
  const PlaneReads::Group& group = plane_reads_->group_of(step);
  if (step.start < (continues_cache_read(step.command) ? group.ready_at : group.array_ready_at)) {
    refuse(step, "for a plane that is busy for another " +
                     readable_time(group.array_ready_at - step.start));
  }
}

inline void DieState::check_order(OnfiCommand command, Time from, Time array_ready_at) const {
  if (array_ready_at >= from) [[likely]]
    return;
  throw Fault(fmt::format("nand.model: {} ends a {} before the work that its array had begun",
                          position_.name(), onfi_command_names[raw(command)]));
}

void DieState::start_in_group(const OnfiStep& step, std::size_t planes, Time ready_at,
                              Time array_ready_at) {
  check_order(step.command, plane_reads_->group_of(step).array_ready_at, array_ready_at);
  plane_reads_->start(step, planes, ready_at, array_ready_at);
  shares_.array_works_until(array_ready_at);
  if (!state_signal_.recorded()) return;
  state_signal_.pulse(step.end, plane_reads_->array_ready_at(), raw(State::reading));
  plane_reads_->show(planes_signal_, step.end);
  ready_signal_.set(0, step.end);
  ready_signal_.set(1, plane_reads_->ready_at());
}

void DieState::start(const OnfiStep& step, std::size_t planes, Time at, Time ready_at,
                     Time array_ready_at) {
  if (in_group(step)) return start_in_group(step, planes, ready_at, array_ready_at);
  const OnfiCommand command = step.command;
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
  check_order(command, from, array_ready_at);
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
