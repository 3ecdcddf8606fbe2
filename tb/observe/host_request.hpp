#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "hw/base/latency/journal.hpp"
#include "hw/base/util/units.hpp"
#include "hw/protocol/host_command.hpp"
#include "hw/protocol/payload.hpp"

namespace ssdtlm {

/// Sectors that must read back as consecutive stamps from `stamp` on, or as zeros if that is zero.
struct Expectation {
  std::uint32_t sectors = 0;
  std::uint64_t stamp = 0;
};

/// How a command must end.
struct Prediction {
  CommandStatus status = CommandStatus::success;
  std::uint32_t written_at = 0;        ///< Of a write to a zone, from that zone's start.
  std::vector<std::uint32_t> zones;    ///< Those to which a zone action applies.
  std::vector<ZoneDescriptor> report;  ///< What a zone command returns.
};

/// The operation's name; but `append`, and for a zone command that of its action.
inline std::string_view name_of(const HostCommand& command) {
  if (command.op == HostOp::zone)
    return zone_action_names[static_cast<std::size_t>(command.placement.action)];
  return command.op == HostOp::write && command.placement.append ? "append" : name_of(command.op);
}

/// Those that a completed command has read, written or trimmed.
inline std::uint64_t bytes_served(const HostCommand& command) {
  const bool none = command.op == HostOp::zone || is_refusal(command.status);
  return none ? 0 : std::uint64_t{command.sectors} * sector_size;
}

/// A request of the testbench's host, from its arrival to its completion.
struct HostRequest : Payload<HostCommand> {
  std::uint64_t drive_sector = 0;  ///< `sector`, counted from the start of the drive.
  bool measured = true;            ///< It is no part of the warm-up.
  std::uint32_t phase = 0;         ///< Of its flow.
  std::uint32_t era = 0;           ///< The figures of a phase begin anew when this rises.
  std::uint32_t tag = 0;           ///< Its submitter's.
  Time arrival{};
  Time submitted{};
  Time submitting{};                          ///< What the host's software took, up to `submitted`.
  mutable std::vector<Expectation> expected;  ///< The scoreboard's note, made at the fetch.
  mutable Prediction predicted;               ///< Likewise.
  std::shared_ptr<Journal> journal;  ///< From the submission on, if the host keeps journals.
  RootTimes queued{};                ///< Of its wait for room in its queue, if it had one.
  Journal::Behind queued_behind;
};

/// What listeners learn of a request when it completes.
struct Completion {
  const HostRequest& command;  ///< Its `queue` is the number of its flow.
  Time arrival;
  Time latency;
  const StageTimes& stages;  ///< They add up to the latency.
  const RootTimes& roots;    ///< So do they.
  bool contended;            ///< Every flow has begun, and none has run out of requests.
};

class CompletionListener {
 public:
  virtual ~CompletionListener() = default;
  virtual void completed(const Completion& completion) = 0;
};

}  // namespace ssdtlm
