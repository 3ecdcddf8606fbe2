// One policy of each kind: for the victims and the pace of garbage collection, for a die's queue
// and for a channel's bus.

#include <algorithm>
#include <ssdtlm/arbiter.hpp>
#include <ssdtlm/gc.hpp>
#include <ssdtlm/scheduler.hpp>
#include <vector>

namespace {

using namespace ssdtlm;

const CountSetting window_setting{
    {.key = "windowed.blocks",
     .initial = "16",
     .min = "1",
     .max = "65536",
     .description = "The oldest blocks, of which one is the victim."}};

class WindowedGreedy final : public VictimPolicy {
 public:
  WindowedGreedy(FirmwareContext& context, const BlockTable& blocks)
      : blocks_(blocks), window_(context.settings.get(window_setting)) {}

  void add(std::uint32_t block) override { by_age_.push_back(block); }
  void remove(std::uint32_t block) override { std::erase(by_age_, block); }

  std::uint32_t choose(std::uint64_t& examined) override {
    const auto oldest = std::span(by_age_).first(std::min(window_, by_age_.size()));
    examined += oldest.size();
    return std::ranges::min(oldest, {},
                            [this](std::uint32_t block) { return blocks_[block].valid; });
  }

  void persist(Archive& archive) override { archive(by_age_); }

 private:
  const BlockTable& blocks_;
  std::size_t window_;
  std::vector<std::uint32_t> by_age_;
};

class FixedRatio final : public GcPace {
 public:
  bool wants_victim(const FreeSpace& space) override { return space.blocks <= space.threshold; }
  double allowance(const Collection& collection) override {
    return collection.done * collection.gain;
  }
};

class MapFirst final : public Scheduler {
 public:
  [[nodiscard]] std::size_t next(const DieQueue& queue) const override {
    for (std::size_t place = 0; place < queue.size(); ++place) {
      const FlashOp& op = queue[place];
      if (op.command == FlashCommand::read && op.cause == Cause::map) return place;
    }
    return 0;
  }
};

class ShortestFirst final : public Arbiter {
 public:
  std::size_t choose(std::span<const Tenure* const> waiting) override {
    return std::ranges::min_element(waiting, {}, &Tenure::transfer_time) - waiting.begin();
  }
};

const Registration<VictimPolicyFactory> windowed{{"windowed", "The emptiest of the oldest blocks.",
                                                  VictimPolicyFactory::construct<WindowedGreedy>}};
const Registration<GcPaceFactory> fixed_ratio{
    {"fixed-ratio", "The host gets just what the victim has given so far.",
     GcPaceFactory::construct<FixedRatio>}};
const Registration<SchedulerFactory> map_first{
    {"map-first", "Reads of the map before all else.", SchedulerFactory::construct<MapFirst>}};
const Registration<ArbiterFactory> shortest_first{
    {"shortest-first", "The shortest transfer.", ArbiterFactory::construct<ShortestFirst>}};

}  // namespace
