#include "firmware/log_block/good_blocks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "firmware/core/costs.hpp"
#include "hw/base/nand_limits.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {

GoodBlocks::GoodBlocks(FirmwareContext& context)
    : context_(context),
      flash_op_(context.cost(flash_op_cycles)),
      unused_(context.geometry.planes),
      stand_in_(context.geometry.planes * context.geometry.blocks_per_plane),
      replaced_(context.statistics.counter("log.blocks_replaced",
                                           "Blocks that failed, and gave way to a stand-in.")) {
  const Geometry& geometry = context.geometry;
  const std::uint32_t grown = most_grown_bad_blocks_per_plane(context.settings, geometry);
  const std::uint32_t aside = grown + context.factory_bad.most_per_plane();
  if (aside >= geometry.blocks_per_plane) return;
  per_plane_ = geometry.blocks_per_plane - aside;
  context.claim_ram(std::uint64_t{aside} * geometry.planes * sizeof(std::uint32_t));
  if (grown != 0) programmed_.resize(geometry.pages());
  context.factory_bad.when_known([this] { avoid_factory_bad_blocks(); });
}

void GoodBlocks::avoid_factory_bad_blocks() {
  const Geometry& geometry = context_.geometry;
  for (std::uint32_t plane = 0; plane < geometry.planes; ++plane) {
    const std::vector<std::uint32_t>& bad = context_.factory_bad.of(PlaneId{plane});
    for (std::uint32_t block = per_plane_; block < geometry.blocks_per_plane; ++block) {
      if (!std::ranges::binary_search(bad, block)) unused_[plane].push_back(block);
    }
    for (const std::uint32_t block : bad) {
      if (block < per_plane_)
        stand_in_.at(block * geometry.planes + plane) = take_stand_in(PlaneId{plane});
    }
  }
}

PageAddress GoodBlocks::address(FlashPage at) const {
  const std::uint32_t planes = context_.geometry.planes;
  const std::uint32_t stand_in = stand_in_.get(at.block);
  return {PlaneId{at.block % planes}, stand_in != 0 ? stand_in : at.block / planes, at.page};
}

std::uint32_t GoodBlocks::take_stand_in(PlaneId plane) {
  std::vector<std::uint32_t>& unused = unused_[raw(plane)];
  if (unused.empty()) {
    throw Fault(
        fmt::format("plane {} has more bad blocks than nand.grown_bad_blocks allows", raw(plane)));
  }
  const std::uint32_t block = unused.back();
  unused.pop_back();
  return block;
}

void GoodBlocks::changed(const PlannedStep& step) {
  if (programmed_.empty()) return;
  const std::uint32_t pages = context_.geometry.pages_per_block;
  const auto first = programmed_.begin() + std::ptrdiff_t{step.to.block} * pages;
  if (step.kind == PlannedStep::Kind::erase) {
    std::fill_n(first, pages, false);
  } else {
    first[step.to.page] = true;
  }
}

void GoodBlocks::run(Task& task, FlashBatch& batch) const {
  task.spend(flash_op_, batch.size());
  task.settle();
  batch.run();
}

void GoodBlocks::replace(Task& task, std::uint32_t block) {
  const Geometry& geometry = context_.geometry;
  FlashBatch reads(context_.hal, task);
  for (std::uint32_t page = 0; page < geometry.pages_per_block; ++page) {
    if (!programmed_[std::size_t{block} * geometry.pages_per_block + page]) continue;
    FlashOp& op = reads.add(FlashCommand::read, Cause::bad_block, address({block, page}));
    op.first_sector = 0;
    op.sectors = geometry.sectors_per_page();
  }
  run(task, reads);

  const PlaneId plane{block % geometry.planes};
  for (bool failed = true; failed;) {
    const std::uint32_t stand_in = take_stand_in(plane);
    FlashBatch programs(context_.hal, task);
    for (std::size_t index = 0; index < reads.size(); ++index) {
      const PageAddress to{plane, stand_in, reads[index].address.page};
      programs.add(FlashCommand::program, Cause::bad_block, to).slots = reads[index].slots;
    }
    run(task, programs);
    ++replaced_;
    // After one failure in a block, every later program fails too.
    failed = programs.size() != 0 && programs[programs.size() - 1].failed;
    if (!failed) stand_in_.at(block) = stand_in;
  }
}

void GoodBlocks::persist(Archive& archive) {
  for (std::vector<std::uint32_t>& unused : unused_) archive(unused);
  archive.table(stand_in_);
  const std::size_t pages = programmed_.size();
  archive(programmed_);
  archive.require(programmed_.size() == pages, "the drive has other pages");
}

}  // namespace ssdtlm
