#include "hw/channel/worst_waits.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ssdtlm {

WorstWaits::WorstWaits(Statistics& statistics, std::uint32_t channel) {
  for (std::size_t place = 0; place < places_.size(); ++place) {
    const std::string path = fmt::format("channels.{}.worst_waits.{}.", channel, place);
    places_[place] = {
        &statistics.duration(path + "from_us",
                             "The start of a millisecond with much waiting for the bus."),
        &statistics.duration(path + "wait_us", "What all dies together waited in it.")};
  }
  present_ = places_.front();
}

void WorstWaits::cross_into(Time now, std::size_t waiting) {
  for (std::size_t crossed = 0; now > end_; ++crossed) {
    if (counted_until_ < end_) add(end_, waiting);
    // Whole intervals of one wait are all alike, and no more of them can get a place.
    if (crossed > promised) counted_until_ = (now - Time{1}) / interval * interval;
    end_ = counted_until_ - counted_until_ % interval + interval;
    // Of equals the latest goes, so that the earliest is reported.
    present_ = *std::ranges::min_element(places_, [](const Place& one, const Place& other) {
      return *one.wait != *other.wait ? *one.wait < *other.wait : *one.from > *other.from;
    });
    *present_.wait = {};
  }
}

}  // namespace ssdtlm
