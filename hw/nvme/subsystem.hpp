#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <systemc>
#include <tlm>

#include "hw/base/namespaces.hpp"
#include "hw/context.hpp"

namespace ssdtlm::nvme {

struct SharedState;

/// What the NVMe controllers of one drive share: its namespaces, its logs, and the way into its
/// host interface. Their commands get there as payloads with a HostExtension, whose sectors count
/// from the start of the drive and whose ids count from zero.
class Subsystem : public sc_core::sc_module {
 public:
  /// The host interface has `drive_queues` queue pairs, which the I/O queues of a controller take
  /// in turn. Throws an InputError for a drive that NVMe cannot describe.
  Subsystem(const sc_core::sc_module_name& name, HardwareContext& context,
            const Namespaces& namespaces, std::uint16_t drive_queues = 1);
  ~Subsystem() override;

  /// For the drive's `host` socket.
  tlm::tlm_initiator_socket<> drive{"drive"};

  /// Whether no command is in the drive or waits for it, be it one that no controller wants back.
  [[nodiscard]] bool idle() const;

  [[nodiscard]] std::uint32_t block_bytes() const;
  /// Throws an InputError if a write pointer lies within a logical block. No write could name it,
  /// and an append would straddle blocks.
  void require_whole_blocks(std::span<const ZoneDescriptor> zones) const;

  /// For its controllers.
  SharedState& shared() { return *shared_; }

 private:
  std::unique_ptr<SharedState> shared_;
};

}  // namespace ssdtlm::nvme
