#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "firmware/recovery/recovery_figures.hpp"
#include "firmware/zones/zone.hpp"
#include "firmware/zones/zone_journal.hpp"

namespace ssdtlm {

/// Finds the zones' superblocks and write pointers after a power cut. A zone keeps its program
/// units up to the first that is not whole, and then the tail that the journal has for that place.
class ZoneRecovery {
 public:
  ZoneRecovery(FirmwareContext& context, const ZonePlan& plan, std::vector<Zone>& zones,
               ZoneBlocks& blocks, ZoneJournal& journal, Task& task);

  /// Returns the zones that were being filled up, or are full.
  std::vector<std::uint32_t> run();

 private:
  struct Found {
    PageAddress block;
    std::uint32_t index;  ///< In its zone.
    std::uint32_t generation;
  };

  /// The spare areas of these pages; nothing for one that is torn.
  std::vector<std::optional<Spare>> read(std::span<const PageAddress> pages, bool slc = false);
  std::vector<std::optional<Spare>> read_range(PageAddress block, std::uint32_t first,
                                               std::uint32_t end);
  std::vector<ZoneJournal::Header> read_first_pages();
  /// Of the first `most`, the pages in whole program units before the first gap.
  std::uint32_t whole_pages(PageAddress block, std::uint32_t most);
  /// Returns whether its last unit was padded.
  bool rebuild(std::uint32_t number, std::vector<Found>& found);
  void reopen(std::uint32_t number);

  FirmwareContext& context_;
  const ZonePlan& plan_;
  std::vector<Zone>& zones_;
  ZoneBlocks& blocks_;
  ZoneJournal& journal_;
  Task& task_;
  RecoveryFigures figures_;
  Cost flash_op_;
  std::map<std::uint32_t, std::vector<Found>> found_;  ///< By zone.
};

}  // namespace ssdtlm
