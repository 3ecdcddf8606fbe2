#include "firmware/hal/systemc_hal.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "hw/base/latency/journal.hpp"
#include "hw/base/latency/root_history.hpp"

namespace ssdtlm {
namespace {

/// Unwinds the stack of a job that a power cut has ended.
struct JobDiscarded {};

/// Of more threads than this, one that wakes has left the cache of the simulator's machine.
constexpr std::size_t workers_in_cache = 100;

}  // namespace

class SystemcHal::Worker final : public Task {
 public:
  explicit Worker(SystemcHal& hal)
      : hal_(hal),
        number_(static_cast<std::uint32_t>(hal.workers_.size())),
        thread_(hal.event_queue_, [this] { work(); }) {
    tables_in_host_ = hal.host_memory_ != nullptr;
  }

  void assign(Duty duty, std::function<void(Task&)> job) {
    duty_ = duty;
    job_ = std::move(job);
    thread_.wake_at(now());
  }

  void wake(Time at) override {
    if (std::exchange(waiting_for_, nullptr) == nullptr) return;
    if (in_wait_) follow(hal_.running_);
    if (hal_.workers_.size() > workers_in_cache) {
      thread_.prefetch();
      load_soon(&breakdown(), sizeof(LatencyBreakdown));
    }
    thread_.wake_at(std::max(at, now()));
  }

  void begin_hold() override {
    holds_since_ = breakdown().clock();
    note_roots();
  }

  void sleep(const char* reason) override {
    if (own_journal_) [[unlikely]]
      own_journal_->forget_old_entries();
    waiting_for_ = reason;
    block();
  }

  void catch_up() override {
    if (breakdown().clock() <= now()) return;
    thread_.wake_at(breakdown().clock());
    block();
  }

  /// Blocks until `transfer_ended`, and then until the end that the hardware has told.
  void await_transfer(const char* reason) {
    in_transfer_ = true;
    while (in_transfer_) sleep(reason);
    catch_up();
  }
  void transfer_ended() {
    in_transfer_ = false;
    wake(breakdown().clock());
  }

  void wait_for_end_of_instant() {
    end_of_instant_.fire_at(now());
    while (end_of_instant_.armed()) sleep("the other threads");
  }

  void discard() { thread_.wake_at(now()); }

  [[nodiscard]] Time now() const override { return hal_.event_queue_.now(); }

  void describe(std::vector<std::string>& lines) const {
    if (waiting_for_ == nullptr) return;
    lines.push_back(
        fmt::format("the thread for {} {} waits for {}", duty_.name, duty_.number, waiting_for_));
  }

 private:
  void block() {
    hal_.running_ = nullptr;
    thread_.sleep();
    hal_.running_ = this;
    if (hal_.power_ != Power::on) [[unlikely]]
      die();
    if (hal_.followers_ != 0 && duty_.traffic_class != TrafficClass::gc) note_roots();
  }

  void note_roots() { history_.note(breakdown().clock(), breakdown().roots()); }

  void sleep_in(const Account& stage, const char* reason) override {
    in_wait_ = true;
    follows_ = duty_.traffic_class != TrafficClass::gc && follows_holder(stage.stage());
    hal_.followers_ += follows_ ? 1 : 0;
    sleep(reason);
    const bool waited = breakdown().clock() < now();
    if (follows_) {
      if (stage.stage() == Stage::map_miss) holder_mix_ = as_wait_for_map(holder_mix_);
      breakdown().charge_until(stage, now(), holder_mix_);
    } else {
      breakdown().charge_until(stage, now());
    }
    if (Journal* journal = breakdown().journal(); journal != nullptr && waited) [[unlikely]]
      journal->entries.back().behind = std::move(holder_chain_);
    end_wait();
  }

  /// The map makes all wait for what delays one, so it answers for that itself, unless it is GC.
  static RootMix as_wait_for_map(const RootMix& holder) {
    RootMix mix{};
    for (std::size_t cause = 0; cause < holder.size(); ++cause)
      mix.of(cause == raw(RootCause::gc) ? RootCause::gc : RootCause::map) += holder[cause];
    return mix;
  }

  void end_wait() {
    in_wait_ = false;
    hal_.followers_ -= std::exchange(follows_, false) ? 1 : 0;
  }

  /// The thread that ends a wait has held what it was for, so the wait went as that one's time did.
  [[gnu::noinline]] void follow(Worker* holder) {
    holder_mix_ = {};
    holder_chain_ = nullptr;
    if (holder == nullptr || breakdown().clock() >= now()) return;
    const Time from = std::min(breakdown().clock(), holder->holds_since_);
    if (follows_) {
      holder->note_roots();
      holder_mix_ = holder->history_.growth(from, now());
    }
    if (const Journal* journal = holder->breakdown().journal()) [[unlikely]]
      holder_chain_ = journal->chain({holder->duty_.name, holder->duty_.number}, from, now());
  }

  [[noreturn, gnu::cold, gnu::noinline]] void die() {
    hal_.running_ = nullptr;
    while (hal_.power_ != Power::discarding) thread_.sleep();
    throw JobDiscarded{};
  }

