#include "firmware/space/flash_space.hpp"

#include <algorithm>
#include <functional>
#include <string>

#include "firmware/core/costs.hpp"
#include "firmware/core/placement_handles.hpp"
#include "firmware/recovery/recovery_scan.hpp"
#include "firmware/space/gc/by_stream.hpp"
#include "firmware/space/saved_block_table.hpp"
#include "firmware/superblocks/superblocks.hpp"
#include "hw/base/settings/former_value.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting gc_policy{
    {.key = "gc.policy",
     .initial = "greedy",
     .choices = Registry<VictimPolicyFactory>::names,
     .description = "How garbage collection chooses its victims; see `ssdtlm list gc`."}};

const ChoiceSetting gc_copy_to{
    {.key = "gc.copy_to",
     .initial = "scheme",
     .choices = one_of({"scheme", "current-block", "own-block"}),
     .description = "Where garbage collection puts its copies: in the block that the host's writes "
                    "are filling, as DFTL does, or in one of their own, which keeps cold data "
                    "apart."}};
const Registration<FormerValue> copies_had_their_own_block{{"gc.copy_to", "own-block"}};

const FlagSetting whole_stripes{
    {.key = "ftl.whole_stripes",
     .initial = "true",
     .description = "Keeps a compressed map compressible on many planes: slots are numbered by the "
                    "stripe that they were written in, at 8 bytes of RAM a block, and writes wait "
                    "for a plane that is being collected instead of passing it by."}};

SpaceUsage usage_of(const FirmwareContext& context, const std::vector<PlanePool>& pools) {
  SpaceUsage usage;
  for (const PlanePool& pool : pools) pool.count(usage);
  // What the superblocks keep out of sight.
  const Geometry& flash = context.flash;
  const std::uint32_t blocks = context.geometry.blocks_per_plane;
  const std::uint64_t of_one_block_each = std::uint64_t{flash.planes} * flash.slots_per_block();
  const std::uint32_t of_zones =
      context.superblocks == nullptr ? 0 : context.superblocks->zone_blocks();
  usage.bad += (flash.blocks_per_plane - blocks - of_zones) * of_one_block_each;
  usage.overhead += blocks * of_one_block_each - context.geometry.slots();
  return usage;
}

void report_usage(FirmwareContext& context, const std::string& prefix,
                  const std::function<SpaceUsage()>& usage) {
  const auto report = [&](const char* name, const char* description,
                          std::uint64_t SpaceUsage::*slots) {
    context.statistics.derived(prefix + name, description,
                               [=, page = context.geometry.slots_per_page](Time) {
                                 return Statistics::ratio(usage().*slots, page);
                               });
  };
  report("valid_pages", "Pages' worth of slots to which the map leads.", &SpaceUsage::valid);
  report("stale_pages", "Pages' worth of outdated slots and padding.", &SpaceUsage::stale);
  report("free_pages", "Erased pages.", &SpaceUsage::free);
  report("bad_pages", "Pages of bad blocks, and of the stand-ins of superblocks.",
         &SpaceUsage::bad);
  report("overhead_pages", "Pages for parity, and those that blocks in SLC mode go without.",
         &SpaceUsage::overhead);
}

}  // namespace

FlashSpace::FlashSpace(FirmwareContext& context, SlotOwner& owner,
                       std::shared_ptr<BlockSupply> supply, std::uint32_t host_streams)
    : context_(context),
      owner_(owner),
      supply_(std::move(supply)),
      region_(host_streams == 0 ? Region::for_map(supply_->commons)
                                : Region::for_data(supply_->commons, host_streams)),
      io_(context, pools_, supply_->commons),
      collector_(context, region_, io_, owner,
                 [this](PlaneId plane) {
                   wake_writers(plane);
                   if (supply_->refresher) supply_->refresher->advance(region_.of_map, plane);
                 }),
      chooser_(context, pools_, region_),
      padder_(context, region_, io_, [this](PlanePool& pool) { collector_.check(pool); }),
      writers_(context.superblocks == nullptr ? 1 : chooser_.lanes()),
      writers_of_plane_(context.geometry.planes),
      stalls_(context.statistics.counter(region_.prefix() + "gc.write_stalls",
                                         "Times that a write had to wait for free space.")),
      redirected_(context.statistics.counter(
          "space.redirected_pages",
          "Pages that went elsewhere, since their static plane "
          "or reclaim group, or their reserved dies, were full of valid data.")) {}

