#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>

#include "firmware/space/flash_space.hpp"
#include "firmware/space/record_store.hpp"

namespace ssdtlm {

/// Makes trims durable. A trim changes only the map, so a scan would find the old data again.
///
/// A flush therefore saves, for each stretch of addresses that has had a trim, a bitmap of those
/// that are unmapped, with the sequence number of the last write before. Recovery drops the
/// versions that are no newer. A later write has a higher number, so it need not change the record.
class TrimRecords {
 public:
  /// Tells for each address from `first` on whether it has no slot. It may block.
  using FindUnmapped = std::function<void(Task&, std::uint32_t first, std::span<bool> unmapped)>;

  static std::uint32_t records_needed(const Geometry& geometry, std::uint64_t addresses);

  /// It takes the first records of the space.
  TrimRecords(FirmwareContext& context, FlashSpace& space, std::uint32_t addresses,
              FindUnmapped find_unmapped);

  /// These addresses have just been unmapped.
  void trimmed(std::uint32_t first, std::uint32_t count);
  /// Returns when all trims so far are in flash.
  void flush(Task& task);
  /// After a power cut: drops from the scan what was trimmed.
  void recover(Task& task, RecoveryScan& scan) const;

 private:
  /// By the sector of the records: a bit for each of its stretches.
  using Unsaved = std::map<std::uint32_t, std::uint8_t>;

  void save(Task& task, const Unsaved& unsaved);
  void update(Task& task, Data& record, std::uint32_t sector, std::uint8_t stretches,
              std::uint64_t sequence);

  FirmwareContext& context_;
  FlashSpace& space_;
  std::uint32_t addresses_;
  std::uint32_t record_sectors_;
  FindUnmapped find_unmapped_;
  Unsaved unsaved_;
  RecordStore::Lock lock_;
  std::uint64_t& records_written_;
};

}  // namespace ssdtlm
