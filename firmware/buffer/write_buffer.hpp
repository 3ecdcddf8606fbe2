#pragma once

#include <memory>

#include "firmware/core/ftl.hpp"

namespace ssdtlm {

/// The bytes of `buffer.size=auto`. A `ram_budget` of zero is no limit.
std::uint64_t usual_buffer_size(const Geometry& geometry, std::uint64_t ram_budget);

/// Puts a write-back buffer in front of the scheme, if the settings or the scheme ask for one.
std::unique_ptr<Ftl> with_write_buffer(FirmwareContext& context, std::unique_ptr<Ftl> scheme);

}  // namespace ssdtlm