FlashSpace::FlashSpace(FirmwareContext& context, SlotOwner& owner, FlashSpace& data)
    : FlashSpace(context, owner, data.supply_, 0) {
  make_pools();
}

FlashSpace::FlashSpace(FirmwareContext& context, SlotOwner& owner, std::uint32_t host_streams,
                       std::uint32_t map_blocks, std::optional<RecordPlan> records)
    : FlashSpace(context, owner, std::make_shared<BlockSupply>(context, map_blocks), host_streams) {
  supply_->commons.copies_to_current = context.settings.get(gc_copy_to) == "current-block";
  supply_->commons.frees_reserve_early = gc_is_paced(context.settings);
  context.has_flash_space = true;
  // A scheme chooses a stream for each write, so the pages of a program unit gather here instead.
  if (host_streams > 1 && context.handles == nullptr) context.program_unit = 1;
  if (context.handles != nullptr) serve(*context.handles);
  if (records) keep_records(*records);
  context.require_spare(most_valid_slots());
  context.statistics.derived("space.free_blocks", "Blocks that are erased and not in use.",
                             [this](Time) { return supply_->commons.free_blocks.value(); });
  make_pools();

  const std::uint64_t usable =
      std::uint64_t{context.geometry.planes} * (region_.blocks - PoolCommons::reserved_blocks);
  context.statistics.constant(
      "space.usable_spare_blocks", "Blocks beyond the data, the map, the reserves and bad blocks.",
      usable - divide_up(context.units, context.geometry.slots_per_block()));
  context.at_start.emplace_back([this] { at_start_ = usage_of(context_, pools_); });
  report_usage(context, "space.at_start.", [this] { return at_start_; });
  report_usage(context, "space.at_end.", [this] { return usage_of(context_, pools_); });
}

FlashSpace::~FlashSpace() = default;

void FlashSpace::keep_records(RecordPlan plan) {
  constexpr unsigned erase_count_bits = 16;
  records_ = std::make_unique<RecordStore>(
      context_, *this, plan.first_address,
      plan.count + (plan.block_table ? SavedBlockTable::records_needed(context_.geometry) : 0));
  collector_.hand_records_to(*records_);
  if (plan.block_table)
    saved_table_ = std::make_unique<SavedBlockTable>(context_, *records_, supply_->planes);
  supply_->commons.saved_table = saved_table_.get();
  supply_->commons.erase_count = context_.spare_fields.add(erase_count_bits);
}

void FlashSpace::serve(PlacementHandles& handles) {
  handles.attach(
      {[this](PlacementId id) { return pools_[id.group].next_page(host_stream(id.handle)); },
       [this](Task& task, PlacementId id) {
         close_open_block(task, pools_[id.group], host_stream(id.handle));
       }});
  context_.at_start.emplace_back([this] { first_to_wake_ = 0; });
}

void FlashSpace::close_open_block(Task& task, PlanePool& pool, Stream stream) {
  FlashBatch batch(context_.hal, task);
  std::span<Slot> none;
  for (const PageAddress page : pool.give_up_open_block(stream))
    io_.add_program(batch, Cause::host, page, none);
  batch.run();
  for (std::size_t index = 0; index < batch.size(); ++index) io_.enter(batch[index], 0);
  collector_.check(pool);
}

void FlashSpace::wake_writers(PlaneId plane) {
  writers_of_plane_[raw(plane)].signal();
  for (Turnstile& line : std::span(writers_).subspan(first_to_wake_)) line.signal();
  for (Turnstile& line : std::span(writers_).first(first_to_wake_)) line.signal();
}

void FlashSpace::follow_stripes() {
  if (numbering_ == Numbering::physical || context_.geometry.planes == 1 ||
      context_.superblocks != nullptr || !context_.settings.get(whole_stripes)) {
    return;
  }
  // Each stream of either region is a lane.
  context_.claim_ram(
      supply_->commons.numbers.follow_stripes(2U * raw(host_stream(region_.host_streams))));
  striped_ = true;
  keeps_turn_ = !chooser_.is_static();
}

void FlashSpace::prefer_copying_to_current_block() {
  if (context_.settings.get(gc_copy_to) == "scheme" && context_.handles == nullptr)
    supply_->commons.copies_to_current = true;
}

