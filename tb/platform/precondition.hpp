#pragma once

#include <memory>
#include <vector>

#include "hw/base/settings.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/workload/workload.hpp"

namespace ssdtlm {

/// The writes that bring a new drive into the state that `precondition.mode` asks for, in phases
/// that are played one after another. It may read the workload through, and rewinds it.
std::vector<std::unique_ptr<RequestSource>> plan_preconditioning(const Settings& settings,
                                                                 const DriveModel& drive,
                                                                 Workload& workload);

}  // namespace ssdtlm
