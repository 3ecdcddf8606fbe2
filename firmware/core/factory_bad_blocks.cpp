#include "firmware/core/factory_bad_blocks.hpp"

#include <utility>

#include <fmt/format.h>

#include "firmware/hal/flash_batch.hpp"
#include "hw/base/nand_limits.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {

FactoryBadBlocks::FactoryBadBlocks(const Environment& environment, bool hidden)
    : geometry_(environment.geometry),
      most_per_plane_(hidden ? 0 : factory_bad_blocks_per_plane(environment.settings, geometry_)),
      marked_(geometry_.planes) {}

void FactoryBadBlocks::when_known(std::function<void()> use) {
  if (most_per_plane_ == 0) return use();
  users_.push_back(std::move(use));
}

void FactoryBadBlocks::scan(Hal& hal, Task& task) {
  if (users_.empty()) return;
  for (std::uint32_t block = 0; block < geometry_.blocks_per_plane; ++block) {
    FlashBatch batch(hal, task);
    for (std::uint32_t plane = 0; plane < geometry_.planes; ++plane) {
      FlashOp& op = batch.add(FlashCommand::read, Cause::bad_block, {PlaneId{plane}, block});
      op.first_sector = op.sectors = 0;  // The spare area alone.
    }
    batch.run();
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const FlashOp& op = batch[index];
      if (op.slots.front().spare.kind == SlotKind::bad_block_mark) found(op.address);
    }
  }
  all_found();
}

void FactoryBadBlocks::found(PageAddress block) {
  std::vector<std::uint32_t>& marked = marked_[raw(block.plane)];
  if (marked.size() == most_per_plane_) {
    throw Fault(fmt::format("{} is marked bad, and nand.factory_bad_blocks allows no more there",
                            geometry_.block_name(block)));
  }
  marked.push_back(block.block);
}

void FactoryBadBlocks::all_found() {
  for (const auto& use : std::exchange(users_, {})) use();
}

}  // namespace ssdtlm