void FlashSpace::borrow_from(FlashSpace& data, std::uint64_t slots) {
  const Geometry& geometry = context_.geometry;
  const auto blocks =
      static_cast<std::uint32_t>(slots / geometry.planes / geometry.slots_per_block());
  for (PlanePool& pool : data.pools_) pool.offer(blocks);
  partner_ = &data;
  data.partner_ = this;
  collector_.share_with(data.collector_);
  context_.statistics.derived("map.borrowed_blocks",
                              "Those that they have from the data's spare at the end.",
                              [this](Time) {
                                std::uint64_t borrowed = 0;
                                for (const PlanePool& pool : pools_) borrowed += pool.offered();
                                return borrowed;
                              });
}

void FlashSpace::make_pools() {
  const VictimPolicyFactory& chosen =
      Registry<VictimPolicyFactory>::find(context_.settings.get(gc_policy));
  // The streams of a scheme differ in temperature. Of a host's handles the drive knows no such
  // thing.
  const bool by_temperature = region_.host_streams > 1 && context_.handles == nullptr;
  const VictimPolicyFactory policy =
      by_temperature ? by_stream(chosen, raw(host_stream(region_.host_streams))) : chosen;
  for (std::uint32_t plane = 0; plane < context_.geometry.planes; ++plane)
    pools_.emplace_back(context_, supply_->commons, region_, supply_->planes[plane], PlaneId{plane},
                        policy);
  for (PlanePool& pool : pools_) collector_.add_plane(pool);
  if (supply_->refresher)
    supply_->refresher->serve(region_.of_map, pools_,
                              [this](PageAddress block) { rewrite(block); });
}

// Allocation passes a stuck plane by, so it is enough that not all of them can be stuck at once.
std::uint64_t FlashSpace::most_valid_slots() const {
  const std::uint64_t of_plane = region_.most_valid_slots(context_.geometry);
  const std::uint64_t all = of_plane == 0 ? 0 : (of_plane + 1) * context_.geometry.planes - 1;
  return all - std::min<std::uint64_t>(all, records_ ? records_->size() : 0);
}

PlanePool* FlashSpace::find_room(Stream stream, Spread spread, const Slot& first) {
  if (chooser_.is_static() || keeps_turn_) {
    PlanePool& home = keeps_turn_ ? chooser_.in_turn(stream) : chooser_.home(first);
    if (home.has_room(stream)) return &home;
    if (worth_waiting_for(home, stream)) return nullptr;
  }
  const Lane lane = chooser_.lane_of(stream, spread, first);
  if (chooser_.is_confined(lane)) {
    if (PlanePool* own = chooser_.next_of_part(lane)) return own;
    const auto will_have_room = [&](const PlanePool& pool) {
      return chooser_.owns(lane, raw(pool.plane())) && collector_.at_work(pool.plane());
    };
    if (std::ranges::any_of(pools_, will_have_room)) return nullptr;
  }
  return chooser_.next_with_room(lane, spread);
}

std::size_t FlashSpace::of_one_part(std::span<const Slot> slots) const {
  const ReservedDies& reserved = chooser_.reserved();
  if (reserved.parts == 1) return slots.size();
  const auto part = [&](const Slot& slot) { return reserved.part_of_address(slot.spare.address); };
  return std::ranges::find_if(slots,
                              [&](const Slot& slot) { return part(slot) != part(slots[0]); }) -
         slots.begin();
}

void FlashSpace::fill(Task& task, FlashBatch& batch, Cause cause, Stream stream, Spread spread,
                      std::span<Slot>& slots) {
  const Time before = task.now();
  if (chooser_.is_static()) {
    const PlanePool& home = chooser_.home(slots.front());
    Turnstile& of_plane = writers_of_plane_[raw(home.plane())];
    of_plane.pass(task, Stage::space_wait, "free space in its plane",
                  [&] { return !worth_waiting_for(home, stream); });
    of_plane.signal();
  }
  PlanePool* pool = nullptr;
  Turnstile& line = line_of(chooser_.lane_of(stream, spread, slots.front()));
  line.pass(task, Stage::space_wait, "free space", [&] {
    pool = find_room(stream, spread, slots.front());
    return pool != nullptr;
  });
  if (task.now() != before) ++stalls_;
  // The host's handles take turns, or one that always has writes waiting could shut the others out.
  if (context_.handles != nullptr) first_to_wake_ = &line - writers_.data() + 1;
  while (pool != nullptr) {
    const Lane lane = chooser_.lane_of(stream, spread, slots.front());
    if (chooser_.is_static() ? pool != &chooser_.home(slots.front())
                             : !chooser_.owns(lane, raw(pool->plane()))) {
      ++redirected_;
    }
    const std::size_t offered = spread.set ? slots.size() : of_one_part(slots);
    std::span<Slot> left = slots.first(offered);
    io_.add_program(batch, cause, chooser_.allocate(*pool, lane), left);
    slots = slots.subspan(offered - left.size());
    collector_.check(*pool);
    PlanePool* next = slots.empty() ? nullptr : find_room(stream, spread, slots.front());
    if (next != pool && pool->unit_is_open(stream)) padder_.watch(*pool, stream, cause);
    pool = next;
  }
  line.signal();
}

