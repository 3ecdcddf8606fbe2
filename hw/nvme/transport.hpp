#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "hw/nvme/entries.hpp"

namespace ssdtlm::nvme {

/// What Identify Controller says only on a fabric.
struct Fabric {
  std::uint16_t keep_alive_granularity = 10;  ///< KAS, in 100 ms.
  std::uint32_t keep_alive_ms = 0;            ///< As the Connect command gave it.
  std::uint32_t sgl_support = 0;              ///< SGLS.
  std::uint32_t command_capsule_bytes = 64;   ///< Of an I/O queue, with the command.
  std::uint32_t response_capsule_bytes = 16;
};

/// What a transport decides of its controller.
struct Profile {
  std::string nqn;  ///< Of the subsystem. If empty, it is made of the serial number.
  std::uint16_t controller_id = 1;
  std::uint16_t io_queues = 1;           ///< The most that a host gets.
  std::uint32_t queue_entries = 1024;    ///< The most in each, from 2 to 65536.
  std::uint32_t max_transfer = 1 << 20;  ///< In bytes: a power of two, from 8 KiB to 32 MiB.
  std::uint16_t interrupt_vectors = 0;
  std::optional<Fabric> fabric;
};

/// What carries a controller's commands, data and completions.
class Transport {
 public:
  virtual ~Transport() = default;

  /// A command has ended, perhaps before its `submit` has returned. `sq_head` and the phase tag are
  /// left to the transport. `data` is for the host: all of Controller::data_bytes after a success,
  /// and else empty. It lasts for this call, which must not wait, and must neither call nor destroy
  /// a controller.
  virtual void complete(std::uint64_t tag, const Completion& completion,
                        std::span<const std::byte> data) = 0;

  /// The host has cleared CC.EN. No command that was outstanding will complete.
  virtual void reset() = 0;

  /// Create or Delete I/O Submission or Completion Queue, which a fabric does not have.
  virtual Status manage_queue(const Command& /*command*/) { return Status::invalid_opcode; }
};

}  // namespace ssdtlm::nvme
