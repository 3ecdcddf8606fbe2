#pragma once

#include "tb/app/config/mqsim_parameters.hpp"

namespace ssdtlm {

/// Gives the settings that follow from an `ssdconfig.xml` whatever the workload is: link, flash and
/// firmware. `settings` are those that `drive` gives to.
void import_mqsim_drive(MqsimParameters& drive, const Settings& settings);

}  // namespace ssdtlm
