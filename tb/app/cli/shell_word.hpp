#pragma once

#include <string>
#include <string_view>

namespace ssdtlm {

/// An argument as a POSIX shell must be given it: in quotes, unless it needs none.
std::string shell_word(std::string_view word);

}  // namespace ssdtlm
