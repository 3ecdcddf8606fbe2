#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "firmware/core/state_order.hpp"
#include "hw/base/settings/settings.hpp"
#include "tb/app/run/load.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/drive/snapshot/drive_identity.hpp"

namespace ssdtlm {

/// What brings a new drive into the state that `precondition.mode` asks for.
struct Preconditioning {
  std::optional<StateOrder> computed;                  ///< It comes first.
  std::vector<std::unique_ptr<RequestSource>> phases;  ///< Played one after another.
  std::uint64_t filled_units = 0;                      ///< Those that take the simulator's memory.
};

/// It may read the load through, and rewinds it. What a platform will ask for is not known in
/// advance, so it has none.
Preconditioning plan_preconditioning(const Settings& settings, const DriveModel& drive, Load* load);

/// How the writes are cut into requests makes no difference. It rewinds the load.
FirstWrites first_writes_of(const Settings& settings, const DriveModel& drive, Load& load);

/// Those that take writes in any order: of the conventional namespaces, or of the host-side log.
std::uint64_t conventional_bytes(const Settings& settings, const DriveModel& drive);

/// Whether preconditioning ends in a steady state.
bool starts_steady(const Settings& settings);

}  // namespace ssdtlm
