#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hw/base/util/units.hpp"
#include "tb/serve/pdu.hpp"
#include "tb/serve/stream.hpp"

namespace ssdtlm::nvme::tcp {

/// What serves the commands of a queue. It ends each with Queue::complete, at once or later.
class CommandHandler {
 public:
  virtual ~CommandHandler() = default;

  /// The bytes that it moves, at most `most_transfer_bytes`.
  [[nodiscard]] virtual std::uint32_t data_bytes(const Command& command) const = 0;
  /// `data` is all that the command sends.
  virtual void execute(std::uint16_t slot, const Command& command, Bytes data) = 0;
  virtual void refuse(std::uint16_t slot, const Command& command, Status status) = 0;
};

/// One connection's side of NVMe/TCP, without its socket: it turns PDUs into commands with their
/// data, and completions into PDUs.
class Queue {
 public:
  Queue(Stream& stream, CommandHandler& handler) : stream_(stream), handler_(handler) {}

  /// Uses the whole PDUs of the stream's input. After a ProtocolError the output tells the peer of
  /// it, and the connection must end.
  void receive(Time now);
  /// Until then it takes one command at a time.
  void set_entries(std::uint32_t entries) { entries_ = entries; }
  void complete(std::uint16_t slot, Completion completion, Bytes data = {});
  /// The commands that the handler has will not complete.
  void forget_commands();

  /// Since when it has waited for the rest of a PDU, or for data that it has asked for.
  [[nodiscard]] std::optional<Time> waiting_since() const;

 private:
  struct Slot {
    enum class State : std::uint8_t { free, gathering, executing };

    State state = State::free;
    Command command;
    std::uint32_t wanted = 0;
    std::vector<std::byte> gathered;
    bool intact = true;
    Time asked_at{};
  };

  void take(const Pdu& pdu, Time now);
  void initialize(const Initialization& request);
  void take_command(const Pdu& pdu, Time now);
  void take_data(const Pdu& pdu);
  void hand_over(std::uint16_t slot, Bytes data, bool intact);
  void release(std::uint16_t slot);

  Stream& stream_;
  CommandHandler& handler_;
  std::optional<Framing> framing_;  ///< Empty before ICReq.
  std::uint32_t entries_ = 1;
  std::vector<Slot> slots_;
  std::vector<std::uint16_t> free_;
  std::uint32_t gathering_ = 0;
  std::uint64_t commands_ = 0;
  std::optional<Time> pdu_begun_;
};

}  // namespace ssdtlm::nvme::tcp
