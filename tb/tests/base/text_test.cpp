#include "hw/base/util/text.hpp"

#include <gmock/gmock.h>

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;

TEST(Text, TrimKeepsInnerBlanks) {
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
}

TEST(Text, SplitKeepsEmptyParts) {
  EXPECT_THAT(split(",a,,b", ','), ElementsAre("", "a", "", "b"));
  EXPECT_THAT(split("", ','), ElementsAre(""));
  EXPECT_EQ(join({"a", "", "b"}, ", "), "a, , b");
}

TEST(Text, AQuoteIsSafeToPrint) {
  EXPECT_EQ(quote("a\x1b[2J\n"), R"('a\x1b[2J\x0a')");
  EXPECT_EQ(quote(std::string(5000, 'x')), "'" + std::string(120, 'x') + "...'");
}

TEST(Text, TheNearestNameIsTheFewestEditsAway) {
  EXPECT_EQ(nearest("gredy", {"fifo", "greedy", "ready-queue"}), "greedy");
  EXPECT_EQ(nearest("anything", {}), "");
}

TEST(Text, AKeyOutsideItsGroupIsFoundByItsEnding) {
  const std::vector<std::string> keys{"bus.rate", "geometry.channels", "seed"};
  EXPECT_EQ(nearest("channels", keys), "geometry.channels");
  EXPECT_EQ(nearest("bus.channels", keys), "geometry.channels");
}

}  // namespace
}  // namespace ssdtlm::test
