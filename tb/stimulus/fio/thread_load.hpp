#pragma once

#include <memory>

#include "tb/stimulus/fio/thread.hpp"

namespace ssdtlm {

/// A thread as a workload: its description, and how it has fared. Its stream covers all that the
/// thread can touch, however fast the drive behind that `link` is.
std::unique_ptr<Workload> load_of_fio_thread(const FioThread& thread, Rate link);

}  // namespace ssdtlm
