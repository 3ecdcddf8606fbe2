#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// Lists the jobs of a fio job file as `flows` in the settings, or as `phases` if stonewalls part
/// them. `capacity` is the bytes that they can address. Returns a warning for whatever is not
/// modelled, and throws an InputError for whatever cannot be read.
std::vector<std::string> apply_fio_jobs(Settings& settings, std::string_view text,
                                        std::uint64_t capacity);

}  // namespace ssdtlm
