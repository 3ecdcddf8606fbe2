#pragma once

#include <memory>
#include <string>

#include "tb/files/byte_source.hpp"

namespace ssdtlm {

/// Undoes gzip, bzip2, xz or zstd, and takes a file out of a tar or zip archive: the one that
/// `member` names, or else the only one. Other bytes pass as they are. Reading throws an InputError
/// if the archive is cut off or corrupt, or if no file or several could be meant.
std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> source, const std::string& member);

}  // namespace ssdtlm
