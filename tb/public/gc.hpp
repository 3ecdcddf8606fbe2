#pragma once

// For a policy that chooses the victims of garbage collection, or its pace. docs/extending.md says
// which of these names are public.

#include "firmware/space/gc/victim_policy.hpp"
#include "firmware/space/pace/gc_pace.hpp"
