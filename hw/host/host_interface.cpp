#include "hw/host/host_interface.hpp"

#include <algorithm>

#include <fmt/format.h>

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

HostInterface::Entry::Entry(HostInterface& owner)
    : timer(owner.context_.event_queue, [this, &owner] {
        if (progress == Progress::fetching) {
          owner.hand_to_firmware(*this);
        } else if (progress == Progress::completing) {
          owner.finish(*this);
        } else {
          owner.deliver(*this);
        }
      }) {}

HostInterface::QueuePair::QueuePair(HostInterface& owner, std::size_t number)
    : coalescing(owner.context_.event_queue, [this, &owner] { owner.interrupt(*this); }),
      fetched(owner.context_.statistics.counter(fmt::format("host.queues.{}.commands", number),
                                                "Commands fetched from this queue.")),
      outstanding_signal(
          owner.context_.signals.declare({fmt::format("host.queue{}.outstanding", number)})),
      submitted_signal(
          owner.context_.signals.declare({fmt::format("host.queue{}.unfetched", number)})),
      unannounced_signal(
          owner.context_.signals.declare({fmt::format("host.queue{}.coalescing", number)})) {}

HostInterface::HostInterface(const sc_core::sc_module_name& name, HardwareContext& context,
                             std::uint64_t capacity_sectors)
    : sc_module(name),
      memory("memory", context.event_queue),
      context_(context),
      namespaces_(context.settings, capacity_sectors, context.geometry.sectors_per_page()),
      sata_(is_sata(context.settings)),
      trims_run_alone_(sata_ && !context.settings.get(sata_queued_trim)),
      queue_depth_(context.settings.get32(host_queue_depth)),
      slots_(context.settings.get32(command_slots)),
      link_(context),
      arbitration_(
          context.event_queue, [this] { fill_slots(); }, Timer::Turn::last),
      response_gap_(context.event_queue, [this] { respond(); }),
      early_arrival_(context.event_queue,
                     [this] {
                       held_back_.push(early_);
                       admit_held_back();
                     }),
      interrupts_raised_(context.statistics.counter("host.interrupts", "NVMe interrupts raised.")),
      ran_alone_(context.statistics.counter("host.non_queued_commands",
                                            "SATA commands for which the drive was emptied.")),
      slots_signal_(context.signals.declare({"host.slots_in_use"})) {
  host.register_nb_transport_fw(this, &HostInterface::from_host);
  host.register_b_transport(this, &HostInterface::block_host);
  host.register_get_direct_mem_ptr(this, &HostInterface::deny_direct_access);
  firmware.register_nb_transport_bw(this, &HostInterface::from_firmware);
  if (sata_) slots_ = std::min(slots_, context.settings.get32(sata_tags));
  if (!sata_) interrupts_ = Interrupts::if_enabled(context.settings);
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

void HostInterface::submit(Entry& entry) {
  QueuePair& pair = *entry.pair;
  pair.outstanding_signal.set(++pair.outstanding);
  entry.breakdown.charge_until(Stage::host_queue, context_.event_queue.now());
  link_.ring_doorbell(entry.breakdown);
  // Preconditioning passes the arbiter by, so that the flows of a run do not shape its drive.
  if ((context_.untimed || (!arbiter_ && !sata_)) && unfetched_ == 0 && slots_in_use_ < slots_) {
    fetch(entry);  // There is nothing to decide.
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
    Entry& entry = take_submitted();
    if (runs_alone(entry)) {
      alone_ = &entry;
      ++ran_alone_;
    } else {
      fetch(entry);
    }
  }
  if (alone_ != nullptr && slots_in_use_ == 0) fetch(*alone_);
}

HostInterface::Entry& HostInterface::take_submitted() {
  const auto waits = [this](std::size_t queue) { return !pairs_[queue]->submitted.empty(); };
  QueuePair& pair = *pairs_[arbiter_ ? arbiter_->choose(waits).value() : 0];
  --unfetched_;
  pair.submitted_signal.set(pair.submitted.size() - 1);
  if (pair.submitted.size() > 2) {  // In a deep queue they have left the simulator's cache.
    load_soon(pair.submitted[1]->request, sizeof(CommandPayload) + cache_line);
    load_soon(pair.submitted[2], sizeof(Entry));
  }
  return *pair.submitted.pop();
}

bool HostInterface::runs_alone(const Entry& entry) const {
  return sata_ && (entry.op == HostOp::flush || (entry.op == HostOp::trim && trims_run_alone_));
}

void HostInterface::fetch(Entry& entry) {
  slots_signal_.set(++slots_in_use_);
  ++entry.pair->fetched;
  entry.breakdown.charge_until(Stage::host_queue, context_.event_queue.now());
  link_.fetch_command(entry.breakdown);
  // Commands arrive as they were fetched.
  entry.breakdown.charge_until(Stage::host_queue, last_fetch_);
  last_fetch_ = entry.breakdown.clock();
  entry.progress = Progress::fetching;
  entry.fetch_number = fetches_++;
  entry.timer.fire_at(last_fetch_);
  if (context_.fetches.heard()) context_.fetches.publish(entry.request);
}

void HostInterface::hand_to_firmware(Entry& entry) {
  entry.progress = Progress::in_service;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  firmware->nb_transport_fw(entry, phase, delay);
}

tlm::tlm_sync_enum HostInterface::from_firmware(CommandPayload& command, tlm::tlm_phase& phase,
                                                sc_core::sc_time& delay) {
  auto& entry = static_cast<Entry&>(command);
  if (phase == tlm::BEGIN_RESP) {
    link_.post_completion(entry.breakdown);
    entry.progress = Progress::completing;
    entry.timer.fire_at(entry.breakdown.clock());
    return tlm::TLM_COMPLETED;
  }
  move_data(entry);
  delay = context_.event_queue.delay_until(entry.breakdown.clock());
  return tlm::TLM_UPDATED;
}

void HostInterface::move_data(Entry& entry) {
  const std::uint64_t bytes = entry.get_data_length();
  if (entry.op == HostOp::write) {
    link_.fetch_data(entry.breakdown, bytes);
    memory.use({.bytes = bytes}, entry.breakdown, Stage::memory);
  } else {
    memory.use({.bytes = bytes}, entry.breakdown, Stage::memory);
    link_.return_data(entry.breakdown, bytes);
  }
}

bool HostInterface::completing() const {
  bool found = false;
  entries_.for_each_in_use(
      [&](const Entry& entry) { found |= entry.progress >= Progress::completing; });
  return found;
}

void HostInterface::fetch_again() {
  std::vector<Entry*> open;
  entries_.for_each_in_use([&](Entry& entry) {
    if (entry.progress == Progress::fetching || entry.progress == Progress::in_service)
      open.push_back(&entry);
  });
  std::ranges::sort(open, {}, &Entry::fetch_number);
  for (Entry* entry : open) {
    --slots_in_use_;
    entry->read_data.clear();
    entry->unmapped = false;
    entry->breakdown.charge_until(Stage::outage, context_.event_queue.now());
    fetch(*entry);
  }
}

void HostInterface::describe_outstanding(std::vector<std::string>& lines) const {
  entries_.for_each_in_use([&](const Entry& entry) {
    lines.push_back(fmt::format(
        "request {} ({} of {} sectors at sector {}) {}", entry.id, name_of(entry.op), entry.sectors,
        entry.sector,
        entry.progress == Progress::in_service ? "is with the firmware" : "waits in a host queue"));
  });
}

}  // namespace ssdtlm
