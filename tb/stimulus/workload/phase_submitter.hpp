#pragma once

#include <cstdint>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "tb/stimulus/workload/submitter.hpp"

namespace ssdtlm {

/// Sends streams of requests. Each begins when the one before has completed, and counts its arrival
/// times from then.
///
/// While the drive's queue is full, later requests stay in their stream, so an overload needs no
/// memory. Their latency still counts from their arrival.
class PhaseSubmitter final : public Submitter {
 public:
  explicit PhaseSubmitter(std::vector<RequestSource*> phases) : phases_(std::move(phases)) {}

  void start(SubmissionQueue& queue) override;
  void wake() override;
  void completed(const Outcome& outcome) override;

 private:
  void begin_phase();
  void look_ahead();
  void draw_requests();
  void run_out();

  std::vector<RequestSource*> phases_;
  SubmissionQueue* queue_ = nullptr;
  std::uint32_t phases_begun_ = 0;
  RequestSource* source_ = nullptr;
  Time phase_start_{};
  Time phase_end_{};  ///< Of a closed loop that has a duration; otherwise never.
  Request next_;
  /// Those after it, the last first.
  boost::container::static_vector<Request, 32> coming_;
  bool source_ended_ = false;
  bool has_next_ = false;
  bool closed_loop_ = false;
  std::uint32_t depth_ = 0;
  std::uint32_t outstanding_ = 0;
};

}  // namespace ssdtlm
