#include "hw/base/kernel/timeline.hpp"

#include <gtest/gtest.h>

namespace ssdtlm::test {
namespace {

TEST(Timeline, FiresByTimeThenByArmingWithArbitersLast) {
  Timeline timeline("timeline");
  std::string order;
  Timer arbiter(
      timeline, [&] { order += 'A'; }, Timer::Turn::last);
  Timer chained(timeline, [&] { order += 'c'; });
  Timer first(timeline, [&] {
    order += '1';
    chained.fire_at(timeline.now());
  });
  Timer moved(timeline, [&] { order += 'm'; });
  Timer cancelled(timeline, [&] { order += 'x'; });
  Thread thread(timeline, [&] {
    order += 'T';
    thread.sleep();
  });
  moved.fire_at(Time{5});
  arbiter.fire_at(Time{10});
  first.fire_at(Time{10});
  thread.wake_at(Time{10});
  moved.fire_at(Time{10});
  cancelled.fire_at(Time{99});
  cancelled.cancel();
  sc_core::sc_start();
  EXPECT_EQ(order, "1TmcA");
  EXPECT_EQ(timeline.last_activity(), Time{10});
}

}  // namespace
}  // namespace ssdtlm::test
