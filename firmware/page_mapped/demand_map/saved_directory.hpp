#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "firmware/page_mapped/demand_map/translation_pages.hpp"

namespace ssdtlm {

/// The record that a demand-paged map saves now and then, so that recovery can take the translation
/// pages' word for most blocks instead of scanning them (DFTL, §3.3).
///
/// It lives in pages that follow the map's own, in two sets that are written in turn, so that a cut
/// leaves one of them whole.
class SavedDirectory {
 public:
  /// The state at one instant.
  struct Record {
    /// A full block of data, all of whose valid slots the translation pages in flash lead to.
    struct Block {
      std::uint16_t erases;
      std::uint32_t number;  ///< In the numbers of its slots.
    };

    std::uint64_t host_writes = 0;
    std::vector<std::optional<Block>> blocks;  ///< By plane and block.
    std::vector<std::uint32_t> dirty;          ///< Keys whose entries in flash are out of date.
  };

  /// Of both sets; zero if the settings ask for no record.
  static std::uint32_t pages_needed(const FirmwareContext& context, MapShape shape);

  SavedDirectory(FirmwareContext& context, MapShape shape, TranslationPages& pages);

  void changed(Mapping mapping) { dirty_[raw(mapping.key)] = mapping.slot; }
  void written(std::uint32_t page, const TranslationImage& image);

  /// Starts a job that saves, if the interval has passed.
  void save_if_due();
  void save_if_outdated(Task& task);
  void save(Task& task);
  /// The newest whole record. The scan must have scanned the translation blocks.
  std::optional<Record> load(Task& task, RecoveryScan& scan);

  void persist(Archive& archive);

 private:
  [[nodiscard]] Record take_record() const;
  [[nodiscard]] std::uint32_t first_page(std::uint32_t generation) const {
    return shape_.pages() + generation % 2 * set_pages_;
  }
  /// Returns the generation of the set that begins there, or zero if it is not whole.
  std::uint32_t read_set(Task& task, RecoveryScan& scan, std::uint32_t first,
                         std::vector<std::uint32_t>& words);

  FirmwareContext& context_;
  MapShape shape_;
  TranslationPages& pages_;
  std::uint32_t set_pages_;
  std::uint64_t interval_;                 ///< In mapping units.
  std::map<std::uint32_t, SlotId> dirty_;  ///< Stands for the dirty bits of the cache.
  std::uint32_t generation_ = 0;
  std::uint64_t saved_at_ = 0;
  bool saving_ = false;
  std::uint64_t& saves_;
  std::uint64_t& pages_written_;
};

}  // namespace ssdtlm
