#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tb/stimulus/fio/crew.hpp"
#include "tb/stimulus/fio/depth_search.hpp"
#include "tb/stimulus/fio/pace.hpp"
#include "tb/stimulus/fio/routine.hpp"
#include "tb/stimulus/fio/verify_log.hpp"
#include "tb/stimulus/fio/zoned_io.hpp"
#include "tb/stimulus/workload/submitter.hpp"

namespace ssdtlm {

/// How a thread has ended.
struct FioOutcome {
  int error = 0;  ///< fio's errno, where it would have stopped the job.
  std::string cause;
  bool fell_behind = false;  ///< Its rates, by a tenth of its time.
  bool sent_nothing = false;
  bool lacked_zone = false;  ///< A file has ended since no zone suited a request.
  bool crowded_out = false;  ///< That was for `max_open_zones`.
  bool steady = false;
  std::uint64_t zone_resets = 0;
  std::uint64_t unsent_trims = 0;  ///< Their zones were empty, or emulated.
  Time end{};                      ///< After its last pause, which fio counts as runtime.
  std::uint32_t depth = 0;         ///< The last, which `latency_target` lowers.
};

/// All of it must hold for a thread to go on.
struct FioWait {
  std::uint32_t most_outstanding = UINT32_MAX;
  std::optional<std::uint32_t> tag;  ///< That request has completed.
  Time until{};                      ///< Or the thread must end.
  bool alert = false;
};

/// A thread of fio, on a host that takes no time: it sends what fio would send, and waits for what
/// fio would wait for.
class FioThread final : public Submitter, private FioCrew::Member {
 public:
  FioThread(FioThreadPlan plan, std::shared_ptr<FioCrew> crew);

  [[nodiscard]] const FioThreadPlan& plan() const override { return plan_; }
  [[nodiscard]] const FioOutcome& outcome() const { return outcome_; }

  void start(SubmissionQueue& queue) override;
  void wake() override;
  void completed(const Outcome& outcome) override;

 private:
  using Wait = FioWait;

  /// What `ramp_time` and `latency_target` set back to zero.
  struct Counts {
    std::uint64_t transfers = 0;
    std::uint64_t bytes = 0;
    std::uint64_t writes = 0;
    std::uint64_t unsent_trims = 0;
  };

  static constexpr Wait drained{.most_outstanding = 0};

  void alert() override;
  [[nodiscard]] bool is_over(const Wait& wait) const;

  Routine<Wait> live();
  [[nodiscard]] bool has_another_pass(std::uint64_t passes, const FioPattern& pattern) const;
  [[nodiscard]] bool is_at_its_limit() const;
  [[nodiscard]] bool pass_is_full() const;
  bool must_stop();
  void restart_figures(Time at);
  void fail(int error, std::string cause);

  std::optional<FioRequest> backlog_read();
  std::optional<FioRequest> next_to_verify();
  [[nodiscard]] bool flush_is_due() const;
  [[nodiscard]] std::size_t flushes_after_pass() const;
  [[nodiscard]] bool meets_one_in_flight(const FioRequest& request) const;
  Wait follow(const FioZoneStep& step);
  Wait give_up(const FioRequest& draft, const FioZoneStep& step, FioPattern& pattern);
  void pass_over(const FioRequest& trim);
  Wait send(const FioRequest& request, bool verifies = false);
  void count(const FioRequest& request, bool verifies);
  [[nodiscard]] Wait room() const;
  [[nodiscard]] Wait sleep(TimeSum span) const;
  bool thinks_now();

  FioThreadPlan plan_;
  const FioJob& job_;
  std::shared_ptr<FioCrew> crew_;
  std::size_t number_;
  SubmissionQueue* queue_ = nullptr;
  Routine<Wait> life_;
  bool alerted_ = false;
  FioOutcome outcome_;

  std::uint32_t depth_ = 1;
  bool synchronous_;
  bool waits_for_trims_;
  std::uint32_t outstanding_ = 0;
  std::vector<std::optional<FioRequest>> in_flight_;  ///< By tag.
  std::vector<std::uint32_t> free_tags_;
  HostOp last_sent_ = HostOp::flush;
  HostOp last_completed_ = HostOp::flush;

  std::optional<FioZonedIo> zones_;
  std::uint64_t resets_before_ = 0;  ///< The figures began anew.
  std::uint64_t unsent_in_a_row_ = 0;
  FioPace pace_;
  std::optional<FioDepthSearch> search_;
  FioVerifyLog unverified_;
  std::uint64_t batch_left_ = 0;

  Time epoch_{};
  bool ramping_ = false;
  bool stopped_ = false;
  std::uint32_t era_ = 0;
  Counts counts_;
  std::uint64_t limited_bytes_ = 0;  ///< Those that count towards `size` or `io_size`.
  std::uint64_t pass_bytes_ = 0;
  std::uint64_t pass_transfers_ = 0;
  std::uint64_t thinktime_blocks_ = 0;
  std::uint64_t blocks_at_thought_ = 0;
  Time last_thought_{};
  Time instant_{};
  std::uint64_t sent_at_instant_ = 0;
};

}  // namespace ssdtlm
