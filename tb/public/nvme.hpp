#pragma once

// For a virtual platform whose software drives the drive through NVMe's registers. docs/nvme.md
// says which of these names are public.

#include "tb/app/embed/nvme_drive.hpp"
