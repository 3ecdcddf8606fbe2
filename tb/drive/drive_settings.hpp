#pragma once

#include "hw/base/namespaces.hpp"
#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// What DriveModel::shown_settings makes of the user's, and DriveModel::settings of those.
Settings settings_shown(Settings given);
Settings settings_in_force(const Settings& shown);

/// What such a drive would export, without building its hardware.
Namespaces namespaces_of_drive(const Settings& given);

}  // namespace ssdtlm
