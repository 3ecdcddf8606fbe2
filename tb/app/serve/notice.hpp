#pragma once

#include <cstdio>
#include <utility>

#include <fmt/format.h>

namespace ssdtlm {

/// A line on standard error. Unlike fmt::print it does not throw if nobody reads that any more,
/// which must not cost the drive's contents.
template <class... Values>
void print_notice(fmt::format_string<Values...> format, Values&&... values) {
  std::fprintf(stderr, "ssdtlm: %s\n",
               fmt::format(format, std::forward<Values>(values)...).c_str());
}

}  // namespace ssdtlm
