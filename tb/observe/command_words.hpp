#pragma once

#include <cstdint>
#include <string>

#include "tb/observe/host_request.hpp"

namespace ssdtlm {

/// Its name with `_all` under Select All, as a native trace has it.
std::string op_word(const HostCommand& command);

/// In bytes from the drive's start. That of an append is where it went.
std::uint64_t offset_of(const HostRequest& completed);

/// The bytes that it names. A zone command names none.
std::uint64_t size_of(const HostCommand& command);

/// "a write of 4 KiB at byte 8192 with handle 1"
std::string phrase_of(const HostRequest& completed);

}  // namespace ssdtlm
