#pragma once

#include "tb/stimulus/fio/plan.hpp"

namespace ssdtlm {

/// Gives the threads their files, sizes and namespaces. Each device is a namespace, and plain files
/// lie one after another in one more. Throws an InputError.
void lay_out_fio_files(std::vector<FioThreadPlan>& threads, const FioTarget& target);

}  // namespace ssdtlm
