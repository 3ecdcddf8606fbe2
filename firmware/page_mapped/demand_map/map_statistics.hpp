#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "firmware/page_mapped/demand_map/map_shape.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// Why a translation page is read or written. `gc` is the collection of a block of data.
enum class MapCause : std::uint8_t { load, write_back, gc, trim, idle };

/// What a command waits for on a miss.
enum class MissPhase : std::uint8_t { queue, write_back, load };

/// The results of a demand-paged map. It only observes, so its tables cost the drive no RAM.
class MapStatistics {
 public:
  MapStatistics(FirmwareContext& context, MapShape shape);

  /// `item` is what the cache would have had to hold: an entry's or a page's number.
  void looked_up(Purpose purpose, std::uint32_t item, bool hit);
  /// Some of a request's lookups have ended. It counts as a hit until one misses.
  void served(std::uint64_t request, Purpose purpose, bool hit);
  /// From here on, every entry and every request is new.
  void restart();

  void evicted(bool dirty) { ++*evictions_[dirty ? 1 : 0]; }
  void page_read(MapCause cause) { ++*page_reads_[raw(cause)]; }
  void page_written(MapCause cause) { ++*page_writes_[raw(cause)]; }

  /// Runs `wait`, and counts its time.
  template <class Wait>
  void timed(Task& task, MissPhase phase, Wait wait) {
    const Time start = task.now();
    wait();
    *times_[raw(phase)] += task.now() - start;
  }

 private:
  /// Hits and misses, of reads and of writes.
  struct Outcomes {
    std::array<std::uint64_t*, 2> hits;
    std::array<std::uint64_t*, 2> misses;
  };
  struct RecentRequest {
    std::uint64_t id = no_request;
    bool missed = false;
  };

  static Outcomes declare_outcomes(Statistics& results, const std::string& prefix,
                                   const std::string& ratio);
  void declare_overheads(Statistics& results);

  std::uint32_t words_;
  AddressTable<std::uint64_t> touched_;
  std::vector<RecentRequest> recent_;
  std::uint64_t& lookups_;
  Outcomes by_lookup_;
  Outcomes by_request_;
  std::uint64_t& first_touches_;
  std::array<std::uint64_t*, 2> evictions_{};
  std::array<std::uint64_t*, 5> page_reads_{};
  std::array<std::uint64_t*, 5> page_writes_{};
  std::array<TimeSum*, 3> times_{};
};

}  // namespace ssdtlm
