#pragma once

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// The settings, with sizes in place of the words of `ftl.mapping_unit` and `buffer.size`. What the
/// user has left open takes the first value with which the scheme can be built.
Settings resolve_yielding_defaults(Settings settings);

}  // namespace ssdtlm
