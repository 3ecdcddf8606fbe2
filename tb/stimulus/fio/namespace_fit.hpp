#pragma once

#include <vector>

#include "tb/stimulus/fio/plan.hpp"

namespace ssdtlm {

// Both throw an InputError that names the line of a job that cannot suit its namespace.

/// Gives each thread's job the zones and placement handles of its namespace, and turns sizes that
/// count zones into bytes.
void fit_jobs_to_namespaces(std::vector<FioThreadPlan>& threads, const FioTarget& target);

/// Once the files are laid out: narrows what a thread with `zonemode=zbd` addresses to whole zones.
void fit_files_to_zones(std::vector<FioThreadPlan>& threads);

}  // namespace ssdtlm
