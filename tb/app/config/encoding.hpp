#pragma once

#include <string>
#include <string_view>

namespace ssdtlm {

/// A text file as an editor saved it (UTF-8 or UTF-16, with or without a byte order mark, with any
/// line ends), as UTF-8 with '\n'. Throws an InputError if it is no such text.
std::string to_plain_utf8(std::string_view bytes);

}  // namespace ssdtlm
