#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "firmware/core/metered_table.hpp"
#include "firmware/hal/turnstile.hpp"
#include "firmware/space/slot_owner.hpp"

namespace ssdtlm {

class FlashSpace;
class RecoveryScan;

/// What the firmware saves for recovery, as a fixed number of records of one slot each. They are
/// written among the data and collected like it, so they take no blocks of their own, and a record
/// that is never written takes nothing.
class RecordStore final : public SlotOwner {
 public:
  struct Record {
    std::uint32_t number;
    Data contents;
  };

  /// Lets one thread at a time save some records, so that no older contents overtake newer ones.
  class Lock {
   public:
    [[nodiscard]] bool held() const { return held_ || !line_.empty(); }
    void take(Task& task) {
      line_.pass(task, {Stage::lock_wait, TrafficClass::map}, "an earlier save of its records",
                 [this] { return !held_; });
      held_ = true;
    }
    void release() {
      held_ = false;
      line_.signal();
    }

   private:
    Turnstile line_;
    bool held_ = false;
  };

  /// In the spare areas, the records have the addresses from `first_address` on.
  RecordStore(FirmwareContext& context, FlashSpace& space, std::uint32_t first_address,
              std::uint32_t count);

  [[nodiscard]] std::uint32_t size() const { return count_; }

  /// Fills in the contents, which are zeros until the first write.
  void read(Task& task, std::span<Record> records);
  /// Returns when they are in flash.
  void write(Task& task, std::span<Record> records);
  void relocate(Task& task, std::span<const Move> moves) override;

  /// Of those that have been written.
  [[nodiscard]] std::vector<SlotId> slots() const;
  /// After a power cut: takes the records out of the scan, once the space has adopted that.
  void adopt(Task& task, RecoveryScan& scan);

  void persist(Archive& archive) { archive(places_); }

 private:
  FirmwareContext& context_;
  FlashSpace& space_;
  std::uint32_t first_address_;
  std::uint32_t count_;
  MeteredTable<std::uint32_t> places_;  ///< The complement of each record's slot.
};

}  // namespace ssdtlm
