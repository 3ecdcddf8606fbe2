#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hw/base/geometry.hpp"

namespace ssdtlm {

// What a NAND part's maker tells the firmware's authors.

/// The blocks of a plane that are bad from the start, in ascending order. Programming or erasing
/// one breaks a rule. The dies are made from this list, and a plugin on the bare flash may take it
/// as its maker's. The shipped firmware reads the marks in the dies instead: see FactoryBadBlocks.
std::vector<std::uint32_t> factory_bad_blocks(const Settings& settings, const Geometry& geometry,
                                              PlaneId plane);

/// The most that a plane has, as the datasheet guarantees. The list is always that long.
std::uint32_t factory_bad_blocks_per_plane(const Settings& settings, const Geometry& geometry);

/// The most blocks of one plane that go bad in use; zero if no operation can fail. A block is bad
/// from its first failed program or erase on: all later ones fail too, and what it holds stays
/// readable.
std::uint32_t most_grown_bad_blocks_per_plane(const Settings& settings, const Geometry& geometry);

struct FailureRates {
  double program = 0;
  double erase = 0;
};
FailureRates failure_rates(const Settings& settings);

/// The pages that one program writes in a plane, outside SLC mode: those of a word line under
/// `flash.one_shot`, and otherwise one.
std::uint32_t pages_per_program(const Settings& settings, const Geometry& geometry);
/// The pages of a block in SLC mode: one for each word line.
std::uint32_t slc_pages_per_block(const Settings& settings, const Geometry& geometry);

/// The raw bit error rate of a new block with fresh data.
double fresh_bit_error_rate(const Settings& settings);
bool has_bit_errors(const Settings& settings);
/// How long the preconditioned data has lain in the flash when the timed run begins.
Time initial_data_age(const Settings& settings);

/// Whether `nand.failed_die` names a die. Firmware learns which only from FlashOp::die_failed.
bool a_die_will_fail(const Settings& settings);
/// How long into the timed run that die fails, if it is the one.
std::optional<Time> die_fails_after(const Settings& settings, const Geometry& geometry,
                                    DiePosition position);

/// The erases for which a block is rated.
std::uint32_t rated_endurance(const Settings& settings);

/// How often in a row data may be moved by copy-back, which bypasses ECC.
std::uint32_t copy_back_limit(const Settings& settings);

}  // namespace ssdtlm
