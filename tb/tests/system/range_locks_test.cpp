// A deep queue takes a shortcut past the scan of the range locks.

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

TEST(RangeLocks, OrderTheOverlapsOfADeepQueueAndNothingElse) {
  // All at once: short writes of their own pages, then a long write and a read of the last of them.
  constexpr std::uint64_t page = 4096;
  constexpr std::uint64_t writes = 100;
  std::vector<Io> trace;
  for (std::uint64_t write = 0; write < writes; ++write) trace.push_back({0, 'w', write * page});
  trace.push_back({0, 'r', (writes - 1) * page});
  trace.push_back({0, 'w', 1000 * page, 100 * page});
  trace.push_back({0, 'r', 1099 * page});
  const Result result = simulate("tiny", trace);
  for (std::size_t id = 0; id < trace.size(); ++id)
    EXPECT_EQ(result.rows[id].at("stage_lock_wait_ns") > 0, trace[id].op == 'r') << id;
}

}  // namespace
}  // namespace ssdtlm::test