  void run_job() {
    try {
      if (hal_.power_ != Power::on) [[unlikely]]
        die();
      job_(*this);
      settle();
    } catch (const JobDiscarded&) {
      waiting_for_ = nullptr;
      end_wait();
      cycles_owed_ = lookups_owed_ = 0;
      table_offsets_.clear();
      jobs_owed_ = {};
      host_owed_ = {};
      job_ = nullptr;
    }
  }

  [[noreturn]] void work() {
    while (true) {
      const Time start = now();
      if (hal_.keeps_journals_) [[unlikely]]
        own_journal_ = std::make_unique<Journal>();
      own_breakdown_.start(start, own_journal_.get(), duty_.traffic_class);
      history_.clear();
      holds_since_ = Time::max();
      serve(no_request, own_breakdown_);
      host_cause_ = Cause::host;
      hal_.running_ = this;
      run_job();
      hal_.running_ = nullptr;
      if (hal_.spans_.heard())
        hal_.spans_.publish({number_, duty_.traffic_class, duty_.name, duty_.number, start, now()});
      hal_.idle_.push_back(this);
      thread_.sleep();
    }
  }

  void pay() override {
    if (owes_jobs_) [[unlikely]]
      pay_jobs();
    pay_cycles();
    if (tables_in_host_) [[unlikely]]
      pay_host_memory();
    if (lookups_owed_ != 0) {
      if (!hal_.memory.look_up(std::exchange(lookups_owed_, 0),
                               {table_offsets_.data(), table_offsets_.size()}, breakdown(), this))
        await_transfer("the memory");
      table_offsets_.clear();
    }
    catch_up();
  }

  void pay_cycles() {
    if (cycles_owed_ == 0) return;
    static_cast<CoreWork&>(hal_.core_work_) = {.cycles = std::exchange(cycles_owed_, 0),
                                               .traffic_class = duty_.traffic_class,
                                               .request = request(),
                                               .breakdown = &breakdown()};
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = hal_.event_queue_.delay_until(breakdown().clock());
    hal_.cores->nb_transport_fw(hal_.core_work_, phase, delay);
    breakdown().charge_until(Stage::firmware, hal_.event_queue_.time_after(delay));
  }

  /// The accesses to the scheme's own tables. Lists and indexes stay in the controller.
  [[gnu::noinline]] void pay_host_memory() {
    owes_host_ = false;
    const HostDebt owed = std::exchange(host_owed_, {});
    access_host_memory(MemoryAccess::Kind::lookups, owed.entries + table_offsets_.size());
    access_host_memory(MemoryAccess::Kind::read, owed.bytes_fetched);
    access_host_memory(MemoryAccess::Kind::write, owed.bytes_stored);
    lookups_owed_ -= table_offsets_.size();
    table_offsets_.clear();
  }

  void access_host_memory(MemoryAccess::Kind kind, std::uint64_t count) {
    if (count == 0) return;
    hal_.host_access_.kind = kind;
    hal_.host_access_.count = count;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = hal_.event_queue_.delay_until(breakdown().clock());
    (*hal_.host_memory_)->nb_transport_fw(hal_.host_access_, phase, delay);
    breakdown().charge_until(Stage::host_memory, hal_.event_queue_.time_after(delay));
  }

  /// The thread runs up to the hand-over, and then sleeps without a core until each result is back.
  [[gnu::noinline]] void pay_jobs() {
    owes_jobs_ = false;
    for (std::size_t engine = 0; engine < jobs_owed_.size(); ++engine) {
      if (jobs_owed_[engine] != 0) spend(hal_.accelerators_[engine].hand_over);
    }
    pay_cycles();
    for (std::size_t engine = 0; engine < jobs_owed_.size(); ++engine) {
      if (jobs_owed_[engine] == 0) continue;
      catch_up();  // So that jobs enter the queue in the order of their times.
      hal_.offload_.items = std::exchange(jobs_owed_[engine], 0);
      tlm::tlm_phase phase = tlm::BEGIN_REQ;
      sc_core::sc_time delay;
      (*hal_.accelerators_[engine].socket)->nb_transport_fw(hal_.offload_, phase, delay);
      breakdown().charge_until(Stage::accelerator, hal_.event_queue_.time_after(delay));
    }
  }

