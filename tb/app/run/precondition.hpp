#pragma once

#include <memory>
#include <vector>

#include "hw/base/settings/settings.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/drive/snapshot/drive_identity.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// The writes that bring a new drive into the state that `precondition.mode` asks for.
struct Preconditioning {
  std::vector<std::unique_ptr<RequestSource>> phases;  ///< Played one after another.
  std::uint64_t filled_units = 0;
};

/// It may read the workload through, and rewinds it.
Preconditioning plan_preconditioning(const Settings& settings, const DriveModel& drive,
                                     Workload& workload);

/// Reads the writes to their end. How they are cut into requests makes no difference.
FirstWrites digest_of(RequestSource& writes);

}  // namespace ssdtlm
