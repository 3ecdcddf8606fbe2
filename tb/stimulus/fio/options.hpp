#pragma once

#include "tb/stimulus/fio/job.hpp"

namespace ssdtlm {

/// Takes the options of a section into a job. Each is played, passed over as one that cannot matter
/// to a drive, or refused: an InputError names it and its line.
void apply_fio_section(const FioSection& section, FioJob& job, std::uint64_t& kb_base);

}  // namespace ssdtlm
