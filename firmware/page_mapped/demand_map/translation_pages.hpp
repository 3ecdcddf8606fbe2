#pragma once

#include <cstdint>
#include <vector>

#include "firmware/core/metered_table.hpp"
#include "firmware/page_mapped/demand_map/sweep_detector.hpp"
#include "firmware/page_mapped/demand_map/translation_image.hpp"
#include "firmware/space/flash_space.hpp"

namespace ssdtlm {

class SavedDirectory;

/// The translation blocks, and the global translation directory (GTD) that says where in them each
/// translation page is.
class TranslationPages final : public SlotOwner {
 public:
  /// The blocks of each plane that so many translation pages take, with their spare.
  static std::uint32_t blocks_needed(const FirmwareContext& context, std::uint64_t pages);

  TranslationPages(FirmwareContext& context, std::uint32_t pages, std::uint32_t blocks,
                   FlashSpace& data);

  /// The blocks of data.
  [[nodiscard]] FlashSpace& data() const { return data_; }

  /// As FlashSpace::borrow_from.
  void borrow_up_to(std::uint64_t slots) { space_.borrow_from(data_, slots); }

  /// One thread at a time reads or writes a page, in the order in which they asked.
  class Lock {
   public:
    Lock(TranslationPages& pages, Task& task, std::uint32_t page);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    TranslationPages& pages_;
    Task& task_;
    std::uint32_t page_;
    bool granted_ = false;
  };

  /// Whether nothing of the page was ever written, or is about to be.
  [[nodiscard]] bool blank(std::uint32_t page) const {
    return gtd_.is_zero(page) && !staged(page) && !locked_[page];
  }
  [[nodiscard]] bool needs_read(std::uint32_t page) const {
    return !gtd_.is_zero(page) && !staged(page);
  }

  /// Keeps a whole new image in a buffer until the page's next `write`.
  void stage(std::uint32_t page, TranslationImage image);
  [[nodiscard]] bool staged(std::uint32_t page) const { return find_staged(page) != staged_.end(); }

  /// It needs the page's lock, as does `write`.
  TranslationImage read(Task& task, std::uint32_t page);
  /// `evicting` says that the cache is making room.
  void write(Task& task, std::uint32_t page, TranslationImage image, bool evicting = false);

  void relocate(Task& task, std::span<const Move> moves) override;

  struct Staged {
    std::uint32_t page;
    TranslationImage image;
  };
  /// Writes, for recovery, pages that nobody else uses meanwhile, side by side.
  void write_all(Task& task, std::span<Staged> pages);

  /// It hears of every entry that changes, and of every page that is written.
  void report_to(SavedDirectory& saved) { saved_ = &saved; }
  void changed(Mapping mapping) {
    if (saved_ != nullptr) report(mapping);
  }
  /// As those of FlashSpace, for so many pages from the first on.
  [[nodiscard]] bool can_compute(bool steady, std::uint32_t pages) const {
    return space_.can_compute(steady, pages);
  }
  void compute(std::uint32_t pages);
  /// After a power cut: takes over the translation blocks, and rebuilds the GTD.
  void recover(Task& task, RecoveryScan& scan);

  void persist(Archive& archive);

 private:
  void report(Mapping mapping);
  void add_slots(Scratch<Slot>& slots, std::uint32_t page, TranslationImage image);
  void append(Task& task, Cause cause, std::span<Slot> slots, Spread spread = {});
  [[nodiscard]] std::vector<Staged>::const_iterator find_staged(std::uint32_t page) const;
  void unstage(std::uint32_t page);
  void invalidate_page(SlotId first);

  const FirmwareContext& context_;
  const Geometry& geometry_;
  std::uint32_t flash_planes_;
  FlashSpace& data_;
  FlashSpace space_;
  MeteredTable<std::uint32_t> gtd_;  ///< The complement of each page's first slot.
  std::vector<bool> locked_;
  std::vector<Lock*> waiting_;
  std::vector<Staged> staged_;
  SweepDetector sweeps_;
  std::uint64_t versions_ = 0;
  SavedDirectory* saved_ = nullptr;
};

}  // namespace ssdtlm
