#include "hw/base/kernel/event_queue.hpp"

#include <alloca.h>
#include <sysc/kernel/sc_spawn.h>

#include <new>
#include <stdexcept>

namespace ssdtlm {
namespace {

// Address space only: a thread touches a few pages of it, more under a sanitizer.
constexpr int thread_stack_size = 256 * 1024;

[[noreturn, gnu::cold, gnu::noinline]] void refuse_the_past() {
  throw Fault("a timer was set for the past");
}

}  // namespace

bool EventQueue::Entry::cancelled() const { return timer->ticket_ != ticket; }

EventQueue::EventQueue(const sc_core::sc_module_name& name)
    : sc_module(name), now_(&sc_core::sc_time_stamp()) {
  if (sc_core::sc_get_time_resolution() != sc_core::sc_time(1, sc_core::SC_PS)) {
    throw InputError("the drive needs SystemC's default time resolution of 1 ps");
  }
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(&due_);
  sc_core::sc_spawn([this] { on_due(); }, "on_due", &options);
}

void EventQueue::run_ahead() {
  own_now_ = *now_;
  now_ = &own_now_;
}

void EventQueue::schedule(Timer& timer, Time at) {
  const Entry entry{at, timer.ticket_ = ++tickets_, &timer};
  if (at > now()) {
    if (at > time_limit) refuse_time_beyond_limit();
    future_.push(entry);
  } else if (at < now()) {
    refuse_the_past();
  } else {
    (timer.turn_ == Timer::Turn::last ? end_of_instant_ : present_).push(entry);
  }
  if (!being_worked_) due_.notify(now_ == &own_now_ ? sc_core::SC_ZERO_TIME : delay_until(at));
}

[[gnu::always_inline]] inline Timer* EventQueue::take_due() {
  while (!future_.empty() && (future_.top().at == now() || future_.top().cancelled())) {
    const Entry entry = future_.top();
    future_.pop();
    if (entry.cancelled()) continue;
    if (entry.timer->turn_ == Timer::Turn::in_order) return entry.timer;
    end_of_instant_.push(entry);
  }
  while (!present_.empty() || !end_of_instant_.empty()) {
    const Entry entry = present_.empty() ? end_of_instant_.pop() : present_.pop();
    if (!entry.cancelled()) return entry.timer;
  }
  return nullptr;
}

sc_core::sc_event* EventQueue::fire_due() {
  being_worked_ = true;
  while (!halted_) {
    Timer* timer = take_due();
    if (timer == nullptr && now_ == &own_now_ && !future_.empty()) {
      own_now_ = to_sc(future_.top().at);
      continue;
    }
    if (timer == nullptr) {
      being_worked_ = false;
      if (!future_.empty()) {
        due_.notify(delay_until(future_.top().at));
      } else if (done_ && done_()) {
        sc_core::sc_pause();
      }
      return nullptr;
    }
    timer->ticket_ = 0;
    last_activity_ = now();
    if (timer->thread_event_ != nullptr) return timer->thread_event_;
    timer->action_();
  }
  if (done_ && !failure_) sc_core::sc_pause();
  return nullptr;
}

void EventQueue::on_due() {
  ++activations_;
  if (being_worked_) {
    if (failure_) std::rethrow_exception(failure_);
    return;
  }
  try {
    if (sc_core::sc_event* thread = fire_due()) thread->notify();
  } catch (const std::exception&) {
    note_failure();
    throw;
  }
}

void EventQueue::fail(const Fault& fault) {
  halt();
  if (!failure_) failure_ = std::make_exception_ptr(fault);
  throw Fault(fault);
}

void EventQueue::note_failure() {
  halt();
  if (failure_) return;
  try {
    throw;
  } catch (const sc_core::sc_report& report) {  // The kernel empties one that reaches it.
    failure_ = std::make_exception_ptr(std::runtime_error(report.what()));
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

Thread::Thread(EventQueue& event_queue, std::function<void()> body)
    : event_queue_(event_queue), alarm_(event_queue, {}) {
  alarm_.thread_event_ = &wake_;
  sc_core::sc_spawn_options options;
  options.dont_initialize();
  options.set_sensitivity(&wake_);
  options.set_stack_size(thread_stack_size);
  const auto run = [this, body = std::move(body),
                    shift = event_queue.threads_++ * 17 % 64 * cache_line] {
    // Stacks all end on a page boundary, where they would crowd the same sets of the cache.
    load_soon(alloca(shift));
    try {
      body();
    } catch (const std::exception&) {
      event_queue_.note_failure();
    }
    // The method throws it on. A thread that ended would confuse AddressSanitizer about the stack.
    event_queue_.due_.notify(sc_core::SC_ZERO_TIME);
    while (true) sc_core::wait();
  };
  stack_ = static_cast<const char*>(__builtin_frame_address(0));
  try {
    process_ = sc_core::sc_spawn(run, sc_core::sc_gen_unique_name("firmware"), &options)
                   .get_process_object();
  } catch (const sc_core::sc_report& report) {
    if (std::string_view(report.get_msg()).find("stack") == std::string_view::npos) throw;
    throw std::bad_alloc();
  }
}

void Thread::sleep() {
  sc_core::sc_event* next = event_queue_.fire_due();
  if (next == &wake_) return;
  if (next != nullptr) next->notify();
  stack_ = static_cast<const char*>(__builtin_frame_address(0));
  sc_core::wait();
  ++event_queue_.activations_;
}

}  // namespace ssdtlm
