#pragma once

#include <string>
#include <vector>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {

/// 4 dies of 2 planes in one superblock, with pages of 4 KiB: 18 MiB.
inline const std::string four_dies =
    "tiny geometry.channels=4 geometry.planes_per_die=2 geometry.blocks_per_plane=48 "
    "geometry.pages_per_block=12 ftl.spare_factor=0.5 flash.multi_plane=true "
    "flash.scheduler=out-of-order ftl.superblock_dies=4 gc.pace=paced ";

/// Only the arrays take time: a word line is programmed in 1.5 ms, and an SLC page in 100 us.
inline const std::string only_arrays =
    "tiny ideal bus.rate=1000000MT/s nand.t_read=30us nand.t_program=500us nand.t_erase=0s "
    "geometry.channels=4 geometry.planes_per_die=2 geometry.pages_per_block=96 "
    "flash.multi_plane=true flash.scheduler=out-of-order ftl.superblock_dies=4 flash.one_shot=on "
    "gc.pace=paced buffer.size=512KiB ";

inline const std::vector<std::string> page_mapped_schemes{
    "page", "dftl", "parallel-dftl", "s-ftl", "across", "mrsm", "asa", "combined"};

/// When each request ended, in seconds and in order. The run needs `--requests-csv`.
std::vector<double> completion_times(const Result& run);

}  // namespace ssdtlm::test
