// Each checker must catch a fault that is planted for it.

#include <map>

#include "firmware/page_mapped/page_mapped_ftl.hpp"
#include "firmware/page_mapped/ram_map.hpp"
#include "hw/flash_controller/scheduler.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

const std::string busy_drive =
    "tiny precondition.mode=full workload.pattern=randrw workload.requests=30000 ";

template <class Map>
Result run_with_map(const std::string& words, const std::vector<Io>& trace = {}) {
  Registry<FtlFactory>::add({"planted", "", [](FirmwareContext& context) {
                               return std::make_unique<PageMappedFtl>(
                                   context, std::make_unique<Map>(context));
                             }});
  return attempt(words + " ftl.scheme=planted", trace);
}

template <class Planted>
Result run_with_scheduler(const std::string& words) {
  Registry<SchedulerFactory>::add({"planted", "", SchedulerFactory::construct<Planted>});
  return attempt(words + " flash.scheduler=planted");
}

void expect_fault(const Result& result, const std::string& message) {
  EXPECT_EQ(result.status, 3);
  EXPECT_TRUE(result.says(message)) << result.err;
  EXPECT_EQ(result.json["partial"], true);
  EXPECT_GT(result["check.mismatches"] + result["check.violations"], 0);
}

/// Reads go to where a unit was first written.
class StaleMap final : public RamMap {
 public:
  using RamMap::RamMap;
  SlotId get(Task& /*task*/, MapKey unit) override { return first_.at(unit); }
  SlotId exchange(Task& task, MapKey unit, SlotId slot) override {
    first_.emplace(unit, slot);
    return RamMap::exchange(task, unit, slot);
  }

 private:
  std::map<MapKey, SlotId> first_;
};

TEST(PlantedFault, AStaleMapping) {
  const Result result = run_with_map<StaleMap>("tiny", {{0, 'w', 8192}, {1000, 'r', 8192}});
  expect_fault(result,
               "sector 16 must hold what request 0 wrote to sector 16, and holds what "
               "preconditioning wrote to sector 16");
  EXPECT_EQ(result["check.mismatches"], 8);
}

TEST(PlantedFault, AStaleMappingIntoABlockThatTheDieHasForgotten) {
  // Five blocks' worth of writes to one block's worth of addresses, and no erase yet.
  std::vector<Io> trace;
  for (unsigned write = 0; write < 5 * 64; ++write) trace.push_back({0, 'w', write % 64 * 4096ULL});
  trace.push_back({1e6, 'r', 0});
  expect_fault(run_with_map<StaleMap>("tiny nand.bit_error_rate=1e-9", trace),
               "holds stale data from a block with nothing valid");
}

TEST(PlantedFault, GoesUnseenWithTheCheckOff) {
  const Result result =
      run_with_map<StaleMap>("tiny check.data=false", {{0, 'w', 8192}, {1000, 'r', 8192}});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result["check.sectors_checked"], 0);
}

/// Neighbours read each other's slots.
class SwappedMap final : public RamMap {
 public:
  using RamMap::RamMap;
  SlotId get(Task& task, MapKey unit) override { return RamMap::get(task, MapKey{raw(unit) ^ 1U}); }
};

TEST(PlantedFault, TwoPagesOfOneWriteSwapped) {
  expect_fault(run_with_map<SwappedMap>("tiny", {{0, 'w', 0, 8192}, {5000, 'r', 0, 8192}}),
               "holds what request 0 wrote to sector 8");
}

/// Claims to have followed its hundredth copy, and has not.
class ForgetfulMap final : public RamMap {
 public:
  using RamMap::RamMap;
  bool move(Task& task, MapKey unit, SlotId from, SlotId to) override {
    return ++moves_ == 100 || RamMap::move(task, unit, from, to);
  }

 private:
  int moves_ = 0;
};

TEST(PlantedFault, ALostGcMove) {
  const Result result = run_with_map<ForgetfulMap>(
      busy_drive + "workload.read_fraction=0.9 workload.requests=100000");
  expect_fault(result, "wrong data");
}

/// Follows a copy even if the host has written the unit meanwhile.
class GrabbingMap final : public RamMap {
 public:
  using RamMap::RamMap;
  bool move(Task& task, MapKey unit, SlotId /*from*/, SlotId to) override {
    exchange(task, unit, to);
    return true;
  }
};

TEST(PlantedFault, AGcMoveThatTakesTheMappingBack) {
  expect_fault(run_with_map<GrabbingMap>(busy_drive), "broken map");
}

class NewestFirst final : public Scheduler {
 public:
  [[nodiscard]] std::size_t next(const DieQueue& queue) const override { return queue.size() - 1; }
};

TEST(PlantedFault, AProgramOutOfOrder) {
  expect_fault(run_with_scheduler<NewestFirst>(busy_drive),
               "a program out of order: die 0.0.0, plane 0, block 48, page");
}

class Dropping final : public Scheduler {
 public:
  [[nodiscard]] std::size_t next(const DieQueue& queue) const override {
    if (queue[0].request != 7) return 0;
    return queue.size() > 1 ? 1 : DieQueue::none;
  }
};

TEST(PlantedFault, ADroppedRequest) {
  const Result result = run_with_scheduler<Dropping>("tiny workload.requests=100");
  expect_fault(result, "the thread for request 7 waits for flash operations");
  EXPECT_TRUE(result.says("request 7 (read of 8 sectors"));
  EXPECT_EQ(result["requests.completed"], 99);
}

}  // namespace
}  // namespace ssdtlm::test
