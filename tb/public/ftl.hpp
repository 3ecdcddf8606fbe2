#pragma once

// For a flash translation layer. docs/extending.md says which of these names are public.

#include "firmware/core/costs.hpp"
#include "firmware/core/ftl.hpp"
#include "firmware/core/metered_table.hpp"
#include "firmware/core/ram_budget.hpp"
#include "firmware/hal/flash_batch.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/page_mapped_ftl.hpp"
#include "hw/base/nand_limits.hpp"
