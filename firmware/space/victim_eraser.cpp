#include "firmware/space/victim_eraser.hpp"

#include <algorithm>
#include <utility>

#include "firmware/core/costs.hpp"
#include "firmware/superblocks/superblocks.hpp"

namespace ssdtlm {
namespace {

const CountSetting gc_erase_dies{
    {.key = "gc.erase_dies",
     .initial = "auto",
     .min = "1",
     .max = "16384",
     .word = "auto",
     .description =
         "The dies of a superblock that erase at the same time, unless writes wait for "
         "it. `auto` is an eighth of them, or more if a block has under 128 word lines."}};

}  // namespace

VictimEraser::VictimEraser(FirmwareContext& context, SlotIo& io,
                           std::function<void(PlanePool&)> erased_later)
    : context_(context),
      io_(io),
      erased_later_(std::move(erased_later)),
      flash_op_(context.cost(flash_op_cycles)),
      blocks_retired_(context.statistics.counter(
          "bad_blocks.retired", "Blocks that were emptied and given up after a failure.")) {
  if (context.superblocks == nullptr) return;
  // Each step waits behind the programs of its dies, and all must end well within the next victim.
  constexpr std::uint32_t most_steps = 8;
  constexpr std::uint32_t word_lines_for_step = 16;
  const std::uint32_t usual_steps = std::clamp(
      context.flash.pages_per_block / context.word_line / word_lines_for_step, 1U, most_steps);
  dies_ = context.superblocks->map().shape().dies;
  const std::uint32_t asked = dies_ == 1 ? 1 : context.settings.get32(gc_erase_dies);
  dies_at_once_ = asked != 0 ? std::min(asked, dies_)
                             : static_cast<std::uint32_t>(divide_up(dies_, usual_steps));
}

void VictimEraser::erase(Task& task, PlanePool& pool, std::uint32_t victim, Cause cause,
                         bool at_once) {
  pool.wait_for_readers(task, victim);
  const PageAddress block{pool.plane(), victim};
  if (context_.superblocks == nullptr) {
    if (!pool.blocks()[victim].bad && io_.erase(task, cause, block)) return pool.erased(victim);
    pool.retire(victim);
    ++blocks_retired_;
    return;
  }
  // Until the first die is erased, a cut must find all the others whole.
  erase_dies(task, block, cause, 0, 1);
  pool.erase_began(victim);
  if (at_once || dies_ == 1) return erase_rest(task, pool, victim, cause, true);
  context_.hal.start({TrafficClass::gc, "erasing superblock", victim},
                     [this, &pool, victim, cause](Task& own) {
                       erase_rest(own, pool, victim, cause, false);
                       erased_later_(pool);
                     });
}

void VictimEraser::erase_rest(Task& task, PlanePool& pool, std::uint32_t victim, Cause cause,
                              bool at_once) {
  for (std::uint32_t next = 1, count = 0; next < dies_; next += count) {
    count =
        at_once || pool.waits_for_erase() ? dies_ - next : std::min(dies_at_once_, dies_ - next);
    erase_dies(task, {pool.plane(), victim}, cause, next, count);
  }
  pool.erased(victim);
}

void VictimEraser::erase_dies(Task& task, PageAddress block, Cause cause, std::uint32_t first,
                              std::uint32_t count) {
  task.spend(flash_op_, std::uint64_t{count} * context_.flash.planes_per_die);
  task.settle();
  context_.superblocks->erase(task, cause, block, first, count);
}

}  // namespace ssdtlm
