#pragma once

// For an arbiter of a channel's bus. docs/extending.md says which of these names are public.

#include "hw/base/settings/settings.hpp"
#include "hw/channel/arbiter.hpp"