  SystemcHal& hal_;
  std::uint32_t number_;
  Duty duty_{};
  std::function<void(Task&)> job_;
  const char* waiting_for_ = nullptr;
  bool in_transfer_ = false;
  bool in_wait_ = false;  ///< Its sleep will be charged to a stage.
  bool follows_ = false;  ///< And to the root causes of its holder.
  RootHistory history_;   ///< Of this job, while some thread follows its holder.
  Time holds_since_ = Time::max();
  std::unique_ptr<Journal> own_journal_;
  LatencyBreakdown own_breakdown_;
  Thread thread_;
  Timer end_of_instant_{hal_.event_queue_, [this] { wake({}); }, Timer::Turn::last};
  RootMix holder_mix_{};
  Journal::Behind holder_chain_;
};

SystemcHal::SystemcHal(const sc_core::sc_module_name& name, EventQueue& event_queue,
                       const bool& untimed, Probe<ThreadSpan>& spans)
    : sc_module(name),
      memory(event_queue, 0, [](void* worker) { static_cast<Worker*>(worker)->transfer_ended(); }),
      event_queue_(event_queue),
      untimed_(untimed),
      spans_(spans) {
  host_interface.register_nb_transport_fw(this, &SystemcHal::from_host_interface);
  interconnect.register_nb_transport_bw(this, &SystemcHal::op_returned);
}

SystemcHal::~SystemcHal() = default;

SystemcHal::OffloadSocket& SystemcHal::add_accelerator(Engine engine, Cost hand_over) {
  AcceleratorPort& port = accelerators_.at(raw(engine));
  port = {std::make_unique<OffloadSocket>(sc_core::sc_gen_unique_name("offload")), hand_over};
  return *port.socket;
}

SystemcHal::HostMemorySocket& SystemcHal::add_host_memory() {
  host_memory_ = std::make_unique<HostMemorySocket>("host_memory");
  return *host_memory_;
}

void SystemcHal::start(Duty duty, std::function<void(Task&)> job) {
  if (idle_.empty()) idle_.push_back(workers_.emplace_back(std::make_unique<Worker>(*this)).get());
  idle_.back()->assign(duty, std::move(job));
  idle_.pop_back();
}

void SystemcHal::cut_power() {
  power_ = Power::off;
  alarm_.cancel();
}

void SystemcHal::discard_jobs() {
  power_ = Power::discarding;
  for (const auto& worker : workers_) {
    if (std::ranges::find(idle_, worker.get()) == idle_.end()) worker->discard();
  }
}

void SystemcHal::for_each_operation(const std::function<void(const FlashOp&)>& visit) const {
  ops_.for_each_in_use([&](const FlashOp& op) {
    if (op.with_hardware) visit(op);
  });
}

bool SystemcHal::any_operation(const std::function<bool(const FlashOp&)>& matches) const {
  bool found = false;
  ops_.for_each_in_use([&](const FlashOp& op) { found |= matches(op); });
  return found;
}

void SystemcHal::set_alarm(Time at, std::function<void()> ring) {
  ring_ = std::move(ring);
  alarm_.fire_at(at);
}

void SystemcHal::pause(Task& task, Time duration) {
  if (untimed_) return running_->wait_for_end_of_instant();
  task.breakdown().charge_until(Stage::buffer_wait, task.breakdown().clock() + duration,
                                RootCause::one_shot);
  task.catch_up();
}

void SystemcHal::submit(FlashOp& op) {
  if (op.command == FlashCommand::erase && erase_handler_) erase_handler_(op.address);
  // Only now, below the superblocks and the bad blocks, is the address that of the flash.
  if (Journal* journal = op.breakdown.journal(); journal != nullptr && journal->operation)
      [[unlikely]]
    journal->operation->address = op.address;
  auto& payload = static_cast<FlashPayload&>(op);
  sc_core::sc_time delay;
  if (untimed_) {
    interconnect->b_transport(payload, delay);
    OpSender::of(op).returned(op);
    return;
  }
  ++ops_out_;
  op.with_hardware = true;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  interconnect->nb_transport_fw(payload, phase, delay);
}

tlm::tlm_sync_enum SystemcHal::op_returned(FlashPayload& op, tlm::tlm_phase& /*phase*/,
                                           sc_core::sc_time& delay) {
  --ops_out_;
  op.with_hardware = false;
  op.breakdown.charge_until(Stage::interconnect, event_queue_.time_after(delay));
  OpSender::of(op).returned(op);
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum SystemcHal::from_host_interface(CommandPayload& command, tlm::tlm_phase& phase,
                                                   sc_core::sc_time& delay) {
  command.breakdown.charge_until(Stage::link, event_queue_.time_after(delay));
  if (phase == tlm::BEGIN_REQ) {
    handler_(command);
  } else {
    moving_data_.extract(&command).mapped()->transfer_ended();
  }
  return tlm::TLM_ACCEPTED;
}

void SystemcHal::move_data(HostCommand& command, std::uint32_t sectors) {
  static_cast<CommandPayload&>(command).set_data_length(sectors * sector_size);
  if (tell_host_interface(command, MOVE_DATA) == tlm::TLM_UPDATED) return;
  moving_data_[&command] = running_;
  running_->await_transfer("a DMA");
}

void SystemcHal::complete(HostCommand& command) { tell_host_interface(command, tlm::BEGIN_RESP); }

tlm::tlm_sync_enum SystemcHal::tell_host_interface(HostCommand& command, tlm::tlm_phase phase) {
  sc_core::sc_time delay = event_queue_.delay_until(command.breakdown.clock());
  const tlm::tlm_sync_enum status =
      host_interface->nb_transport_bw(static_cast<CommandPayload&>(command), phase, delay);
  if (status == tlm::TLM_UPDATED)
    command.breakdown.charge_until(Stage::link, event_queue_.time_after(delay));
  return status;
}

void SystemcHal::describe_waiting(std::vector<std::string>& lines) const {
  for (const auto& worker : workers_) worker->describe(lines);
}

}  // namespace ssdtlm
