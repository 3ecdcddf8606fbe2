#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "firmware/core/ftl.hpp"
#include "firmware/zones/zone.hpp"
#include "firmware/zones/zone_journal.hpp"

namespace ssdtlm {

/// Takes the zones' data into the flash. A zone gathers a program unit in a buffer of its own,
/// which then waits in the write buffer until a thread has programmed it. There are only as many of
/// those buffers as zones may be open, so the tail of a closed zone is parked in the journal when
/// another needs its place.
class ZoneWriter {
 public:
  /// `taken` hears of each superblock that a zone gets.
  ZoneWriter(FirmwareContext& context, const ZonePlan& plan, std::vector<Zone>& zones,
             ZoneBlocks& blocks, ZoneJournal& journal, std::function<void(PageAddress)> taken);

  /// The write buffer, which can be sized only once all tables are. With none, a write is durable
  /// when it returns.
  void set_buffer(std::uint64_t bytes);

  /// The pieces follow one another from `sector` of the zone on. It waits until all before them
  /// have come.
  void write(Task& task, std::uint32_t number, std::uint32_t sector, std::span<Piece> pieces);
  /// Pads the rest of a zone that has data, and waits until all of it is in flash.
  void finish(Task& task, std::uint32_t number);
  /// Drops the tail and begins the next generation, once the programs have ended. Returns the
  /// superblocks that it had.
  std::vector<PageAddress> clear(Task& task, std::uint32_t number);

  /// Returns when what these zones hold now is durable, and the journal's table too.
  void save(Task& task, std::span<const std::uint32_t> numbers);
  void save_all(Task& task);
  void park_all(Task& task);

 private:
  template <class Condition>
  static void watch(Task& task, Zone& zone, const char* reason, Condition done);
  void enter(Task& task, Zone& zone);
  void leave(Zone& zone);

  void take_buffer(Task& task, std::uint32_t number);
  void drop_buffer(std::uint32_t number);
  /// Of the zones whose buffers nobody is using, the one written least recently.
  [[nodiscard]] std::optional<std::uint32_t> zone_to_park() const;
  void park(Task& task, std::uint32_t number);
  /// Moves the program units that end by that page to the write buffer.
  void hand_over(Task& task, std::uint32_t number, std::uint32_t end);

  void kick(std::uint32_t number);
  void work(Task& task, std::uint32_t number);
  void program_unit(Task& task, std::uint32_t number);
  void unit_ended(std::uint32_t number, std::uint32_t first);
  [[nodiscard]] std::uint32_t durable(std::uint32_t number) const;
  [[nodiscard]] ZoneJournal::Change unsaved_tail(std::uint32_t number) const;
  [[nodiscard]] std::uint64_t unwritten_bytes(const std::set<LogicalUnit>& being_programmed) const;

  Hal& hal_;
  const ZonePlan& plan_;
  std::vector<Zone>& zones_;
  ZoneBlocks& blocks_;
  ZoneJournal& journal_;
  std::function<void(PageAddress)> taken_;
  std::uint32_t most_buffers_;
  std::uint32_t most_threads_;  ///< For each zone.
  std::uint64_t most_pages_ = 0;
  bool write_through_ = false;

  std::set<std::uint32_t> buffered_;  ///< The zones that have a buffer.
  std::set<std::uint32_t> draining_;  ///< Those with pages in the write buffer.
  bool parking_ = false;
  std::uint64_t writes_ = 0;
  Turnstile for_buffer_;
  Turnstile for_room_;
  Gauge pages_;
  Cost flash_op_;
  std::uint64_t& stalls_;
  std::uint64_t& parked_;
  std::uint64_t& padding_pages_;
  std::uint64_t& absorbed_bytes_;
};

}  // namespace ssdtlm
