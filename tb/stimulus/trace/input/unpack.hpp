#pragma once

#include <memory>

#include "tb/stimulus/trace/input/byte_source.hpp"

namespace ssdtlm {

/// Undoes gzip, bzip2, xz or zstd, known by their first bytes; other bytes pass as they are.
/// Reading an archive that is cut off or corrupt throws an InputError.
std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> source);

}  // namespace ssdtlm
