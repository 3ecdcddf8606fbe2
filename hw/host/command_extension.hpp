#pragma once

#include <cstdint>
#include <vector>

#include <tlm>

#include "hw/protocol/host_command.hpp"

namespace ssdtlm {

/// An ignorable extension that asks a drive for more than a plain read or write, and brings back
/// more than a response status.
struct CommandExtension : tlm::tlm_extension<CommandExtension> {
  enum class Kind : std::uint8_t {
    /// As without the extension, for payloads that keep theirs in a pool.
    none,
    /// With TLM_WRITE_COMMAND: the response waits until the data is in flash.
    force_unit_access,
    /// With TLM_IGNORE_COMMAND: the payload's address and length read as zeros from now on.
    trim,
    /// With TLM_IGNORE_COMMAND: the response waits until all completed writes are in flash.
    flush,
    /// With TLM_IGNORE_COMMAND: `placement.action` on the zone at the payload's address.
    zone,
    /// With TLM_IGNORE_COMMAND: a flush, after which `placement.id` gets a fresh reclaim unit.
    update_handle,
  };

  explicit CommandExtension(Kind asked = Kind::none) : kind(asked) {}

  [[nodiscard]] tlm::tlm_extension_base* clone() const override {
    return new CommandExtension(*this);
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const CommandExtension&>(other);
  }

  Kind kind;
  /// A write heeds `append` and `id`, and a zone command `action` and `all_zones`.
  Placement placement;
  std::uint32_t most_zones = 0;  ///< That a report tells of; zero is all.

  // The drive sets these.
  CommandStatus status = CommandStatus::success;
  std::uint64_t written_at = 0;       ///< The address to which a write or an append went.
  std::vector<ZoneDescriptor> zones;  ///< Of a report, from the zone at its address on.
};

}  // namespace ssdtlm
