#pragma once

// What a discovery controller says, for `nvme discover` and `nvme connect-all`.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "hw/nvme/transport.hpp"
#include "tb/serve/stream.hpp"

namespace ssdtlm::nvme::tcp {

inline constexpr std::string_view discovery_nqn = "nqn.2014-08.org.nvmexpress.discovery";

/// The data of a command to the discovery controller `own`, whose log has one entry: the subsystem
/// `nqn`, where the stream ends. Empty unless it is Identify Controller, or asks for that log.
std::optional<std::vector<std::byte>> discover(const Command& command, std::uint32_t bytes,
                                               const Profile& own, std::string_view nqn,
                                               const Stream& stream);

}  // namespace ssdtlm::nvme::tcp
