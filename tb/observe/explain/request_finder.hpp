#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "tb/observe/explain/flash_history.hpp"
#include "tb/observe/explain/story.hpp"

namespace ssdtlm {

/// Which request to explain: this one, or else the slowest, in one stage or in all.
struct RequestChoice {
  std::optional<std::uint64_t> id;
  std::optional<Stage> stage;
  /// Only requests with this name, or that of their operation, are ranked.
  std::optional<std::string> op;

  [[nodiscard]] bool ranks(const HostRequest& request) const {
    return request.measured && (!op || *op == name_of(request.op) || *op == name_of(request));
  }
};

/// Follows a run for the chosen request. It keeps only the history that one under way can need.
class RequestFinder final : public CompletionListener {
 public:
  /// Ends the run once the request with the chosen id has completed, if that was asked for.
  struct Found : std::exception {};

  RequestFinder(HardwareContext& hardware, RequestChoice choice, bool stop_when_found)
      : history_(hardware), choice_(std::move(choice)), stop_when_found_(stop_when_found) {}

  void completed(const Completion& completion) override;

  /// Null if no request fits the choice.
  const Story* story();

 private:
  [[nodiscard]] bool takes_the_lead(const Completion& completion);
  void forget_what_is_past(const HostRequest& command);

  FlashHistory history_;
  RequestChoice choice_;
  bool stop_when_found_;
  std::optional<Story> story_;
  bool worked_out_ = false;
  Time longest_{};

  /// From the oldest request under way on: the submissions of those that have completed.
  std::deque<std::optional<Time>> submissions_;
  std::uint64_t oldest_id_ = 0;
};

}  // namespace ssdtlm