void FlashSpace::rewrite(PageAddress block) {
  PlanePool& pool = pools_[raw(block.plane)];
  pool.request_rewrite(block.block);
  collector_.check(pool);
}

bool FlashSpace::valid(SlotId slot) const {
  const SlotAddress at = io_.numbers().locate(slot);
  return pools_[raw(at.page.plane)].valid(at);
}

void FlashSpace::prefetch(SlotId slot) const {
  const SlotAddress at = io_.numbers().locate(slot);
  pools_[raw(at.page.plane)].prefetch(at);
}

void FlashSpace::unpin(SlotId slot) {
  const PageAddress page = io_.numbers().locate(slot).page;
  pools_[raw(page.plane)].end_read(page.block);
}

void FlashSpace::invalidate(SlotId slot) {
  const SlotAddress at = io_.numbers().locate(slot);
  PlanePool& pool = pools_[raw(at.page.plane)];
  pool.invalidate(at);
  collector_.check_for_gain(pool);
}

void FlashSpace::persist(Archive& archive) {
  archive.section("space", 2);  // Version 1 had no records.
  supply_->commons.has_computed_blocks = context_.computed != nullptr;
  if (!region_.of_map) archive(*supply_);
  for (PlanePool& pool : pools_) archive(pool);
  if (context_.computed != nullptr) start_from_computed_state();
  archive(chooser_, collector_);
  if (saved_table_) archive(*records_, *saved_table_);
  if (partner_ == nullptr) return;
  archive.section("loans");
  for (PlanePool& pool : pools_) pool.persist_offer(archive);
}

void FlashSpace::save_block_table(Task& task) { saved_table_->flush(task); }

void FlashSpace::recover_block_table(Task& task, RecoveryScan& scan) {
  if (saved_table_) return saved_table_->recover(task, scan);
  // An erased block has lost its count, so wear levelling takes the mean for it.
  std::uint64_t sum = 0;
  std::uint64_t marked = 0;
  for (const RecoveryScan::Block& block : scan.blocks) {
    sum += block.marked_erases.value_or(0);
    marked += block.marked_erases ? 1 : 0;
  }
  const auto mean = static_cast<std::uint16_t>(sum / std::max<std::uint64_t>(marked, 1));
  for (RecoveryScan::Block& block : scan.blocks) block.erases = block.marked_erases.value_or(mean);
}

void FlashSpace::adopt(Task& task, RecoveryScan& scan) {
  collector_.serve_partner(false);
  if (!region_.of_map) {
    scan.erase_noise(task);
    supply_->withdraw_used_blocks(scan);
  }
  const auto kind =
      region_.of_map ? RecoveryScan::Block::Kind::map : RecoveryScan::Block::Kind::data;
  std::vector<const RecoveryScan::Block*> own;
  for (const RecoveryScan::Block& block : scan.blocks) {
    if (block.kind == kind) own.push_back(&block);
  }
  // A persistently isolated handle shares no block, so any of its slots tells whose that is.
  const auto writer_of = [&](const RecoveryScan::Block& block) -> std::optional<Stream> {
    if (region_.of_map || region_.isolated_streams == 0) return std::nullopt;
    const std::uint32_t handle = context_.handles->handle_of(block.first_spare);
    if (!context_.handles->is_persistent(handle)) return std::nullopt;
    return host_stream(handle);
  };
  // In the order of their opening, the blocks fall into the stripes that they were written in.
  std::ranges::stable_sort(own, {}, &RecoveryScan::Block::first);
  for (const RecoveryScan::Block* block : own) {
    pools_[raw(block->address.plane)].adopt(block->address.block, block->slc, writer_of(*block));
    if (!block->number)
      supply_->commons.numbers.opened(block->address,
                                      2U * raw(Stream::host) + (region_.of_map ? 1 : 0));
  }

  Versions& versions = region_.of_map ? scan.map : scan.data;
  scan.choose_copies(versions);
  const std::uint32_t slots_each = region_.of_map ? context_.geometry.slots_per_page : 1;
  for (const std::uint32_t address : versions.addresses()) {
    const SlotAddress at = context_.geometry.locate(versions.find(address));
    for (std::uint32_t slot = 0; slot < slots_each; ++slot)
      pools_[raw(at.page.plane)].adopt_slot({at.page, at.slot + slot});
  }

  // Translation pages count their own versions, which say nothing of the host's writes.
  std::ranges::stable_sort(own, {}, &RecoveryScan::Block::newest);
  for (const RecoveryScan::Block* block : own) {
    pools_[raw(block->address.plane)].seal(block->address.block,
                                           std::min(block->newest, context_.host_writes));
  }
  if (records_) records_->adopt(task, scan);
  if (region_.of_map && partner_ != nullptr) restore_loans();
  context_.at_start.emplace_back([this] { resume(); });
}

