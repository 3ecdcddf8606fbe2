#include "tb/stimulus/host/host_threads.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

const DurationSetting host_submit_time{
    {.key = "host.submit_time",
     .initial = "0s",
     .max = "1s",
     .description = "What a thread of the host spends on submitting a command. The presets "
                    "`io-uring` and `spdk` set this and the next two."}};
const DurationSetting host_completion_time{
    {.key = "host.completion_time",
     .initial = "0s",
     .max = "1s",
     .description = "What a thread of the host spends on a completion."}};
const DurationSetting host_software_latency{
    {.key = "host.software_latency",
     .initial = "0s",
     .max = "1s",
     .description = "Further time until the application sees a completion, such as for waking it. "
                    "It occupies no thread."}};
const CountSetting host_threads{
    {.key = "host.threads",
     .initial = "auto",
     .min = "1",
     .max = "256",
     .word = "auto",
     .description = "Threads of the host that all flows share. With `auto`, each flow and each "
                    "thread of fio has one of its own."}};

}  // namespace

HostSoftware::HostSoftware(const Settings& settings)
    : submission(settings.get(host_submit_time)),
      completion(settings.get(host_completion_time)),
      latency(settings.get(host_software_latency)) {
  if (submission + completion != Time{}) threads = settings.get32(host_threads);
}

HostThreads::HostThreads(HardwareContext& context, const HostSoftware& software,
                         std::uint32_t first, Handler submitted, Handler completed)
    : event_queue_(context.event_queue),
      software_(software),
      submissions_(context.event_queue, std::move(submitted)),
      completions_(context.event_queue, std::move(completed)) {
  for (std::uint32_t number = first; number < first + std::max(1U, software.threads); ++number) {
    threads_.push_back(
        {&context.statistics.utilization(
             fmt::format("host.threads.{}.utilization", number),
             "Share of the run in which this thread of the host submits or completes commands."),
         context.signals.declare_flag(fmt::format("host.thread{}_busy", number))});
  }
}

Time HostThreads::book(Time work) {
  HostThread& thread = *std::ranges::min_element(threads_, {}, &HostThread::free_at);
  const Time start = std::max(event_queue_.now(), thread.free_at);
  thread.free_at = later(start, work);
  *thread.busy += work;
  thread.busy_signal.pulse(start, thread.free_at);
  return thread.free_at;
}

HostThreads::Line::Line(EventQueue& event_queue, Handler handler)
    : handler_(std::move(handler)), timer_(event_queue, [this] {
        HostRequest& request = *waiting_.pop().second;
        if (!waiting_.empty()) timer_.fire_at(waiting_.front().first);
        handler_(request);
      }) {}

void HostThreads::Line::add(HostRequest& request, Time due) {
  if (waiting_.empty()) timer_.fire_at(due);
  waiting_.push({due, &request});
}

}  // namespace ssdtlm
