#include "tb/stimulus/workload/random_map.hpp"

#include <set>

#include <gmock/gmock.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/workload/generator.hpp"
#include "tb/stimulus/workload/zones.hpp"

namespace ssdtlm::test {
namespace {

TEST(RandomMapOfBlocks, AgreesWithASetOfTheFreeOnes) {
  for (const std::uint64_t blocks : {1, 63, 64, 65, 4096, 4097, 20'000}) {
    RandomMap map(blocks);
    std::set<std::uint64_t> free;
    for (std::uint64_t block = 0; block < blocks; ++block) free.insert(block);
    Random random(blocks, "map");
    while (!free.empty()) {
      const std::uint64_t drawn = random.below(blocks);
      const auto next = free.lower_bound(drawn);
      const std::uint64_t first = next == free.end() ? *free.begin() : *next;
      ASSERT_EQ(map.free_from(drawn), first);
      const std::uint64_t wanted = 1 + random.below(5);
      std::uint64_t taken = 0;
      while (taken < wanted && free.erase(first + taken) != 0) ++taken;
      ASSERT_EQ(map.take(first, wanted), taken);
    }
    EXPECT_EQ(map.free_from(0), std::nullopt);
  }
}

TEST(RandomMapOfBlocks, MakesTheGeneratorCoverEachSectorOnceAPass) {
  Settings settings;
  settings.set("workload.random_map", "true");
  settings.set("workload.sizes", "4KiB:3,32KiB:1");
  const auto generator = make_generator(settings, {.capacity = 4 << 20, .page_size = 4096});
  for (int pass = 0; pass < 3; ++pass) {
    std::set<std::uint64_t> sectors;
    for (Request request; sectors.size() < 8192 && generator->next(request);) {
      for (std::uint64_t sector = 0; sector < request.sectors; ++sector)
        ASSERT_TRUE(sectors.insert(request.sector + sector).second);
    }
    EXPECT_EQ(*sectors.rbegin(), 8191);
  }
}

TEST(ZonesOfASpan, GetTheirShares) {
  Settings settings;
  settings.set("workload.distribution", "zoned");
  settings.set("workload.zones", "60/10:25/20:10/:5/");
  const auto generator = make_generator(settings, {.capacity = 4096'000, .page_size = 4096});
  std::vector<double> percent(4);
  for (Request request; generator->next(request);) {
    const std::uint64_t block = request.sector / 8;
    percent[block < 100 ? 0 : block < 300 ? 1 : block < 650 ? 2 : 3] += 1e-3;
  }
  EXPECT_THAT(percent, testing::Pointwise(testing::DoubleNear(0.5), {60, 25, 10, 5}));
  EXPECT_THROW(Zones("60/10:30/90"), InputError);
  EXPECT_THROW(Zones("60/20:40/90"), InputError);
}

}  // namespace
}  // namespace ssdtlm::test
