#pragma once

#include <algorithm>
#include <string>

#include <gtest/gtest.h>

#include "firmware/core/ftl.hpp"

namespace ssdtlm::test {

inline std::string scheme_as_test_name(const testing::TestParamInfo<std::string>& scheme) {
  std::string name = scheme.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace ssdtlm::test

/// Runs the tests of a `testing::TestWithParam<std::string>` with the name of each scheme.
#define FOR_EVERY_SCHEME(suite)                                                             \
  INSTANTIATE_TEST_SUITE_P(Scheme, suite, testing::ValuesIn(Registry<FtlFactory>::names()), \
                           scheme_as_test_name)
