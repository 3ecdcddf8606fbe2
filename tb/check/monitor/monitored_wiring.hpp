#pragma once

#include <memory>

#include "tb/drive/wiring.hpp"

namespace ssdtlm {

/// Puts a monitor on each socket pair inside a drive if `check.protocol` asks for that.
std::unique_ptr<Wiring> monitored_wiring();

}  // namespace ssdtlm
