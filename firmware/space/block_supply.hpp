#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "firmware/space/free_blocks.hpp"
#include "firmware/space/refresher.hpp"

namespace ssdtlm {

class RecoveryScan;

/// A drive's erase blocks, before anyone organizes them: which are free, bad and how worn. It knows
/// nothing of open blocks, valid slots or GC. Each space takes blocks from it and puts them back,
/// and decides for itself how it groups, fills and reclaims them.
struct BlockSupply {
  /// `map_blocks` of each plane are for translation pages.
  BlockSupply(FirmwareContext& context, std::uint32_t map_blocks);
  BlockSupply(const BlockSupply&) = delete;
  BlockSupply& operator=(const BlockSupply&) = delete;

  /// After a power cut: leaves only the erased blocks free, and gives all their wear back.
  void withdraw_used_blocks(const RecoveryScan& scan);

  void persist(Archive& archive);

  PoolCommons commons;
  std::deque<FreeBlocks> planes;
  std::unique_ptr<Refresher> refresher;
};

}  // namespace ssdtlm
