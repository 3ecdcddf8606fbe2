#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "hw/nvme/subsystem.hpp"
#include "hw/nvme/transport.hpp"

namespace ssdtlm::nvme {

/// The offsets of the registers that every transport has. A fabric calls them properties.
enum class Property : std::uint32_t { cap = 0x00, vs = 0x08, cc = 0x14, csts = 0x1c, crto = 0x68 };

/// An NVMe controller without its transport. It may be made and destroyed at any time, and a
/// subsystem may have many. None of its calls waits. Admin commands take no simulated time.
class Controller {
 public:
  /// The subsystem and the transport must outlive it.
  Controller(Subsystem& subsystem, Transport& transport, Profile profile);
  /// Commands that the drive has taken still take effect. None completes.
  ~Controller();

  /// Empty if there is none at that offset. CAP has 8 bytes, and the others have 4.
  [[nodiscard]] std::optional<std::uint64_t> property(std::uint32_t offset) const;
  /// False, with nothing changed, unless it is CC.
  bool set_property(std::uint32_t offset, std::uint64_t value);
  /// CSTS.RDY, without a fatal status.
  [[nodiscard]] bool ready() const;
  /// Sets CSTS.CFS, and forgets all outstanding commands. Only a reset helps.
  void fail();

  /// The bytes that the command moves, in the direction of Command::sends_data. Zero for one that
  /// is unknown or too long, which `submit` refuses. Queue 0 is the admin queue.
  [[nodiscard]] std::uint32_t data_bytes(std::uint16_t queue, const Command& command) const;
  /// Transport::complete gets `tag` back, once. `data` is all that the command sends, and is not
  /// needed after this call.
  void submit(std::uint16_t queue, const Command& command, std::span<const std::byte> data,
              std::uint64_t tag);
  /// For an error that the transport has found: logs it, and returns the completion to send.
  Completion refuse(std::uint16_t queue, const Command& command, Status status);

  /// A fabric's I/O queue has connected, which fixes the number of queues.
  void open_queue(std::uint16_t queue);
  /// Forgets the queue's outstanding commands, as the destructor does.
  void close_queue(std::uint16_t queue);
  /// Logs an error of no command, and reports it as an asynchronous event.
  enum class ErrorEvent : std::uint8_t { invalid_doorbell, invalid_doorbell_value };
  void report(ErrorEvent event);

  /// Features as the host has set them. The transport runs the timers.
  [[nodiscard]] std::uint16_t submission_queues() const;
  [[nodiscard]] std::uint16_t completion_queues() const;
  [[nodiscard]] std::uint32_t keep_alive_ms() const;
  struct Coalescing {
    std::uint32_t completions = 1;
    Time longest_wait{};
  };
  [[nodiscard]] Coalescing coalescing(std::uint16_t vector) const;

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace ssdtlm::nvme
