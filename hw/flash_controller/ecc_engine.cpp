#include "hw/flash_controller/ecc_engine.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const SizeSetting ecc_codeword{
    {.key = "ecc.codeword",
     .initial = "4KiB",
     .min = "512B",
     .max = "1MiB",
     .description = "Data bytes in a codeword, a multiple of 512. A read moves whole codewords, "
                    "and at most the page."}};
const ByteRateSetting ecc_rate{
    {.key = "ecc.rate",
     .initial = "4GB/s",
     .min = "1kB/s",
     .word = "unlimited",
     .description = "Throughput of each channel's encoder, and of its decoder."}};
const DurationSetting ecc_encode_latency{
    {.key = "ecc.encode_latency",
     .initial = "500ns",
     .max = "1s",
     .description = "Delay through the encoder, beyond the time that its throughput gives."}};
const DurationSetting ecc_decode_latency{
    {.key = "ecc.decode_latency",
     .initial = "2us",
     .max = "1s",
     .description = "Delay through the decoder, beyond the time that its throughput gives."}};
const CountSetting ecc_max_read_retries{
    {.key = "ecc.max_read_retries",
     .initial = "7",
     .max = "255",
     .description = "Further reads of a page that ECC cannot correct, before its sectors are "
                    "reported as lost."}};

}  // namespace

EccEngine::EccEngine(HardwareContext& context, std::uint32_t channel)
    : context_(context),
      codeword_(std::min(context.settings.get32(ecc_codeword), context.geometry.page_size)),
      rate_(context.settings.get(ecc_rate)),
      encoder_{Pipe(context.statistics.utilization(
                   fmt::format("channels.{}.encoder_utilization", channel),
                   "Share of the ECC encoder's throughput in use.")),
               context.settings.get(ecc_encode_latency),
               context.signals.declare_flag(fmt::format("channel{}.ecc.encoding", channel))},
      decoder_{Pipe(context.statistics.utilization(
                   fmt::format("channels.{}.decoder_utilization", channel),
                   "Share of the ECC decoder's throughput in use.")),
               context.settings.get(ecc_decode_latency),
               context.signals.declare_flag(fmt::format("channel{}.ecc.decoding", channel))},
      timed_(!rate_.unlimited() || encoder_.latency + decoder_.latency != Time{}),
      errors_(context.settings, codeword_),
      retries_(context.statistics.counter(
          "ecc.read_retries",
          "Reads that were repeated because ECC failed. They count among the flash reads.")),
      uncorrectable_(context.statistics.counter("ecc.uncorrectable_codewords",
                                                "Codewords that were lost after the last retry.")),
      failures_signal_(context.signals.declare({fmt::format("channel{}.ecc.failures", channel)})) {
  if (codeword_ % sector_size != 0)
    throw InputError(fmt::format("ecc.codeword: {}B is no multiple of 512B", codeword_));
  if (errors_.error_free()) return;
  most_retries_ = context.settings.get32(ecc_max_read_retries);
  random_ = &context.random.stream("bit errors");
}

void EccEngine::pass(Pipeline& pipeline, FlashOp& op, std::uint32_t bytes) {
  const Time service = rate_.time_for(bytes);
  const Time done = pipeline.pipe.pass(context_.event_queue.now(), op.breakdown.clock(), service);
  pipeline.busy.pulse(done - service, done);
  op.breakdown.charge_until(Stage::ecc, done + pipeline.latency);
}

bool EccEngine::correct(FlashOp& op, CellCondition cells) {
  const double chance = errors_.failure_chance(op, cells);
  const std::uint32_t sectors = codeword_ / sector_size;
  for (std::uint32_t first = op.first_sector / sectors * sectors;
       first < op.first_sector + op.sectors; first += sectors) {
    if (!random_->chance(chance)) continue;
    failures_signal_.set(++failures_here_, op.breakdown.clock());
    if (op.retries < most_retries_) {
      ++op.retries;
      ++retries_;
      return false;
    }
    if (lose(op, first, first + sectors)) ++uncorrectable_;
  }
  return true;
}

/// Returns whether any of those sectors of the page held host data or parity.
bool EccEngine::lose(FlashOp& op, std::uint32_t first_sector, std::uint32_t end_sector) const {
  const std::uint32_t slot_sectors = context_.geometry.sectors_per_slot();
  std::uint32_t slot_start = op.first_sector / slot_sectors * slot_sectors;
  bool lost = false;
  for (Slot& slot : op.slots) {
    const std::uint32_t first = std::max(first_sector, slot_start);
    const std::uint32_t end = std::min(end_sector, slot_start + slot_sectors);
    if (first < end && (slot.spare.kind == SlotKind::data || slot.spare.kind == SlotKind::parity)) {
      slot.data = slot.data.overlaid(slot_sectors, first - slot_start, end - first, Data::lost());
      lost = true;
    }
    slot_start += slot_sectors;
  }
  return lost;
}

}  // namespace ssdtlm
