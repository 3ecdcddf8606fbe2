#include "firmware/space/unit_padder.hpp"

#include <utility>

namespace ssdtlm {
namespace {

const DurationSetting ftl_padding_delay{
    {.key = "ftl.padding_delay",
     .initial = "50us",
     .max = "1s",
     .description =
         "How long the pages of a one-shot program wait for the rest of their die's word "
         "lines, before those are filled with padding."}};

}  // namespace

UnitPadder::UnitPadder(FirmwareContext& context, const Region& region, SlotIo& io,
                       std::function<void(PlanePool&)> padded)
    : hal_(context.hal),
      io_(io),
      top_up_(context.top_up),
      padded_(std::move(padded)),
      streams_(raw(host_stream(region.host_streams))) {
  if (region.units == nullptr) return;
  wait_ = context.settings.get(ftl_padding_delay);
  watched_.resize(std::size_t{context.geometry.planes} * streams_);
  pages_ = &context.statistics.counter("space.padding_pages",
                                       "Empty pages that completed a program unit of writes.");
}

void UnitPadder::watch(PlanePool& pool, Stream stream, Cause cause) {
  const std::size_t index = std::size_t{raw(pool.plane())} * streams_ + raw(stream);
  if (watched_[index]) return;
  watched_[index] = true;
  hal_.start({TrafficClass::host_write, "padding in set", raw(pool.plane())},
             [this, &pool, stream, cause, index](Task& task) {
               while (pool.unit_is_open(stream) && fills_in_time(task, pool, stream)) {
               }
               watched_[index] = false;
               pad(task, pool, stream, cause);
             });
}

// A die that holds parity takes fewer pages than the buffer hands over, and the rest open the next
// die's unit. That must not be padded while the buffer has data.
bool UnitPadder::fills_in_time(Task& task, const PlanePool& pool, Stream stream) {
  constexpr std::uint32_t delays_for_top_up = 20;
  const std::uint32_t unit = pool.units_begun(stream);
  const auto filled = [&] {
    return !pool.unit_is_open(stream) || pool.units_begun(stream) != unit;
  };
  hal_.pause(task, wait_);
  const PlacementId id{static_cast<std::uint16_t>(raw(stream) - raw(Stream::host)),
                       static_cast<std::uint16_t>(raw(pool.plane()))};
  if (filled() || !top_up_ || !top_up_(pool.unit_left(stream), id)) return filled();
  for (std::uint32_t delay = 0; delay < delays_for_top_up && !filled(); ++delay)
    hal_.pause(task, wait_);
  return filled();
}

void UnitPadder::pad(Task& task, PlanePool& pool, Stream stream, Cause cause) {
  FlashBatch batch(hal_, task);
  for (std::span<Slot> none; pool.unit_is_open(stream); ++*pages_)
    io_.add_program(batch, cause, pool.allocate_for_host(stream), none);
  if (batch.size() == 0) return;
  padded_(pool);
  batch.run();
  for (std::size_t index = 0; index < batch.size(); ++index) io_.enter(batch[index], 0);
  padded_(pool);
}

}  // namespace ssdtlm
