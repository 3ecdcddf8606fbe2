#include "firmware/core/spare_fields.hpp"

#include <gtest/gtest.h>

namespace ssdtlm::test {
namespace {

TEST(SpareFields, LeaveEachOtherAndTheSequenceNumberAlone) {
  SpareFields fields;
  const SpareField wide = fields.add(27);
  const SpareField narrow = fields.add(3);
  constexpr std::uint64_t greatest = (std::uint64_t{1} << 34U) - 1;
  Spare spare{.sequence = greatest};
  wide.set(spare, 0x7ff'ffff);
  narrow.set(spare, 8 + 5);
  wide.set(spare, 6);
  EXPECT_EQ(wide.get(spare), 6U);
  EXPECT_EQ(narrow.get(spare), 5U);
  EXPECT_EQ(sequence_of(spare), greatest);
  EXPECT_THROW(fields.add(1), InputError);
}

}  // namespace
}  // namespace ssdtlm::test
