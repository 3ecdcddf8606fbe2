#pragma once

#include <span>

#include "firmware/page_mapped/demand_map/pager.hpp"

namespace ssdtlm {

/// Decides when, and on which threads, translation pages are loaded and written back.
class TranslationScheduler {
 public:
  virtual ~TranslationScheduler() = default;

  /// Whether a write of a whole unit loads its entry first.
  [[nodiscard]] virtual bool loads_for_overwrite() const = 0;
  /// The depth of its queues; zero if it has none.
  [[nodiscard]] virtual std::uint32_t queue_depth() const { return 0; }

  /// Returns when every need is met.
  virtual void fetch(Task& task, std::span<Miss> misses) = 0;
  /// The cache has grown beyond its size.
  virtual void make_room(Task& task) = 0;
  /// Returns when the pages are written.
  virtual void write(Task& task, const PageList& pages, MapCause cause) = 0;
  /// As those of MapStore.
  virtual void data_queue_emptied() {}
  virtual void release_batch() {}
};

using TranslationSchedulerFactory = Factory<TranslationScheduler, FirmwareContext&, Pager&>;

}  // namespace ssdtlm
