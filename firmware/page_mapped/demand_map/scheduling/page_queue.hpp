#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "firmware/page_mapped/demand_map/pager.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {

/// Translation pages that wait, in order, for one of at most `depth` threads.
class PageQueue {
 public:
  struct Item {
    std::uint32_t page;
    MapCause cause;
    std::uint64_t request;  ///< That its flash operations are shown under.
    Join* join = nullptr;
  };
  using Work = std::function<void(Task&, const Item&)>;

  /// `duty` names its threads, and `signal` its length in the waveform.
  PageQueue(FirmwareContext& context, const char* duty, const std::string& signal,
            std::uint32_t depth, Work work)
      : hal_(context.hal),
        duty_(duty),
        depth_(depth),
        work_(std::move(work)),
        length_(context.signals.declare({signal})) {}

  void push(Item item) {
    if (item.join != nullptr) item.join->expect();
    items_.push(item);
    length_.set(++unfinished_);
    if (threads_ == depth_) return;
    hal_.start({TrafficClass::map, duty_, threads_++}, [this](Task& task) { serve(task); });
  }

 private:
  void serve(Task& task) {
    while (!items_.empty()) {
      const Item item = items_.pop();
      task.serve(item.request, task.breakdown());
      work_(task, item);
      length_.set(--unfinished_);
      if (item.join != nullptr) item.join->done();
    }
    --threads_;
  }

  Hal& hal_;
  const char* duty_;
  std::uint32_t depth_;
  Work work_;
  Fifo<Item> items_;
  std::uint32_t threads_ = 0;
  std::uint32_t unfinished_ = 0;
  Signal length_;
};

}  // namespace ssdtlm
