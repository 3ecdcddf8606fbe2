#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hw/base/geometry.hpp"
#include "hw/base/latency/latency_breakdown.hpp"
#include "hw/protocol/data.hpp"

namespace ssdtlm {

/// Why a flash operation takes place.
enum class Cause : std::uint8_t {
  host,
  rmw,
  gc,
  merge,
  map,
  wear,
  bad_block,
  recovery,
  parity,
  fold,     ///< Empties the SLC cache.
  refresh,  ///< Rewrites data that is too old, or has been read too often.
  read_ahead,
};

inline constexpr auto cause_names =
    std::to_array<std::string_view>({"host", "rmw", "gc", "merge", "map", "wear", "bad_block",
                                     "recovery", "parity", "fold", "refresh", "read_ahead"});

/// What is the firmware's own has a stronger code, like the spare area, and is never lost.
enum class SlotKind : std::uint8_t {
  erased,
  padding,
  data,
  metadata,        ///< The firmware's, in blocks of its own: translation pages.
  record,          ///< The firmware's, among the data: what it saves for recovery.
  bad_block_mark,  ///< The maker's, in the first page of a block that is bad from the factory.
  parity,          ///< The XOR of the slots of a stripe, with their spare areas.
};

/// The record that a slot has in its page's spare area.
struct Spare {
  std::uint32_t address = 0;  ///< What the slot holds: for data, the logical unit.
  SlotKind kind = SlotKind::erased;
  std::uint8_t copy_backs = 0;  ///< The die counts those since the slot last crossed the bus.
  std::uint64_t sequence = 0;   ///< Orders the versions of an address. A copy keeps it.
};

struct Slot {
  Data data;
  Spare spare;
};

/// A copy-back moves a page within its plane, and counts as a read and a program.
enum class FlashCommand : std::uint8_t { read, program, erase, copy_back };

inline constexpr auto flash_command_names =
    std::to_array<std::string_view>({"read", "program", "erase", "copy-back"});

/// Stands for the request of an operation that serves none.
inline constexpr std::uint64_t no_request = ~std::uint64_t{0};

/// What firmware asks of a flash controller. Operations that are under way together can take effect
/// in any order, except that the programs and erases of one block keep theirs.
struct FlashOp {
  FlashCommand command = FlashCommand::read;
  Cause cause = Cause::host;
  /// The block is in SLC mode. Its first program decides that, until it is erased.
  bool slc = false;
  PageAddress address;
  /// The part of the page that a read wants.
  std::uint32_t first_sector = 0;
  std::uint32_t sectors = 0;
  PageAddress source;  ///< Of a copy-back, whose destination is `address`.
  /// Every slot of the page for a program, which leaves them as they are. A read returns those that
  /// hold its sectors, with Data::lost() for what ECC could not correct. A copy-back returns the
  /// spare records of all.
  std::vector<Slot> slots;
  std::uint64_t request = no_request;
  bool failed = false;       ///< Comes back: the program or erase has failed, and the block is bad.
  bool die_failed = false;   ///< Comes back: the die is dead. All that a read returns is lost.
  std::uint8_t retries = 0;  ///< Of a read; the flash controller counts them.
  bool with_hardware = false;  ///< Until then, and afterwards, its address may be a superblock's.
  LatencyBreakdown breakdown;
  void* sender = nullptr;  ///< The hardware returns it untouched.
};

inline TrafficClass traffic_class_of(const FlashOp& op) {
  switch (op.cause) {
    case Cause::host:
      return op.command == FlashCommand::read ? TrafficClass::host_read : TrafficClass::host_write;
    case Cause::read_ahead:
      return TrafficClass::host_read;
    case Cause::rmw:
    case Cause::parity:
      return TrafficClass::host_write;
    case Cause::map:
    case Cause::recovery:
      return TrafficClass::map;
    default:
      return TrafficClass::gc;
  }
}

/// A read that a request is likely to wait for, as against one of background work.
inline bool is_urgent_read(const FlashOp& op) {
  return op.command == FlashCommand::read &&
         (op.cause == Cause::host || op.cause == Cause::rmw || op.cause == Cause::map ||
          op.cause == Cause::read_ahead);
}

}  // namespace ssdtlm
