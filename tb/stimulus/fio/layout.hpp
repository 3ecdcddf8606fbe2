#pragma once

#include "tb/stimulus/fio/plan.hpp"

namespace ssdtlm {

/// Gives the threads their files and namespaces. Each device is a namespace, and all plain files
/// share one more. Throws an InputError.
void name_fio_files(std::vector<FioThreadPlan>& threads, const FioTarget& target);

/// Gives those files their sizes. Plain files lie one after another. Throws an InputError.
void lay_out_fio_files(std::vector<FioThreadPlan>& threads, const FioTarget& target);

}  // namespace ssdtlm