// The cut has lost the count. The map needs a reserve beside its blocks that hold anything, and
// keeps its empty ones too if the data can spare them. It cannot have had fewer than the former.
void FlashSpace::restore_loans() {
  for (PlanePool& pool : pools_) {
    PlanePool& data = partner_->pools_[raw(pool.plane())];
    const auto empty = std::ranges::count_if(pool.blocks(), [&](const BlockInfo& block) {
      return pool.is_candidate(block) && block.valid == 0;
    });
    while (data.offered() != 0 && pool.free_blocks() < PoolCommons::reserved_blocks &&
           (pool.free_blocks() + empty < PoolCommons::reserved_blocks ||
            data.free_blocks() > PoolCommons::reserved_blocks)) {
      data.lend_to(pool);
    }
  }
}

std::vector<std::uint32_t> FlashSpace::quotas(const RecoveryScan& scan) const {
  std::vector<std::uint32_t> of_map(pools_.size(), PoolCommons::reserved_blocks);
  for (const RecoveryScan::Block& block : scan.blocks) {
    if (block.kind == RecoveryScan::Block::Kind::map) ++of_map[raw(block.address.plane)];
  }
  std::vector<std::uint32_t> quotas(pools_.size(), region_.blocks);
  for (std::size_t plane = 0; partner_ != nullptr && plane < quotas.size(); ++plane)
    quotas[plane] -= of_map[plane] - std::min(of_map[plane], partner_->region_.blocks);
  return quotas;
}

void FlashSpace::restore_reserve(Task& task) {
  while (true) {
    FlashBatch batch(context_.hal, task);
    for (PlanePool& pool : pools_) {
      if (pool.free_blocks() >= PoolCommons::reserved_blocks) continue;
      if (const auto victim = pool.take_empty_block())
        batch.add(FlashCommand::erase, Cause::recovery, {pool.plane(), *victim});
    }
    if (batch.size() == 0) return;
    task.spend(context_.cost(flash_op_cycles), batch.size());
    task.settle();
    batch.run();
    RecoveryFigures{context_.statistics}.erases += batch.size();
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const PageAddress victim = batch[index].address;
      if (batch[index].failed) {
        pools_[raw(victim.plane)].retire(victim.block);
      } else {
        pools_[raw(victim.plane)].erased(victim.block);
      }
    }
  }
}

void FlashSpace::resume() {
  collector_.serve_partner(true);
  for (PlanePool& pool : pools_) collector_.check(pool);
}

std::vector<bool> FlashSpace::closed_blocks() const {
  const std::size_t per_plane = context_.geometry.blocks_per_plane;
  std::vector<bool> closed(per_plane * pools_.size());
  const auto leave_out = [&](SlotId slot) {
    const PageAddress page = numbers().locate(slot).page;
    if (page.block < per_plane) closed[raw(page.plane) * per_plane + page.block] = false;
  };
  for (const PlanePool& pool : pools_) {
    for (std::size_t block = 0; block < pool.blocks().size(); ++block)
      closed[raw(pool.plane()) * per_plane + block] = pool.is_candidate(pool.blocks()[block]);
    // The map may be yet to follow a victim's copies.
    if (!collector_.at_work(pool.plane())) continue;
    for (const std::uint32_t block : collector_.targets(pool.plane()))
      closed[raw(pool.plane()) * per_plane + block] = false;
  }
  if (records_) std::ranges::for_each(records_->slots(), leave_out);
  return closed;
}

}  // namespace ssdtlm
