#include "firmware/space/block_supply.hpp"

#include <span>
#include <utility>
#include <vector>

#include "firmware/recovery/recovery_scan.hpp"

namespace ssdtlm {

BlockSupply::BlockSupply(FirmwareContext& context, std::uint32_t map_blocks)
    : commons(context, map_blocks), refresher(Refresher::make(context)) {
  commons.refresher = refresher.get();
  for (std::uint32_t plane = 0; plane < context.geometry.planes; ++plane)
    planes.emplace_back(context, commons, PlaneId{plane});
}

void BlockSupply::withdraw_used_blocks(const RecoveryScan& scan) {
  using Kind = RecoveryScan::Block::Kind;
  const Geometry& geometry = commons.geometry;
  std::vector<std::pair<PageAddress, std::uint32_t>> numbered;
  for (std::uint32_t plane = 0; plane < geometry.planes; ++plane) {
    const auto found =
        std::span(scan.blocks).subspan(scan.index_of({PlaneId{plane}}), geometry.blocks_per_plane);
    std::uint32_t used = 0;
    std::vector<std::uint32_t> taken;
    for (const RecoveryScan::Block& block : found) {
      if (block.kind == Kind::marked_bad) continue;
      if (block.kind != Kind::erased) taken.push_back(block.address.block);
      if (block.kind != Kind::erased || block.erases != 0) used = block.address.block + 1;
      if (block.number) numbered.emplace_back(block.address, *block.number);
    }
    FreeBlocks& free = planes[plane];
    free.withdraw(used, taken);
    for (std::uint32_t block = 0; block < used; ++block) {
      BlockInfo& info = free.table()[block];
      info.erases = found[block].erases;
      info.bad |= found[block].failed;
      if (found[block].kind != Kind::retired) continue;
      info.state = BlockInfo::State::retired;
      info.bad = true;
      info.programmed = geometry.pages_per_block;
      commons.retired_blocks.up();
    }
  }
  commons.numbers.restore(numbered);
}

void BlockSupply::persist(Archive& archive) {
  archive(commons.free_blocks, commons.retired_blocks, commons.numbers);
  for (FreeBlocks& plane : planes) archive(plane);
}

}  // namespace ssdtlm
