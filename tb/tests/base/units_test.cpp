#include "hw/base/util/units.hpp"

#include <limits>

#include "hw/base/random.hpp"
#include "tb/tests/support/refusal.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

TEST(Units, QuantitiesAreReadInBaseUnits) {
  EXPECT_EQ(parse_quantity("75us", Dimension::time), 75'000'000U);
  EXPECT_EQ(parse_quantity("75µs", Dimension::time), 75'000'000U);
  EXPECT_EQ(parse_quantity(" 3.8 ms ", Dimension::time), 3'800'000'000U);
  EXPECT_EQ(parse_quantity("0", Dimension::time), 0U);
  EXPECT_EQ(parse_quantity("1.5GiB", Dimension::size), 1'610'612'736U);
  EXPECT_EQ(parse_quantity("4TB", Dimension::size), 4'000'000'000'000U);
  EXPECT_EQ(parse_quantity("2MiB/s", Dimension::byte_rate), 2'097'152U);
  EXPECT_EQ(parse_quantity("333MT/s", Dimension::transfer_rate), 333'000'000U);
  EXPECT_EQ(parse_quantity(".8GHz", Dimension::frequency), 800'000'000U);
}

TEST(Units, TimesKeepMoreDigitsThanADouble) {
  EXPECT_EQ(parse_quantity("18446744.073709551615s", Dimension::time),
            std::numeric_limits<std::uint64_t>::max());
}

TEST(Units, ABadQuantityIsRefusedWithItsCause) {
  const auto refusal = [](std::string_view text) {
    return refusal_of([&] { return parse_quantity(text, Dimension::time); });
  };
  EXPECT_EQ(refusal("75"), "'75' has no unit; use one of ps, ns, us, ms, s, h, d");
  EXPECT_EQ(parse_quantity("1.5d", Dimension::time), parse_quantity("129600s", Dimension::time));
  EXPECT_EQ(parse_quantity("2h", Dimension::time), parse_quantity("7200s", Dimension::time));
  EXPECT_THAT(refusal("75KiB"), HasSubstr("unknown unit 'KiB'"));
  EXPECT_THAT(refusal("18446744.073709551616s"), HasSubstr("too large"));
  EXPECT_THAT(refusal("0.4ps"), HasSubstr("less than 1ps"));
  EXPECT_THAT(refusal(std::string(40, '9') + "s"), HasSubstr("too many digits"));
  for (const char* text : {"", "us", ".us", "-1us", "1.2.3us"}) {
    EXPECT_THAT(refusal(text), HasSubstr("is not a number")) << text;
  }
}

TEST(Units, QuantitiesAreWrittenInTheLargestExactUnit) {
  EXPECT_EQ(format_quantity(3'800'000'000, Dimension::time), "3.8ms");
  EXPECT_EQ(format_quantity(1'000'001, Dimension::time), "1000.001ns");
  EXPECT_EQ(format_quantity(8192, Dimension::size), "8KiB");
  EXPECT_EQ(format_quantity(1536, Dimension::size), "1536B");
  EXPECT_EQ(format_quantity(0, Dimension::size), "0B");
  EXPECT_EQ(format_quantity(1'600'000'000, Dimension::transfer_rate), "1600MT/s");
}

TEST(Units, EveryWrittenQuantityReadsBack) {
  Random random(1, "quantities");
  for (const Dimension dimension : {Dimension::time, Dimension::size, Dimension::byte_rate,
                                    Dimension::transfer_rate, Dimension::frequency}) {
    for (int round = 0; round < 2000; ++round) {
      std::uint64_t value = random.next() >> random.below(64);
      for (std::uint64_t n = random.below(5); n > 0; --n) value *= round % 2 == 0 ? 1000 : 1024;
      ASSERT_EQ(parse_quantity(format_quantity(value, dimension), dimension), value);
    }
  }
}

TEST(Units, ATransferIsRoundedOnce) {
  EXPECT_EQ(Rate{1'600'000'000}.time_for(1), Time{625});
  // 8192 / 333e6 s = 24,600,600.6 ps; rounding each byte would give 24,600,576.
  EXPECT_EQ(Rate{333'000'000}.time_for(8192), Time{24'600'601});
  EXPECT_EQ(Rate{1'000'000'000}.time_for(1ULL << 40U), Time{(1ULL << 40U) * 1000});
  EXPECT_EQ(Rate{}.time_for(8192), Time{});
}

TEST(Units, ReadableFormsHaveThreeDigits) {
  EXPECT_EQ(readable_time(Time{3'104'000'000}), "3.10 ms");
  EXPECT_EQ(readable_time(Time{70'480'000}), "70.5 us");
  EXPECT_EQ(readable_size(512'000'000'000), "477 GiB");
  EXPECT_EQ(readable_size(8192), "8 KiB");
}

}  // namespace
}  // namespace ssdtlm::test
