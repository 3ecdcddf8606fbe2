#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hw/base/latency/journal.hpp"
#include "tb/observe/explain/flash_history.hpp"
#include "tb/observe/host_request.hpp"

namespace ssdtlm {

/// A stretch of a request's critical path that belongs to one stage.
struct StoryStep {
  Stage stage = Stage::host_queue;
  Time from{};
  Time to{};
  std::array<Time, traffic_class_names.size()>
      waited_for{};                             ///< If the stage names a traffic class.
  std::optional<Journal::Operation> operation;  ///< The request's own, on the flash.
  /// What held the die or the bus. For another wait, the flash work that it depended on.
  std::vector<FlashHistory::Hold> obstacles;
  /// Of a wait: what its holder chiefly did meanwhile, then the one that this waited for, and so
  /// on.
  std::vector<StoryStep> chain;
  std::uint64_t left_out = 0;    ///< Of a long chain; see Journal::Chain.
  Journal::Holder holder{};      ///< Whose step it is, within a chain.
  bool retry = false;            ///< A read that ECC has asked for once more.
  std::vector<StoryStep> parts;  ///< The work that the request did itself within this stage.

  [[nodiscard]] Time length() const { return to - from; }
};

/// One request, from its arrival to its completion.
struct Story {
  explicit Story(const Completion& completion);

  /// Fills `steps`, while the history still reaches back to the request's submission. Throws a
  /// Fault unless they cover the latency, each stage with the time that the results gave it.
  void work_out(const FlashHistory& history);

  std::uint64_t id;
  std::string phrase;  ///< What it asked for.
  CommandStatus status;
  bool measured;
  Time arrival;
  Time issued;  ///< To the host's software.
  Time submitted;
  Time latency;
  StageTimes stages;
  RootTimes roots;
  Journal::Behind queued_behind;
  std::shared_ptr<const Journal> journal;
  std::vector<StoryStep> steps;
};

}  // namespace ssdtlm
