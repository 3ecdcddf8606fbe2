#pragma once

#include <memory>

#include "firmware/core/ftl.hpp"
#include "firmware/core/range_locks.hpp"

namespace ssdtlm {

/// Puts a read cache with read-ahead in front of `below`, if the drive has one. Whoever calls it
/// for a command must hold the command's range in `locks`.
std::unique_ptr<Ftl> with_read_cache(FirmwareContext& context, std::unique_ptr<Ftl> below,
                                     RangeLocks& locks);

}  // namespace ssdtlm
