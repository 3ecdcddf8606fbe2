#include "hw/base/kernel/event_queue.hpp"

#include <gtest/gtest.h>

namespace ssdtlm::test {
namespace {

TEST(EventQueue, FiresByTimeThenByArmingWithArbitersLast) {
  EventQueue event_queue("event_queue");
  std::string order;
  Timer arbiter(
      event_queue, [&] { order += 'A'; }, Timer::Turn::last);
  Timer chained(event_queue, [&] { order += 'c'; });
  Timer first(event_queue, [&] {
    order += '1';
    chained.fire_at(event_queue.now());
  });
  Timer moved(event_queue, [&] { order += 'm'; });
  Timer cancelled(event_queue, [&] { order += 'x'; });
  Thread thread(event_queue, [&] {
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
  EXPECT_EQ(event_queue.last_activity(), Time{10});
}

}  // namespace
}  // namespace ssdtlm::test
