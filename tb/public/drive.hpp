#pragma once

// For a virtual platform that holds the drive. docs/embedding.md says which of these names are
// public.

#include "tb/app/embed/drive.hpp"
