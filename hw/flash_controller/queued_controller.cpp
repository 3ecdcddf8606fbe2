#include "hw/flash_controller/queued_controller.hpp"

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

const Registration<FlashControllerFactory> queued_registration{
    {"queued", "A queue, a scheduler and a sequencer for each die, with ECC and DMA.",
     FlashControllerFactory::construct<QueuedController>}};

}  // namespace

QueuedController::QueuedController(const sc_core::sc_module_name& name, HardwareContext& context,
                                   std::uint32_t channel)
    : FlashController(name, context, channel),
      context_(context),
      ecc_(context, channel),
      spare_ratio_(context.settings.get(bus_spare_ratio)) {
  for (std::uint32_t die = 0; die < context.geometry.dies_per_channel(); ++die) {
    sequencers_.push_back(std::make_unique<DieSequencer>(*this, context, channel, die));
  }
}

std::uint32_t QueuedController::data_bytes(const FlashOp& op) const {
  const std::uint32_t page_size = context_.geometry.page_size;
  if (op.command == FlashCommand::program || op.sectors * sector_size == page_size)
    return page_size;
  const std::uint32_t codeword = ecc_.codeword();
  const std::uint32_t first = op.first_sector * sector_size / codeword * codeword;
  const auto codewords = static_cast<std::uint32_t>(
      divide_up(std::uint64_t{op.first_sector + op.sectors} * sector_size, codeword));
  return std::min(codewords * codeword, page_size) - first;
}

std::uint32_t QueuedController::bus_bytes(const FlashOp& op) const {
  const std::uint32_t data = data_bytes(op);
  if (data == 0) return spare_bytes_of_page();  // A read of no sectors wants the spare area.
  return data + spare_bytes(data);
}

std::uint32_t QueuedController::sensed_bytes(const OpGroup& group) const {
  std::uint64_t segments = 0;
  for (const FlashOp* op : group.ops) {
    if (op->sectors == 0) return 0;  // The spare area is spread over all segments.
    const std::uint32_t first = op->first_sector * sector_size / ecc_.codeword() * ecc_.codeword();
    segments = std::max(segments, divide_up(first % segment_size + data_bytes(*op), segment_size));
  }
  const auto bytes = static_cast<std::uint32_t>(segments * segment_size);
  return bytes < context_.geometry.page_size ? bytes : 0;
}

std::uint32_t QueuedController::spare_bytes(std::uint32_t data) const {
  return spare_ratio_ == 0 ? 0 : static_cast<std::uint32_t>(std::lrint(data * spare_ratio_));
}

void QueuedController::accept(FlashOp& op, Time /*arrival*/) {
  DieSequencer& sequencer = sequencer_for(op);
  op.retries = 0;
  if (op.command == FlashCommand::program) {
    if (dma(op, data_bytes(op))) {
      ecc_.encode(op, data_bytes(op));
    } else {
      sequencer.await_data(op);  // It keeps its place in the queue meanwhile.
    }
  }
  sequencer.enqueue(op);
}

void QueuedController::dma_ended(FlashOp& op) {
  if (op.command == FlashCommand::read) return deliver(op);
  ecc_.encode(op, data_bytes(op));
  sequencer_for(op).data_arrived(op);
}

void QueuedController::granted(TenurePayload& tenure, Time released, Time ready) {
  const Time now = context_.event_queue.now();
  if (released != now) bus_holders_.hold(now, traffic_class_of(*tenure.steps.front().op));
  static_cast<Sequencer::BusRequest&>(tenure).sender->on_granted(released, ready);
}

Time QueuedController::oldest_bus_wait() const {
  Time oldest = Time::max();
  for (const auto& sequencer : sequencers_) oldest = std::min(oldest, sequencer->oldest_bus_wait());
  return oldest;
}

bool QueuedController::deliver_read(FlashOp& op, CellCondition cells) {
  const std::uint32_t bytes = data_bytes(op);
  if (!ecc_.decode(op, bytes, cells)) return false;
  if (dma(op, bytes)) deliver(op);
  return true;
}

void QueuedController::drop_queues() {
  for (const auto& sequencer : sequencers_) sequencer->drop_queue();
}

bool QueuedController::at_rest() const {
  return std::ranges::all_of(sequencers_, &DieSequencer::at_rest);
}

}  // namespace ssdtlm
