#include "hw/flash_controller/flash_controller.hpp"

#include <algorithm>
#include <cmath>

namespace ssdtlm {
namespace {

const NumberSetting bus_spare_ratio{
    {.key = "bus.spare_ratio",
     .initial = "0.125",
     .min = "0",
     .max = "1",
     .description =
         "Spare bytes that cross the bus with each data byte: 0.125 is 2048 to a 16 KiB page."}};

}  // namespace

FlashController::FlashController(const sc_core::sc_module_name& name, HardwareContext& context,
                                 std::uint32_t channel)
    : sc_module(name),
      memory("memory", context.event_queue),
      context_(context),
      ecc_(context, channel),
      spare_ratio_(context.settings.get(bus_spare_ratio)) {
  interconnect.register_nb_transport_fw(this, &FlashController::accept);
  interconnect.register_transport_dbg(this, &FlashController::forget);
  bus.register_nb_transport_bw(this, &FlashController::granted);
  for (std::uint32_t die = 0; die < context.geometry.dies_per_channel(); ++die) {
    sequencers_.push_back(std::make_unique<DieSequencer>(*this, context, channel, die));
  }
}

std::uint32_t FlashController::data_bytes(const FlashOp& op) const {
  const std::uint32_t page_size = context_.geometry.page_size;
  if (op.command == FlashCommand::program || op.sectors * sector_size == page_size)
    return page_size;
  const std::uint32_t codeword = ecc_.codeword();
  const std::uint32_t first = op.first_sector * sector_size / codeword * codeword;
  const auto codewords = static_cast<std::uint32_t>(
      divide_up(std::uint64_t{op.first_sector + op.sectors} * sector_size, codeword));
  return std::min(codewords * codeword, page_size) - first;
}

std::uint32_t FlashController::bus_bytes(const FlashOp& op) const {
  const std::uint32_t data = data_bytes(op);
  if (data == 0) return spare_bytes_of_page();  // A read of no sectors wants the spare area.
  return data + spare_bytes(data);
}

std::uint32_t FlashController::spare_bytes(std::uint32_t data) const {
  return spare_ratio_ == 0 ? 0 : static_cast<std::uint32_t>(std::lrint(data * spare_ratio_));
}

tlm::tlm_sync_enum FlashController::accept(FlashPayload& op, tlm::tlm_phase& /*phase*/,
                                           sc_core::sc_time& /*delay*/) {
  DieSequencer& sequencer = *sequencers_[context_.geometry.die_on_channel(op.address.plane)];
  if (context_.untimed) {
    sequencer.run_untimed(op);
    return tlm::TLM_COMPLETED;
  }
  op.retries = 0;
  if (op.command == FlashCommand::program) {
    memory.use({.bytes = data_bytes(op)}, op.breakdown, Stage::memory);
    ecc_.encode(op, data_bytes(op));
  }
  sequencer.enqueue(op);
  return tlm::TLM_ACCEPTED;
}

unsigned FlashController::forget(FlashPayload& stale) {
  sequencers_[context_.geometry.die_on_channel(stale.address.plane)]->forget(stale);
  return 0;
}

tlm::tlm_sync_enum FlashController::granted(Payload<Tenure>& tenure, tlm::tlm_phase& /*phase*/,
                                            sc_core::sc_time& /*delay*/) {
  bus_holders_.hold(context_.event_queue.now(), traffic_class_of(*tenure.steps.front().op));
  sequencers_[tenure.die]->on_granted();
  return tlm::TLM_COMPLETED;
}

Time FlashController::oldest_bus_wait() const {
  Time oldest = Time::max();
  for (const auto& sequencer : sequencers_) oldest = std::min(oldest, sequencer->wants_bus_since());
  return oldest;
}

bool FlashController::deliver_read(FlashOp& op, std::uint32_t erases) {
  const std::uint32_t bytes = data_bytes(op);
  if (!ecc_.decode(op, bytes, erases)) return false;
  memory.use({.bytes = bytes}, op.breakdown, Stage::memory);
  deliver(op);
  return true;
}

void FlashController::deliver(FlashOp& op) {
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = context_.event_queue.delay_until(op.breakdown.clock());
  interconnect->nb_transport_bw(static_cast<FlashPayload&>(op), phase, delay);
}

void FlashController::drop_queues() {
  for (const auto& sequencer : sequencers_) sequencer->drop_queue();
}

bool FlashController::at_rest() const {
  return std::ranges::all_of(sequencers_, &DieSequencer::at_rest);
}

}  // namespace ssdtlm
