#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>

#include "hw/nvme/logs.hpp"

namespace ssdtlm::nvme {

/// Pairs asynchronous events with the host's requests for them. Once an event is reported, those of
/// its log page are masked until the host reads that.
class AsyncEvents {
 public:
  struct Request {
    Command command;
    std::uint64_t tag;
  };
  struct Event {
    std::uint8_t type;
    std::uint8_t information;
    LogPage log;
  };
  struct Report {
    Request request;
    std::uint32_t result;
  };

  /// False if the host has too many outstanding.
  bool add(const Request& request) {
    if (requests_.size() == most_event_requests) return false;
    requests_.push_back(request);
    return true;
  }

  std::optional<Request> withdraw(std::uint16_t id) {
    const auto found =
        std::ranges::find_if(requests_, [&](const Request& one) { return one.command.id == id; });
    if (found == requests_.end()) return {};
    const Request request = *found;
    requests_.erase(found);
    return request;
  }

  void raise(const Event& event) {
    if (masked_.insert(event.log).second) events_.push_back(event);
  }

  /// The host has read that page.
  void clear(LogPage log) {
    masked_.erase(log);
    std::erase_if(events_, [&](const Event& event) { return event.log == log; });
  }

  std::optional<Report> take_report() {
    if (requests_.empty() || events_.empty()) return {};
    const Event event = events_.front();
    const Report report{requests_.front(), static_cast<std::uint32_t>(event.log) << 16U |
                                               std::uint32_t{event.information} << 8U | event.type};
    events_.pop_front();
    requests_.pop_front();
    return report;
  }

 private:
  std::deque<Request> requests_;
  std::deque<Event> events_;
  std::set<LogPage> masked_;
};

}  // namespace ssdtlm::nvme
