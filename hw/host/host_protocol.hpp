#pragma once

#include "hw/base/namespaces.hpp"

namespace ssdtlm {

/// Whether the drive is attached by SATA. Otherwise it is NVMe over PCIe.
bool is_sata(const Settings& settings);

/// Whether the drive heeds the weights that the host gives its queues.
bool queues_have_weights(const Settings& settings);

}  // namespace ssdtlm
