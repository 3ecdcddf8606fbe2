#pragma once

#include <memory>

#include "tb/files/byte_source.hpp"

namespace ssdtlm {

/// Recodes UTF-16 of either byte order, with or without a mark; other text passes as it is.
std::unique_ptr<ByteSource> as_utf8(std::unique_ptr<ByteSource> source);

}  // namespace ssdtlm
