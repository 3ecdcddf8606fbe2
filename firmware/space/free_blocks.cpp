#include "firmware/space/free_blocks.hpp"

#include <algorithm>

#include "firmware/superblocks/superblocks.hpp"
#include "hw/base/nand_limits.hpp"

namespace ssdtlm {
namespace {

const FlagSetting wear_dynamic{
    {.key = "wear.dynamic",
     .initial = "false",
     .description = "Dynamic wear levelling: the host's data goes to the least worn free block of "
                    "its plane, and copied data, which is colder, to the most worn."}};

bool maps_in_slc(const Superblocks* superblocks) {
  return superblocks != nullptr && superblocks->map().shape().word_line > 1;
}

}  // namespace

PoolCommons::PoolCommons(FirmwareContext& context, std::uint32_t for_map)
    : geometry(context.geometry),
      map_blocks(for_map),
      factory_bad(context.factory_bad.most_per_plane()),
      stand_ins(context.superblocks != nullptr
                    ? 0
                    : most_grown_bad_blocks_per_plane(context.settings, geometry)),
      dynamic_levelling(context.settings.get(wear_dynamic)),
      superblocks(context.superblocks),
      handles(context.handles),
      persistent_handles(context.fdp.persistent_handles),
      cache(SlcCacheSize::of(context)),
      free_blocks(context.signals, "firmware.space.free_blocks",
                  std::uint64_t{geometry.blocks_per_plane - factory_bad} * geometry.planes),
      retired_blocks(context.signals, "firmware.space.retired_blocks") {}

Region Region::for_data(const PoolCommons& commons, std::uint32_t host_streams) {
  const std::uint32_t all = commons.geometry.blocks_per_plane;
  const std::uint32_t others =
      commons.factory_bad + commons.stand_ins + commons.map_blocks + commons.cache.fixed;
  Region region{.blocks = all - std::min(all, others),
                .host_streams = host_streams,
                .isolated_streams = commons.persistent_handles,
                .of_map = false,
                .block_pages = commons.geometry.pages_per_block,
                .cache = commons.cache};
  if (commons.superblocks == nullptr) return region;
  const StripeLayout& layout = commons.superblocks->map().layout(false);
  region.program_unit = layout.unit();
  if (layout.unit() > 1) region.units = &layout;
  return region;
}

Region Region::for_map(const PoolCommons& commons) {
  const bool slc = maps_in_slc(commons.superblocks);
  return {.blocks = commons.map_blocks,
          .host_streams = 1,
          .of_map = true,
          .block_pages = slc ? commons.superblocks->map().layout(true).pages()
                             : commons.geometry.pages_per_block,
          .slc = slc};
}

std::uint32_t Region::map_block_pages(const FirmwareContext& context) {
  return maps_in_slc(context.superblocks) ? context.superblocks->map().layout(true).pages()
                                          : context.geometry.pages_per_block;
}

// In a plane without room for one stream, all blocks of the region are candidates but the reserve
// and the open blocks of the other streams, the collector's among them. The plane is
// stuck only if no candidate would gain a program unit.
std::uint64_t Region::most_valid_slots(const Geometry& geometry) const {
  const std::uint32_t set_aside = PoolCommons::reserved_blocks + open_blocks();
  if (blocks <= set_aside) return 0;
  const std::uint64_t least_without_gain =
      std::uint64_t{block_pages - program_unit} * geometry.slots_per_page + 1;
  return (blocks - set_aside) * least_without_gain - 1;
}

FreeBlocks::FreeBlocks(FirmwareContext& context, PoolCommons& commons, PlaneId plane)
    : commons_(commons),
      factory_bad_(context.factory_bad.of(plane)),
      unused_(context.geometry.blocks_per_plane - commons.factory_bad) {
  context.factory_bad.when_known([this] {
    while (erased_.size() < commons_.map_blocks) erased_.push(take_unused());
  });
}

std::uint32_t FreeBlocks::take(bool for_cold_data, bool for_map) {
  if (size() == 0) throw Fault("garbage collection needs a free block, and its plane has none");
  commons_.free_blocks.down();
  const bool most_worn = commons_.dynamic_levelling && for_cold_data && !erased_.empty();
  if (unused_ != 0 && !most_worn && (!for_map || erased_.empty())) return take_unused();
  return commons_.dynamic_levelling ? take_by_wear(most_worn) : erased_.pop();
}

std::uint32_t FreeBlocks::take_by_wear(bool most_worn) {
  if (!by_wear_) {
    by_wear_.emplace();
    for (std::size_t index = 0; index < erased_.size(); ++index)
      by_wear_->emplace(blocks_[erased_[index]].erases, front_place_ + index);
  }
  const auto chosen =
      most_worn ? by_wear_->lower_bound({by_wear_->rbegin()->first, 0}) : by_wear_->begin();
  const std::uint64_t place = chosen->second;
  by_wear_->erase(chosen);
  if (place != front_place_) {
    const std::uint32_t erases = blocks_[erased_.front()].erases;
    by_wear_->erase({erases, front_place_});
    by_wear_->emplace(erases, place);
    std::swap(erased_.front(), erased_[place - front_place_]);
  }
  ++front_place_;
  return erased_.pop();
}

std::uint32_t FreeBlocks::take_unused() {
  --unused_;
  while (std::ranges::binary_search(factory_bad_, static_cast<std::uint32_t>(blocks_.size()))) {
    blocks_.push_back({.state = BlockInfo::State::retired, .bad = true});
  }
  blocks_.emplace_back();
  return static_cast<std::uint32_t>(blocks_.size() - 1);
}

void FreeBlocks::put(std::uint32_t block) {
  const std::uint32_t erases = ++blocks_[block].erases;
  if (most_erases_) most_erases_ = std::max(*most_erases_, erases);
  if (by_wear_) by_wear_->emplace(erases, front_place_ + erased_.size());
  erased_.push(block);
  commons_.free_blocks.up();
}

void FreeBlocks::mark_bad(std::uint32_t block) {
  blocks_[block].bad = true;
  if (most_erases_ == blocks_[block].erases) most_erases_.reset();
}

std::uint32_t FreeBlocks::most_erases() {
  if (most_erases_) return *most_erases_;
  std::uint32_t most = 0;
  for (const BlockInfo& block : blocks_) {
    if (!block.bad) most = std::max(most, block.erases);
  }
  most_erases_ = most;
  return most;
}

void FreeBlocks::withdraw(std::uint32_t used, const std::vector<std::uint32_t>& blocks) {
  while (blocks_.size() < used) erased_.push(take_unused());
  for (std::size_t left = erased_.size(); left != 0; --left) {
    const std::uint32_t block = erased_.pop();
    if (std::ranges::binary_search(blocks, block)) {
      commons_.free_blocks.down();
    } else {
      erased_.push(block);
    }
  }
}

void FreeBlocks::wear(const std::function<std::uint32_t()>& erases) {
  blocks_.reserve(commons_.geometry.blocks_per_plane);
  while (unused_ != 0) erased_.push(take_unused());
  for (const std::uint32_t block : erased_) blocks_[block].erases = erases();
}

void FreeBlocks::persist(Archive& archive) {
  archive.list(blocks_, [&](BlockInfo& block) {
    archive(block.state, block.bad, block.stream, block.of_map, block.valid, block.programmed,
            block.erases, block.filled_at);
  });
  archive(unused_, erased_);
  for (BlockInfo& block : blocks_) {
    if (commons_.superblocks != nullptr) archive(block.slc, block.of_cache);
    if (commons_.has_computed_blocks) archive(block.computed);
  }
  archive.require(blocks_.size() + unused_ <= commons_.geometry.blocks_per_plane &&
                      std::ranges::all_of(
                          erased_, [this](std::uint32_t block) { return block < blocks_.size(); }),
                  "a plane has other blocks");
}

}  // namespace ssdtlm
