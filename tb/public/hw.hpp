#pragma once

// For a model of a die, a flash controller, an interconnect or a memory. docs/hardware.md says
// which of these names are public.

#include "hw/controller/interconnect.hpp"
#include "hw/flash_controller/flash_controller.hpp"
#include "hw/memory/memory_model.hpp"
#include "hw/nand/die_factory.hpp"
