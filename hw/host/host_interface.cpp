#include "hw/host/host_interface.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/table_memory.hpp"
#include "hw/base/util/cache_hint.hpp"

namespace ssdtlm {
namespace {

const CountSetting host_queue_depth{
    {.key = "host.queue_depth",
     .initial = "4096",
     .min = "1",
     .max = "65536",
     .description = "Commands that a submission queue lets the host have outstanding. Further ones "
                    "wait in the host."}};
const CountSetting command_slots{
    {.key = "controller.command_slots",
     .initial = "256",
     .min = "1",
     .max = "8192",
     .description = "Commands in service at once. Further ones wait in their submission queue."}};
const CountSetting nvme_arbitration_burst{
    {.key = "nvme.arbitration_burst",
     .initial = "1",
     .min = "1",
     .max = "64",
     .description = "The most commands fetched from one queue in a turn."}};
const CountSetting sata_tags{{.key = "sata.tags",
                              .initial = "32",
                              .min = "1",
                              .max = "32",
                              .description = "Commands that NCQ holds at once."}};
const FlagSetting sata_queued_trim{
    {.key = "sata.queued_trim",
     .initial = "false",
     .description = "A trim takes a tag like any transfer. Otherwise it runs alone, as a flush "
                    "does."}};

}  // namespace

HostInterface::QueuePair::QueuePair(HostInterface& owner, std::size_t number)
    : fetched(owner.context_.statistics.counter(fmt::format("host.queues.{}.commands", number),
                                                "Commands fetched from this queue.")),
      outstanding_signal(
          owner.context_.signals.declare({fmt::format("host.queue{}.outstanding", number)})),
      submitted_signal(
          owner.context_.signals.declare({fmt::format("host.queue{}.unfetched", number)})),
      interrupt(owner.context_, owner.link_, number) {}

HostInterface::HostInterface(const sc_core::sc_module_name& name, HardwareContext& context,
                             const Namespaces& namespaces)
    : sc_module(name),
      memory(context.event_queue, 0,
             [this](void* entry) { dma_ended(*static_cast<HostEntry*>(entry)); }),
      context_(context),
      namespaces_(namespaces),
      sata_(is_sata(context.settings)),
      trims_run_alone_(sata_ && !context.settings.get(sata_queued_trim)),
      queue_depth_(context.settings.get32(host_queue_depth)),
      slots_(context.settings.get32(command_slots)),
      link_(context),
      arbitration_(
          context.event_queue, [this] { fill_slots(); }, Timer::Turn::last),
      ran_alone_(context.statistics.counter("host.non_queued_commands",
                                            "SATA commands for which the drive was emptied.")),
      slots_signal_(context.signals.declare({"host.slots_in_use"})) {
  firmware.register_nb_transport_bw(this, &HostInterface::from_firmware);
  if (host_memory_bytes(context.settings) != 0) host_memory_.emplace("host_memory", context, link_);
  if (sata_) slots_ = std::min(slots_, context.settings.get32(sata_tags));
  context.statistics.constant("host.command_slots", "Commands that can be in service at once.",
                              slots_);
  context.statistics.constant("host.queue_depth", "Commands that each queue holds.", queue_depth_);
  context.statistics.constant("host.namespace_bytes", "The capacity of each namespace.",
                              namespaces_.sectors(1) * sector_size);
  pairs_.push_back(std::make_unique<QueuePair>(*this, 0));
}

void HostInterface::create_queues(std::span<const std::uint32_t> weights) {
  if (weights.size() <= 1) return;
  while (pairs_.size() < weights.size()) {
    pairs_.push_back(std::make_unique<QueuePair>(*this, pairs_.size()));
  }
  const std::uint32_t burst = sata_ ? 1 : context_.settings.get32(nvme_arbitration_burst);
  arbiter_ = queues_have_weights(context_.settings) ? QueueArbiter(weights, burst)
                                                    : QueueArbiter(weights.size(), burst);
}

void HostInterface::submit(HostEntry& entry) {
  QueuePair& pair = *pairs_[entry.queue];
  pair.outstanding_signal.set(++pair.outstanding);
  if (context_.submissions.heard()) context_.submissions.publish(&entry);
  charge_queueing(entry.breakdown);
  link_.ring_doorbell(entry.breakdown);
  // Preconditioning passes the arbiter by, so that the flows of a run do not shape its drive.
  if ((context_.untimed || (!arbiter_ && !sata_)) && unfetched_ == 0 && slots_in_use_ < slots_) {
    give_slot(entry);  // There is nothing to decide.
    return;
  }
  ++unfetched_;
  pair.submitted.push(&entry);
  pair.submitted_signal.set(pair.submitted.size());
  request_fetch();
}

void HostInterface::request_fetch() {
  if (!arbiter_) {
    fill_slots();
  } else if (slots_in_use_ < slots_ && !arbitration_.armed()) {
    arbitration_.fire_at(context_.event_queue.now());
  }
}

void HostInterface::fill_slots() {
  while (unfetched_ != 0 && slots_in_use_ < slots_ && alone_ == nullptr) {
    HostEntry& entry = take_submitted();
    if (runs_alone(entry)) {
      alone_ = &entry;
      ++ran_alone_;
    } else {
      give_slot(entry);
    }
  }
  if (alone_ != nullptr && slots_in_use_ == 0) give_slot(*alone_);
}

HostEntry& HostInterface::take_submitted() {
  const auto waits = [this](std::size_t queue) { return !pairs_[queue]->submitted.empty(); };
  QueuePair& pair = *pairs_[arbiter_ ? arbiter_->choose(waits).value() : 0];
  --unfetched_;
  pair.submitted_signal.set(pair.submitted.size() - 1);
  if (pair.submitted.size() > 2) {  // In a deep queue they have left the simulator's cache.
    load_soon(pair.submitted[1]->request, sizeof(CommandPayload) + cache_line);
    load_soon(pair.submitted[2], sizeof(HostEntry));
  }
  return *pair.submitted.pop();
}

bool HostInterface::runs_alone(const HostEntry& entry) const {
  return sata_ && (entry.op == HostOp::flush || (entry.op == HostOp::trim && trims_run_alone_));
}

void HostInterface::charge_queueing(LatencyBreakdown& breakdown) const {
  const Time from = breakdown.clock();
  const Time now = context_.event_queue.now();
  if (from >= now) return;
  breakdown.charge_until(Stage::host_queue, now, slot_holders_.mix_since(from));
  if (Journal* journal = breakdown.journal())
    journal->entries.back().behind = slot_holders_.chain_since(from);
}

void HostInterface::give_slot(HostEntry& entry) {
  charge_queueing(entry.breakdown);
  entry.slot_since = context_.event_queue.now();
  entry.before_slot = entry.breakdown.roots();
  fetch(entry);
}

void HostInterface::fetch(HostEntry& entry) {
  slots_signal_.set(++slots_in_use_);
  ++pairs_[entry.queue]->fetched;
  link_.fetch_command(entry.breakdown);
  // Commands arrive as they were fetched.
  entry.breakdown.charge_until(Stage::host_queue, last_fetch_, RootCause::link);
  last_fetch_ = entry.breakdown.clock();
  entry.progress = Progress::fetching;
  entry.fetch_number = fetches_++;
  entry.timer.fire_at(last_fetch_);
  if (context_.fetches.heard()) context_.fetches.publish(entry.request);
}

void HostInterface::hand_to_firmware(HostEntry& entry) {
  entry.progress = Progress::in_service;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  firmware->nb_transport_fw(entry, phase, delay);
}

tlm::tlm_sync_enum HostInterface::from_firmware(CommandPayload& command, tlm::tlm_phase& phase,
                                                sc_core::sc_time& delay) {
  auto& entry = static_cast<HostEntry&>(command);
  entry.breakdown.charge_until(Stage::firmware, context_.event_queue.time_after(delay));
  if (phase == tlm::BEGIN_RESP) {
    link_.post_completion(entry.breakdown);
    entry.progress = Progress::completing;
    entry.timer.fire_at(entry.breakdown.clock());
    return tlm::TLM_COMPLETED;
  }
  if (!move_data(entry)) return tlm::TLM_ACCEPTED;
  phase = DATA_MOVED;
  delay = context_.event_queue.delay_until(entry.breakdown.clock());
  return tlm::TLM_UPDATED;
}

bool HostInterface::move_data(HostEntry& entry) {
  const std::uint64_t bytes = entry.get_data_length();
  if (entry.op == HostOp::write) {
    if (!entry.zeroes) link_.fetch_data(entry.breakdown, bytes);
    return memory.dma(MemoryAccess::Kind::write, bytes, entry.breakdown, &entry);
  }
  if (!memory.dma(MemoryAccess::Kind::read, bytes, entry.breakdown, &entry)) return false;
  link_.return_data(entry.breakdown, bytes);
  return true;
}

void HostInterface::dma_ended(HostEntry& entry) {
  if (entry.op != HostOp::write) link_.return_data(entry.breakdown, entry.get_data_length());
  tlm::tlm_phase phase = DATA_MOVED;
  sc_core::sc_time delay = context_.event_queue.delay_until(entry.breakdown.clock());
  firmware->nb_transport_fw(entry, phase, delay);
}

void HostInterface::advance(HostEntry& entry) {
  if (entry.progress == Progress::fetching) {
    hand_to_firmware(entry);
  } else if (entry.progress == Progress::completing) {
    finish(entry);
  } else {
    deliver(entry);
  }
}

void HostInterface::finish(HostEntry& entry) {
  slots_signal_.set(--slots_in_use_);
  if (&entry == alone_) alone_ = nullptr;
  const bool wanted = unfetched_ != 0 || alone_ != nullptr;
  if (wanted || host_.holds_back()) {
    RootTimes held;
    std::ranges::transform(entry.breakdown.roots(), entry.before_slot, held.begin(), std::minus{});
    slot_holders_.released(entry.id, entry.slot_since, context_.event_queue.now(), held,
                           entry.breakdown.journal());
  }
  if (wanted) request_fetch();
  InterruptLine& interrupt = pairs_[entry.queue]->interrupt;
  if (interrupt.enabled() && !context_.untimed) {
    interrupt.announce(entry);
  } else {
    deliver(entry);
  }
}

void HostInterface::deliver(HostEntry& entry) {
  QueuePair& pair = *pairs_[entry.queue];
  pair.outstanding_signal.set(--pair.outstanding);
  host_.deliver(entry);
}

bool HostInterface::completing() const {
  bool found = false;
  host_.entries.for_each_in_use(
      [&](const HostEntry& entry) { found |= entry.progress >= Progress::completing; });
  return found;
}

void HostInterface::fetch_again() {
  std::vector<HostEntry*> open;
  host_.entries.for_each_in_use([&](HostEntry& entry) {
    if (entry.progress == Progress::fetching || entry.progress == Progress::in_service)
      open.push_back(&entry);
  });
  std::ranges::sort(open, {}, &HostEntry::fetch_number);
  for (HostEntry* entry : open) {
    --slots_in_use_;
    entry->read_data.clear();
    entry->zone_report.clear();
    entry->unmapped = false;
    entry->status = CommandStatus::success;
    entry->breakdown.charge_until(Stage::outage, context_.event_queue.now());
    fetch(*entry);
  }
}

void HostInterface::describe_outstanding(std::vector<std::string>& lines) const {
  host_.entries.for_each_in_use([&](const HostEntry& entry) {
    lines.push_back(fmt::format(
        "request {} ({} of {} sectors at sector {}) {}", entry.id, name_of(entry.op), entry.sectors,
        entry.sector,
        entry.progress == Progress::in_service ? "is with the firmware" : "waits in a host queue"));
  });
}

}  // namespace ssdtlm
