#pragma once

#include "hw/base/settings/setting.hpp"

namespace ssdtlm {

inline const FlagSetting check_protocol{
    {.key = "check.protocol",
     .initial = "false",
     .description =
         "Check the protocol of every socket, the host's and those inside the drive, and the order "
         "and the minimum delays of every cycle on the channels. It slows the run."}};

}  // namespace ssdtlm
