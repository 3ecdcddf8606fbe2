#include "firmware/buffer/read_ahead.hpp"

#include "hw/base/latency/journal.hpp"

namespace ssdtlm {
namespace {

constexpr const char* read_ahead_duty = "reading ahead from unit";

}  // namespace

ReadAhead::ReadAhead(FirmwareContext& context, Ftl& source, RangeLocks& locks,
                     std::uint32_t capacity)
    : hal_(context.hal),
      idle_(context.idle),
      source_(source),
      locks_(locks),
      unit_sectors_(context.geometry.sectors_per_slot()),
      capacity_(capacity),
      held_signal_(context.signals.declare({"firmware.read_cache.units"})),
      units_read_(context.statistics.counter("read_cache.units_read_ahead",
                                             "Mapping units that were read into it.")),
      waits_(context.statistics.counter(
          "read_cache.waits", "Times that a read had to wait for a read-ahead under way.")) {}

ReadChunk& ReadAhead::start(std::uint32_t first, std::uint32_t end) {
  if (vacant_.empty()) vacant_.push_back(&chunks_.emplace_back());
  ReadChunk& chunk = *vacant_.back();
  vacant_.pop_back();
  chunk.first = first;
  chunk.end = end;
  chunk.loaded = false;
  chunk.users = 2;
  held_signal_.set(held_ += end - first);
  hal_.start({TrafficClass::host_read, read_ahead_duty, first},
             [this, &chunk](Task& task) { load(task, chunk); });
  return chunk;
}

void ReadAhead::load(Task& task, ReadChunk& chunk) {
  // No read waits for the chunk before this wait has ended: the write that it is for may itself be
  // waiting for that read.
  RangeLocks::Hold hold(locks_, task, chunk.first, chunk.end - 1, false);
  hold.wait();
  const bool passed = chunk.users == 1;
  if (passed || idle_.load_ended()) return release(chunk);
  for (std::uint32_t unit = chunk.first; unit < chunk.end; ++unit)
    chunk.pieces.push_back({LogicalUnit{unit}, 0, unit_sectors_});
  units_read_ += chunk.pieces.size();
  task.begin_read_ahead();
  source_.read(task, chunk.pieces);
  task.settle();
  chunk.loaded = true;
  for (Task* reader : chunk.waiting) {
    LatencyBreakdown& waited = reader->breakdown();
    const Time from = waited.clock();
    waited.adopt_thread(task.breakdown());
    if (waited.journal() != nullptr && waited.clock() != from) {
      waited.journal()->entries.back().behind =
          task.breakdown().journal()->chain({read_ahead_duty, chunk.first}, from, waited.clock());
    }
    reader->wake();
  }
  chunk.waiting.clear();
  release(chunk);
}

void ReadAhead::await(Task& task, ReadChunk& chunk) {
  if (chunk.loaded) return;
  task.settle();
  if (chunk.loaded) return;
  ++waits_;
  chunk.waiting.push_back(&task);
  while (!chunk.loaded) task.sleep("a read-ahead");
}

void ReadAhead::release(ReadChunk& chunk) {
  if (--chunk.users != 0) return;
  held_signal_.set(held_ -= chunk.end - chunk.first);
  chunk.pieces.clear();
  vacant_.push_back(&chunk);
}

}  // namespace ssdtlm
