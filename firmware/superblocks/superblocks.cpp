#include "firmware/superblocks/superblocks.hpp"

#include <algorithm>
#include <utility>

#include "firmware/superblocks/block_replacer.hpp"
#include "firmware/superblocks/preloaded_stripes.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {

Superblocks::Superblocks(const Environment& environment, Hal& below, BlockReplacer* replacer,
                         const SuperblockShape& shape, std::uint32_t blocks,
                         std::uint32_t zone_blocks)
    : HalLayer(replacer != nullptr ? *replacer : below),
      replacer_(replacer),
      zone_blocks_(zone_blocks),
      map_(environment, shape, blocks),
      open_(shape.sets) {
  if (shape.stripe != 0) parity_.emplace(environment, below_, map_);
  Statistics& statistics = environment.statistics;
  statistics.constant("superblocks.dies", "The dies that one spans.", shape.dies);
  statistics.constant("superblocks.pages", "Its pages, without the parity.",
                      map_.seen().pages_per_block);
  statistics.constant("superblocks.parity_stripe", "Pages of which one is parity; 0 for none.",
                      shape.stripe);
  statistics.constant("superblocks.program_unit_pages", "The pages that go to a die together.",
                      map_.layout(false).unit());
}

void Superblocks::submit(FlashOp& op) {
  switch (op.command) {
    case FlashCommand::read:
      return pass_on(op);
    case FlashCommand::program:
      return program(op);
    case FlashCommand::erase:
      return serve(op, "erasing superblock", [this, &op](Task& task) {
        erase(task, op.cause, op.address, 0, 1);
        erase(task, op.cause, op.address, 1, map_.shape().dies - 1);
      });
    case FlashCommand::copy_back:
      throw Fault("a superblock has no copy-back");
  }
}

void Superblocks::pass_on(FlashOp& op) {
  if (unused_relays_.empty()) unused_relays_.push_back(&relays_.emplace_back(*this));
  Relay& relay = *unused_relays_.back();
  unused_relays_.pop_back();
  relay.sender = &OpSender::of(op);
  relay.address = std::exchange(op.address, map_.physical(op.address, op.slc));
  relay.send(op);
  below_.submit(op);
}

void Superblocks::returned(Relay& relay, FlashOp& op) {
  op.address = relay.address;
  relay.sender->send(op);
  unused_relays_.push_back(&relay);
  if (op.command == FlashCommand::read) return read_ended(op);
  programmed(op);
}

void Superblocks::read_ended(FlashOp& op) {
  const auto lost = [](const Slot& slot) { return slot.data.has_lost_sectors(); };
  if (!parity_ || op.sectors == 0 || std::ranges::none_of(op.slots, lost))
    return OpSender::of(op).returned(op);
  serve(op, "rebuilding a page of superblock",
        [this, &op](Task& task) { parity_->rebuild(task, op.address, op); });
}

void Superblocks::serve(FlashOp& op, const char* duty, std::function<void(Task&)> work) {
  start({traffic_class_of(op), duty, op.address.block}, [&op, work = std::move(work)](Task& task) {
    task.serve(op.request, op.breakdown);
    task.catch_up();
    work(task);
    OpSender::of(op).returned(op);
  });
}

Superblocks::Open& Superblocks::open(PageAddress block) {
  std::vector<Open>& of_set = open_[raw(block.plane)];
  auto found = std::ranges::find(of_set, block.block, &Open::block);
  if (found != of_set.end()) return *found;
  found = std::ranges::find_if(of_set,
                               [](const Open& each) { return each.anchored && each.unit.empty(); });
  Open& entry = found == of_set.end() ? of_set.emplace_back() : *found;
  entry.block = block.block;
  return entry;
}

void Superblocks::program(FlashOp& op) {
  Open& block = open(op.address);
  if (op.address.page == 0) block.anchored = false;
  block.unit.push_back(&op);
  if (map_.layout(op.slc).place(op.address.page).cell.unit_left != 1) return;
  const Time now = op.breakdown.clock();
  leaving_.swap(block.unit);
  for (FlashOp* each : leaving_) {
    each->breakdown.charge_until(Stage::buffer_wait, now, RootCause::one_shot);
    if (parity_) parity_->add(each->address, *each);
    pass_on(*each);
  }
  leaving_.clear();
  if (parity_) parity_->write_complete_stripes(now);
}

void Superblocks::programmed(FlashOp& op) {
  // A page on a dead die lives in its stripe alone.
  if (op.die_failed) op.failed = false;
  if (parity_) parity_->programmed(op.address, op.slc);
  Open& block = open(op.address);
  if (block.anchored) return OpSender::of(op).returned(op);
  block.early.push_back(&op);
  if (op.address.page != 0) return;
  block.anchored = true;
  const Time end = op.breakdown.clock();
  for (FlashOp* each : block.early) {
    each->breakdown.charge_until(Stage::buffer_wait, end);
    OpSender::of(*each).returned(*each);
  }
  block.early.clear();
}

void Superblocks::erase(Task& task, Cause cause, PageAddress block, std::uint32_t first,
                        std::uint32_t count) {
  FlashBatch batch(below_, task);
  for (std::uint32_t die = first; die < first + count; ++die) {
    for (std::uint32_t plane = 0; plane < map_.flash().planes_per_die; ++plane)
      batch.add(FlashCommand::erase, cause, map_.member(block, die, plane));
  }
  batch.run();
}

void Superblocks::forget_block(PageAddress block) {
  for (std::uint32_t die = 0; die < map_.shape().dies; ++die) {
    for (std::uint32_t plane = 0; plane < map_.flash().planes_per_die; ++plane)
      below_.forget_block(map_.member(block, die, plane));
  }
}

// Only translation pages are forgotten one by one. A stale page still serves its stripe.
void Superblocks::forget_page(PageAddress page) {
  if (!parity_) below_.forget_page(map_.physical(page, map_.shape().word_line > 1));
}

void Superblocks::set_preloaded_contents(const std::shared_ptr<const PreloadedContents>& contents) {
  below_.set_preloaded_contents(std::make_shared<PreloadedStripes>(map_, contents));
}

void Superblocks::preload(PageAddress block, const Preload& state) {
  const StripeLayout& layout = map_.layout(state.slc);
  const std::uint32_t planes = map_.flash().planes_per_die;
  Preload member = state;
  member.pages = state.pages / layout.row_pages() * layout.word_line();
  member.tag = state.tag * map_.shape().dies * planes;
  for (std::uint32_t die = 0; die < map_.shape().dies; ++die) {
    for (std::uint32_t plane = 0; plane < planes; ++plane, ++member.tag)
      below_.preload(map_.member(block, die, plane), member);
  }
}

void Superblocks::abandon_stripes(PageAddress block) {
  if (parity_) parity_->abandon(block);
}

bool Superblocks::keeps_its_blocks() const {
  return replacer_ == nullptr || !replacer_->has_stand_ins();
}

PageAddress Superblocks::first_block(PageAddress block) const {
  const PageAddress first = map_.member(block, 0, 0);
  return replacer_ == nullptr ? first : replacer_->physical(first);
}

void Superblocks::persist(Archive& archive) {
  archive.section("superblocks");
  if (parity_) archive(*parity_);
}

}  // namespace ssdtlm
