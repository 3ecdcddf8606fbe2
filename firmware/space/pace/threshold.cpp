// Collection at a threshold: it begins when few blocks are free, and runs at full speed. So do the
// host's writes, until they have used the last block and stop for as long as it takes to free one.

#include <cmath>

#include "firmware/space/pace/gc_pace.hpp"

namespace ssdtlm {
namespace {

const auto gc_stop_threshold = free_share_setting(
    "gc.stop_threshold",
    "Under `gc.pace=threshold`, collection goes on until this share is free, and at least "
    "gc.threshold.");

class ThresholdPace final : public GcPace {
 public:
  ThresholdPace(FirmwareContext& context, std::uint32_t blocks)
      : idle_(context.idle), stop_(blocks_of_share(context, gc_stop_threshold, blocks)) {}

  // What is collected beyond the threshold is for writes to come. After the last it would only add
  // to the run's write amplification.
  bool wants_victim(const FreeSpace& space) override {
    return space.blocks < space.threshold ||
           (space.collecting && space.blocks < stop_ && !idle_.load_ended());
  }

 private:
  const IdleWatch& idle_;
  std::int32_t stop_;
};

const Registration<GcPaceFactory> threshold_pace{
    {"threshold", "At full speed below gc.threshold. Writes come in bursts.",
     [](FirmwareContext& context) {
       return make_threshold_pace(context, context.geometry.blocks_per_plane);
     }}};

}  // namespace

NumberSetting free_share_setting(const std::string& key, const std::string& description) {
  return NumberSetting{
      {.key = key, .initial = "0", .min = "0", .max = "0.9", .description = description}};
}

std::int32_t blocks_of_share(const FirmwareContext& context, const NumberSetting& share,
                             std::uint32_t blocks) {
  return static_cast<std::int32_t>(std::ceil(context.settings.get(share) * blocks));
}

std::unique_ptr<GcPace> make_threshold_pace(FirmwareContext& context, std::uint32_t blocks) {
  return std::make_unique<ThresholdPace>(context, blocks);
}

}  // namespace ssdtlm
