#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "firmware/space/record_store.hpp"

namespace ssdtlm {

/// Keeps the erase counts and the grown bad blocks across a power cut.
///
/// A programmed block has its count in its spare areas. For an erased one the saved table tells: a
/// block that it lists as programmed has been erased once more. So the table need only be saved
/// when a block goes bad, or when GC takes a victim that was filled after the last save.
///
/// A save waits for room like a write of the host, so GC cannot wait for it. A cut between the two
/// loses that one erase or failure.
class SavedBlockTable {
 public:
  static std::uint32_t records_needed(const Geometry& geometry);

  /// It takes the last records of the store.
  SavedBlockTable(FirmwareContext& context, RecordStore& store, std::deque<FreeBlocks>& planes);

  void will_erase(PageAddress block);
  /// The block has failed, or has been retired.
  void went_bad(PageAddress block);
  /// The next flush saves all of it.
  void make_all_due();
  /// Returns when all that it has been told is in flash.
  void flush(Task& task);

  /// After a power cut: tells the scan each block's erases, and which are bad. Nothing is saved
  /// until the drive starts again.
  void recover(Task& task, RecoveryScan& scan);

  void persist(Archive& archive);

 private:
  /// What a record holds of each block.
  struct Entry {
    std::uint32_t erases : 29;
    std::uint32_t programmed : 1;
    std::uint32_t bad : 1;
    std::uint32_t retired : 1;
  };

  [[nodiscard]] std::size_t index_of(PageAddress block) const {
    return std::size_t{raw(block.plane)} * context_.geometry.blocks_per_plane + block.block;
  }
  [[nodiscard]] std::vector<WornBlock> worn_blocks() const;
  void make_due(std::size_t block);
  void start_saving();
  Data encode(std::uint32_t record);

  FirmwareContext& context_;
  RecordStore& store_;
  std::deque<FreeBlocks>& planes_;
  std::uint32_t per_record_;
  std::uint32_t first_record_;
  std::vector<bool> covered_;       ///< By block: its record lets recovery infer its next erase.
  std::vector<std::uint32_t> due_;  ///< Records, counted from its first.
  std::uint64_t saved_at_ = 0;      ///< In host writes.
  RecordStore::Lock lock_;
  bool save_wanted_ = false;
  bool job_running_ = false;
  bool recovering_ = false;
  std::uint64_t& records_written_;
};

}  // namespace ssdtlm
