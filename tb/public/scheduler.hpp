#pragma once

// For a scheduler of a die's operations. docs/extending.md says which of these names are public.

#include "hw/flash_controller/scheduler.hpp"
