#pragma once

#include <cstdint>
#include <optional>

#include "firmware/core/context.hpp"

namespace ssdtlm {

/// What the scheme has not yet taken of the host memory buffer, or else of `ftl.ram`; nothing if
/// there is neither.
std::optional<std::uint64_t> ram_left(const FirmwareContext& context);

/// Once the scheme is built: refuses it if it exceeds the budget, and gives the rest to the
/// write-back buffer.
void close_ram_budget(FirmwareContext& context);

}  // namespace ssdtlm
