#pragma once

#include "hw/base/settings/setting.hpp"

namespace ssdtlm {

inline const FlagSetting check_protocol{
    {.key = "check.protocol",
     .initial = "false",
     .description = "Check the TLM-2.0 base protocol on the host socket, and the order and the "
                    "minimum delays of every cycle on the channels. It slows the run."}};

}  // namespace ssdtlm
