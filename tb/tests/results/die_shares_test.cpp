// Each instant of a die's time is in one of its shares, or in none.

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

// A page crosses the bus in 20.48 us.
const std::string one_die =
    "tiny ideal nand.t_read=50us nand.t_program=200us bus.rate=200MT/s nand.t_rcbsy=0us "
    "nand.t_cbsy=0us ";

struct DieMicroseconds {
  double array = 0;
  double transfer = 0;
  double bus_wait = 0;
  double poll_wait = 0;
};

void expect_time(const Result& result, int die, const DieMicroseconds& wanted) {
  const auto us = [&](const char* share) {
    return result[fmt::format("dies.{}.{}", die, share)] * result["simulated_time_us"];
  };
  EXPECT_NEAR(us("array_share"), wanted.array, 1e-6);
  EXPECT_NEAR(us("transfer_share"), wanted.transfer, 1e-6);
  EXPECT_NEAR(us("bus_wait_share"), wanted.bus_wait, 1e-6);
  EXPECT_NEAR(us("poll_wait_share"), wanted.poll_wait, 1e-6);
  EXPECT_NEAR(us("utilization"), wanted.array + wanted.transfer, 1e-6);
}

TEST(DieShares, APollOfAWorkingArrayIsTheArraysTime) {
  // Polls of 1 us begin at 14, 29, 44 and 59 us; the output ends with that 1 us too.
  expect_time(simulate(one_die + "flash.status_polling=14us onfi.t_rhw=1us", {{0, 'r', 0}}), 0,
              {.array = 50, .transfer = 1 + 20.48 + 1, .poll_wait = 9});
}

TEST(DieShares, ACacheCommandHidesAllTransfersButOne) {
  const auto three_pages = [](char op) { return std::vector<Io>{{0, op, 0, 12288}}; };
  expect_time(simulate(one_die + "flash.cache_read=true", three_pages('r')), 0,
              {.array = 3 * 50, .transfer = 20.48});
  expect_time(simulate(one_die + "flash.cache_program=true", three_pages('w')), 0,
              {.array = 3 * 200, .transfer = 20.48});
}

const std::string suspending =
    one_die + "flash.suspend=program nand.t_suspend=20us nand.t_resume=10us ";
const std::vector<Io> read_amid_a_program{{0, 'w', 0}, {100, 'r', 8192}};

TEST(DieShares, SuspendingIsNoWaitForAPoll) {
  // Polls come 30 us after the suspend command, 60 after the read's and 150 after the resume.
  expect_time(simulate(suspending + "flash.status_polling=30us", read_amid_a_program), 0,
              {.array = 200 + 20 + 50 + 10,
               .transfer = 2 * 20.48,
               .poll_wait = 10 + 10 + (150 - 10 - 120.48)});
}

TEST(DieShares, AProgramOfTheWarmUpCanBeSuspended) {
  expect_time(simulate(suspending + "warmup.requests=1", read_amid_a_program), 0,
              {.array = 20 + 50 + 10 + 120.48, .transfer = 20.48});
}

TEST(DieShares, AWaitForTheBusCountsFromTheEndOfTheWarmUp) {
  // The second die waits from 50 to 70.48 us.
  const Result result = simulate(one_die + "geometry.dies_per_chip=2 warmup.requests=2",
                                 {{0, 'r', 0}, {0, 'r', 4096}, {60, 'r', 0}});
  expect_time(result, 1, {.transfer = 20.48, .bus_wait = 10.48});
}

TEST(DieShares, FillTheRunOfADieThatNeverRests) {
  for (const std::string words :
       {"flash.status_polling=3us", "flash.cache_read=true flash.cache_program=true",
        "flash.suspend=both flash.multi_plane=true flash.scheduler=out-of-order",
        "flash.suspend=both flash.multi_plane=true flash.status_polling=7us flash.cache_read=true "
        "flash.cache_program=true"}) {
    const Result result = simulate(
        "tiny geometry.dies_per_chip=3 geometry.planes_per_die=2 bus.rate=50MT/s "
        "workload.pattern=randrw workload.requests=1500 workload.queue_depth=1500 "
        "controller.command_slots=1500 " +
        words);
    double most = 0;
    for (const auto& die : result.json["dies"]) {
      double sum = 0;
      for (const char* share :
           {"array_share", "transfer_share", "bus_wait_share", "poll_wait_share"})
        sum += die[share].get<double>();
      most = std::max(most, sum);
    }
    EXPECT_LE(most, 1) << words;
    EXPECT_GT(most, 0.999) << words;
  }
}

}  // namespace
}  // namespace ssdtlm::test
