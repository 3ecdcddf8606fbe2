#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "hw/base/util/fifo.hpp"
#include "hw/context.hpp"
#include "tb/observe/host_request.hpp"

namespace ssdtlm {

/// What the host's software takes for each command.
struct HostSoftware {
  explicit HostSoftware(const Settings& settings);

  [[nodiscard]] bool takes_time() const { return submission + completion + latency != Time{}; }

  Time submission;
  Time completion;
  Time latency;               ///< It occupies no thread.
  std::uint32_t threads = 0;  ///< That all flows share; zero if each has one of its own.
};

/// Threads of the host that submit commands and handle their completions: first come, first served,
/// on the thread that is free first. Commands keep their order.
class HostThreads {
 public:
  using Handler = std::function<void(HostRequest&)>;

  /// In the results the threads have the numbers from `first` on. Only during elaboration.
  HostThreads(HardwareContext& context, const HostSoftware& software, std::uint32_t first,
              Handler submitted, Handler completed);

  /// Each calls its handler when the software is done with the request.
  void submit(HostRequest& request) { submissions_.add(request, book(software_.submission)); }
  void complete(HostRequest& request) {
    completions_.add(request, later(book(software_.completion), software_.latency));
  }

 private:
  struct HostThread {
    TimeSum* busy;
    Signal busy_signal;
    Time free_at{};
  };

  /// Requests that wait for their times, which must not decrease.
  class Line {
   public:
    Line(EventQueue& event_queue, Handler handler);
    void add(HostRequest& request, Time due);

   private:
    Handler handler_;
    Fifo<std::pair<Time, HostRequest*>> waiting_;
    Timer timer_;
  };

  /// Returns the end of the work.
  Time book(Time work);

  const EventQueue& event_queue_;
  HostSoftware software_;
  std::vector<HostThread> threads_;
  Line submissions_;
  Line completions_;
};

}  // namespace ssdtlm
