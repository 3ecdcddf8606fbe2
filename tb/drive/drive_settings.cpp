#include "tb/drive/drive_settings.hpp"

#include <utility>

#include "firmware/yielding_defaults.hpp"
#include "hw/flash_controller/flash_controller.hpp"
#include "hw/nand/die_factory.hpp"
#include "tb/drive/drive_size.hpp"
#include "tb/drive/power_plan.hpp"

namespace ssdtlm {

Settings settings_shown(Settings given) {
  return limit_to_controller(limit_to_die_features(with_spare_for_capacity(std::move(given))));
}

Settings settings_in_force(const Settings& shown) {
  return shrunk_drive(resolve_yielding_defaults(suit_recovery_to_cuts(shown)));
}

Namespaces namespaces_of_drive(const Settings& given) {
  return namespaces_of_firmware(settings_in_force(settings_shown(given)));
}

}  // namespace ssdtlm
