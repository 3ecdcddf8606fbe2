#pragma once

#include <string>
#include <vector>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {

inline const std::vector<std::string> recovering_schemes{"page", "dftl", "parallel-dftl", "s-ftl",
                                                         "across"};

inline const std::string new_drive = "tiny precondition.mode=none ";

inline const std::string small_blocks =
    "tiny geometry.blocks_per_plane=80 geometry.pages_per_block=8 ftl.spare_factor=0.4 "
    "precondition.mode=full workload.pattern=randwrite workload.requests=2000 ";

}  // namespace ssdtlm::test
