#pragma once

// For a policy that chooses the victims of garbage collection. docs/extending.md says which of
// these names are public.

#include "firmware/space/gc/victim_policy.hpp"
