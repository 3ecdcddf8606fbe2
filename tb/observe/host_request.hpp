#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hw/base/latency/journal.hpp"
#include "hw/protocol/host_command.hpp"
#include "hw/protocol/payload.hpp"

namespace ssdtlm {

/// Sectors that must read back as consecutive stamps from `stamp` on, or as zeros if that is zero.
struct Expectation {
  std::uint32_t sectors = 0;
  std::uint64_t stamp = 0;
};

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
