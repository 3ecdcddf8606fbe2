#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "tb/stimulus/fio/crew.hpp"
#include "tb/stimulus/fio/pattern.hpp"
#include "tb/stimulus/workload/submitter.hpp"

namespace ssdtlm {

/// What a thread must do before it asks again, or else how its question has ended.
struct FioZoneStep {
  enum Kind : std::uint8_t {
    done,
    no_zone,      ///< None suits the request, which ends the file.
    crowded_out,  ///< The same, since all targets lie in the ranges of others.
    read_back,    ///< Its zone is to be reset, so the thread verifies a write instead.
    refused,      ///< The drive has refused a zone too many, which ends the job.
    drain,        ///< Wait for all its requests.
    blocked,      ///< Wait for an alert: another thread has the zone.
    send,         ///< Send the command, and wait for it.
  };

  Kind kind = done;
  FioRequest command;

  [[nodiscard]] bool is_last() const { return kind <= refused; }
};

/// A thread's part in `zonemode=zbd`: it moves each request that the pattern has drawn to where the
/// zones allow it, by the rules of fio's zbd.c. As there, a thread keeps others out of a zone while
/// it has requests in it.
///
/// The calls that return a step are repeated until it is the last. `idle` says that the thread has
/// nothing outstanding.
class FioZonedIo {
 public:
  FioZonedIo(const FioThreadPlan& plan, FioCrew& crew, std::size_t thread,
             std::function<void()> alert);

  /// Takes the state of the zones, unless another thread has.
  void set_up(const SubmissionQueue& queue);
  /// The bytes written in the zone that holds that offset of the file.
  [[nodiscard]] std::uint64_t written_at(std::size_t file, std::uint64_t offset) const;

  void begin_pass();
  /// Resets all its zones, as a job that verifies does first. The thread is idle.
  FioZoneStep clear();

  void begin(const FioRequest& drawn);
  /// A trim becomes a reset, or with no `holds_zone` needs no command.
  FioZoneStep adjust(FioRequest& request, bool idle, bool has_unverified);
  void sent(const FioRequest& request);
  void completed(const FioRequest& request, const Outcome& outcome);

  [[nodiscard]] std::uint64_t resets() const { return resets_; }
  [[nodiscard]] CommandStatus refusal() const { return refusal_; }

 private:
  using Step = FioZoneStep;

  struct File {
    const FioFile* file;
    FioZoneTable* table;
    FioZoneRange range;
  };
  /// How far the present request has come.
  struct Search {
    std::uint32_t file = 0;
    std::uint32_t zone = 0;
    bool claimed = false;  ///< The zone is chosen, and held.
    bool counted = false;
    bool finish_due = false;
    bool exhausted = false;
  };

  [[nodiscard]] const File& file() const { return files_[search_.file]; }
  [[nodiscard]] FioZoneTable& table() const { return *file().table; }
  [[nodiscard]] std::uint64_t start_of(std::uint32_t zone) const;
  [[nodiscard]] std::uint32_t zone_of(const FioRequest& request) const;
  [[nodiscard]] bool is_locked(std::uint32_t zone) const;
  [[nodiscard]] std::uint64_t room_in(std::uint32_t zone) const;
  [[nodiscard]] bool is_full(std::uint32_t zone) const;
  [[nodiscard]] bool has_stub(std::uint32_t zone) const;

  Step wait_for_others(bool idle);
  std::optional<Step> catch_up(bool idle);
  std::optional<Step> command(ZoneAction action, std::uint32_t zone);
  std::optional<Step> reset(std::uint32_t zone);
  std::optional<Step> finish(std::uint32_t zone);
  std::optional<Step> free_target(std::uint32_t zone, std::optional<Step> sending);

  [[nodiscard]] std::optional<std::uint32_t> nearest_with(std::uint64_t bytes) const;
  Step adjust_read(FioRequest& request, bool idle);
  Step adjust_trim(FioRequest& request, bool idle);

  Step adjust_write(FioRequest& request, bool idle, bool has_unverified);
  std::optional<Step> choose_zone(const FioRequest& drawn, bool idle);
  std::optional<Step> choose_other_zone(const FioRequest& drawn, std::uint32_t from, bool idle);
  bool make_target(std::uint32_t zone);
  [[nodiscard]] bool is_at_a_limit() const;
  [[nodiscard]] std::optional<std::uint32_t> target_for(const FioRequest& drawn) const;
  std::optional<Step> claim(std::uint32_t zone);

  const FioThreadPlan& plan_;
  const FioJob& job_;
  std::size_t thread_;
  std::function<void()> alert_;
  std::vector<File> files_;
  Search search_;
  std::uint64_t resets_ = 0;
  CommandStatus refusal_ = CommandStatus::success;  ///< For a limit, and not yet explained.
  std::uint64_t surprises_at_refusal_ = 0;
};

}  // namespace ssdtlm
