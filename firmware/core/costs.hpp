#pragma once

#include "firmware/core/context.hpp"

namespace ssdtlm {

// The steps that every family of schemes takes, at one price, so that they can be compared.

inline const auto map_update_cycles =
    cycle_setting("map_update", "120", "Changing one map entry and the validity of its slots.");
inline const auto flash_op_cycles =
    cycle_setting("flash_op", "300", "Setting up one flash operation and taking its result.");

// The steps that run on the cores or in an accelerator, as the settings say.

/// Translating one mapping unit.
Cost map_lookup_cost(const FirmwareContext& context);
/// Examining one block, or one list of blocks.
Cost victim_search_cost(const FirmwareContext& context);
/// Finding and tracking one slot that garbage collection or a merge copies.
Cost gc_slot_cost(const FirmwareContext& context);
/// A flash operation of such a copy. An accelerator sets it up as part of the slots' job.
Cost copy_op_cost(const FirmwareContext& context);
/// What each job of an accelerator costs a core.
Cost offload_cost(const FirmwareContext& context);

struct AcceleratorSettings;

/// `engine` is not the cores.
const AcceleratorSettings& accelerator_for(Engine engine);

}  // namespace ssdtlm
