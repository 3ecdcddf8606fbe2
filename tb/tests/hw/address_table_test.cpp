#include "hw/base/util/address_table.hpp"

#include <map>

#include <gtest/gtest.h>

#include "hw/base/random.hpp"

namespace ssdtlm::test {
namespace {

TEST(AddressTable, AgreesWithAMapWhileItGrowsAndTurnsDense) {
  for (const std::uint32_t size : {100U, 200'000U, 0xffff'fffeU}) {
    Random random(size, "table");
    AddressTable<std::uint32_t> table(size);
    std::map<std::uint32_t, std::uint32_t> model;
    for (int round = 0; round < 50'000; ++round) {
      const auto key = static_cast<std::uint32_t>(round % 100 == 0 ? size - 1 : random.below(size));
      ASSERT_EQ(table.get(key), model[key]);
      table.at(key) = model[key] = static_cast<std::uint32_t>(random.below(5));
    }
    std::erase_if(model, [](const auto& entry) { return entry.second == 0; });
    std::map<std::uint32_t, std::uint32_t> visited;
    table.for_each([&](std::uint32_t key, std::uint32_t value) { visited[key] += value; });
    EXPECT_EQ(visited, model);
  }
}

}  // namespace
}  // namespace ssdtlm::test
