#include "tb/drive/power_supply.hpp"

#include <algorithm>

#include "firmware/core/capacitors.hpp"
#include "firmware/firmware.hpp"
#include "firmware/hal/systemc_hal.hpp"
#include "hw/flash_controller/flash_controller.hpp"
#include "hw/host/host_interface.hpp"
#include "hw/memory/memory_bus.hpp"
#include "hw/nand/nand_die.hpp"
#include "tb/drive/power_plan.hpp"

namespace ssdtlm {
namespace {

const CountSetting power_max_cuts{{.key = "power.max_cuts",
                                   .initial = "1",
                                   .min = "1",
                                   .max = "1000000",
                                   .description = "How often the power fails, at most."}};
const ChoiceSetting power_spacing{
    {.key = "power.spacing",
     .initial = "fixed",
     .choices = one_of({"fixed", "random"}),
     .description = "With `random`, the time or operation of each cut is drawn uniformly, up to "
                    "`power.cut_after` or `power.cut_at_operation`."}};

/// How often the supply looks whether what it waits for has ended.
constexpr Time glance{1'000'000};

constexpr auto power_state_names =
    std::to_array<std::string_view>({"serving", "holding_up", "off", "recovering"});

}  // namespace

WornBlock wear_of(const std::vector<WornBlock>& worn, PageAddress block) {
  const auto place = [](PageAddress at) { return std::pair(at.plane, at.block); };
  const auto found = std::ranges::lower_bound(
      worn, place(block), {}, [&](const WornBlock& each) { return place(each.address); });
  return found != worn.end() && found->address == block ? *found : WornBlock{block};
}

PowerSupply::PowerSupply(HardwareContext& context, Consumers consumers)
    : context_(context),
      drive_(std::move(consumers)),
      cuts_left_(context.settings.get(power_max_cuts)),
      hold_up_(hold_up_time(context.settings)),
      cut_(context.event_queue, [this] { fail(); }),
      next_step_(
          context.event_queue, [this] { (this->*step_)(); }, Timer::Turn::last),
      signal_(context.signals.declare({"power", power_state_names})) {
  if (context.settings.get(power_spacing) == "random") random_ = &context.random.stream("power");
  // A firmware that saves no block table does not tell what it knows of its blocks.
  if (!drive_.firmware.context().worn_blocks) {
    for (const char* name : {"power.erases_forgotten", "power.bad_blocks_forgotten"})
      context.statistics.derived(name, "", [](Time) { return Statistics::Value(); });
  }
  for (NandDie* die : drive_.dies)
    die->expect_cuts([this](Time half_done) { operation_started(half_done); });
  context.statistics.warn([this] {
    return operations_left_ == 0 ? ""
                                 : "The run ended before the flash operation of a power cut came; "
                                   "power.cuts in the results counts those that took place.";
  });
  context.statistics.warn([this] {
    return cuts_made_ == count_.cuts
               ? ""
               : "The power failed in the warm-up, which the figures under power leave out.";
  });
  context.statistics.warn([this] {
    constexpr std::uint64_t many_passes = 10;
    return count_.of_firmware.passes <= many_passes * count_.cuts
               ? ""
               : "A recovery needed more than ten passes over the flash, since the map cache is "
                 "all the RAM that it has; see power.recovery.passes.";
  });
  if (!flushes_are_free(context.settings)) return;
  context.statistics.warn([this] {
    return buffers_unsaved_ == 0
               ? ""
               : "power.hold_up ended before the buffer was written out, and with "
                 "power.free_flush=on that can lose flushed data. With power.hold_up=enough, "
                 "power.longest_hold_up_us tells what it takes.";
  });
}

std::vector<WornBlock> PowerSupply::worn_blocks() const {
  const auto& list = drive_.firmware.context().worn_blocks;
  return list ? list() : std::vector<WornBlock>();
}

std::uint32_t PowerSupply::erases_of(PageAddress block) const {
  return drive_.firmware.erases_of(block);
}

void PowerSupply::arm() { plan_cut(); }

void PowerSupply::cut_now() {
  ++cuts_left_;
  cut_.fire_at(context_.event_queue.now());
}

void PowerSupply::disarm() {
  cuts_left_ = operations_left_ = 0;
  cut_.cancel();
}

void PowerSupply::continue_at(Time at, Step step) {
  step_ = step;
  next_step_.fire_at(at);
}

void PowerSupply::plan_cut() {
  if (cuts_left_ == 0) return;
  const auto draw = [this](std::uint64_t most) {
    return random_ == nullptr || most == 0 ? most : 1 + random_->below(most);
  };
  const PowerSpan span = power_span(context_.settings);
  operations_left_ = draw(span.operations);
  if (span.time == Time{}) return;
  time_is_up_ = later(context_.event_queue.now(), Time{draw(span.time.count())});
  cut_.fire_at(time_is_up_);
}

void PowerSupply::operation_started(Time half_done) {
  if (operations_left_ != 0 && --operations_left_ == 0)
    cut_.fire_at(std::min(half_done, time_is_up_));
}

void PowerSupply::fail() {
  const Time now = context_.event_queue.now();
  if (state_ == State::checking) return cut_.fire_at(now + Time{1});
  --cuts_left_;
  ++cuts_made_;
  operations_left_ = 0;
  ++count_.cuts;
  const bool serving = state_ == State::serving;
  if (serving) {
    failed_at_ = now;
    if (observer_ != nullptr) observer_->power_failed();
    ++buffers_unsaved_;
    if (hold_up_ != Time{}) drive_.firmware.drain([this] { buffer_saved(); });
  } else {
    ++count_.in_recovery;
  }
  state_ = State::holding_up;
  signal_.set(raw(state_));
  if (hold_up_ != enough_hold_up) return continue_at(now + hold_up_, &PowerSupply::go_dark);
  if (!serving) continue_at(now, &PowerSupply::go_dark);  // A recovery has nothing to save.
}

void PowerSupply::buffer_saved() {
  const Time now = context_.event_queue.now();
  --buffers_unsaved_;
  ++count_.saved;
  count_.hold_up = std::max<TimeSum>(count_.hold_up, now - failed_at_);
  if (observer_ != nullptr) observer_->buffer_saved();
  if (hold_up_ == enough_hold_up) continue_at(now, &PowerSupply::go_dark);
}

void PowerSupply::go_dark() {
  state_ = State::off;
  signal_.set(raw(state_));
  if (drive_.hal.any_operation([](const FlashOp& op) { return op.cause == Cause::gc; }))
    ++count_.in_gc;
  if (drive_.hal.any_operation([](const FlashOp& op) { return op.cause == Cause::fold; }))
    ++count_.in_fold;
  if (drive_.firmware.has_open_stripe()) ++count_.in_stripe;
  if (drive_.hal.any_operation([](const FlashOp& op) {
        return op.cause == Cause::map && op.command == FlashCommand::program;
      })) {
    ++count_.in_map;
  }
  if (!worn_before_) worn_before_ = worn_blocks();
  drive_.hal.cut_power();
  for (NandDie* die : drive_.dies) {
    const NandDie::Damage damage = die->cut_power(context_.event_queue.now());
    count_.torn_pages += damage.pages;
    count_.torn_blocks += damage.blocks;
  }
  for (FlashController* controller : drive_.controllers) controller->drop_queues();
  await_quiet();
}

// The sequencers end what they have begun, with no effect on the dies, in place of a reset.
void PowerSupply::await_quiet() {
  const Time now = context_.event_queue.now();
  if (!std::ranges::all_of(drive_.controllers, &FlashController::at_rest) ||
      !drive_.hal.flash_idle() || !drive_.memory.idle() || drive_.host_interface.completing()) {
    return continue_at(now + 10 * glance, &PowerSupply::await_quiet);
  }
  drive_.hal.discard_jobs();
  continue_at(now, &PowerSupply::power_up);
}

void PowerSupply::power_up() {
  drive_.firmware.lose_ram();
  drive_.hal.restore_power();
  for (NandDie* die : drive_.dies) die->restore_power();
  state_ = State::recovering;
  signal_.set(raw(state_));
  powered_at_ = context_.event_queue.now();
  plan_cut();
  drive_.firmware.recover([this] {
    if (state_ == State::recovering)
      continue_at(context_.event_queue.now(), &PowerSupply::await_rest);
  });
}

void PowerSupply::await_rest() {
  const Time now = context_.event_queue.now();
  if (!drive_.hal.at_rest()) return continue_at(now + glance, &PowerSupply::await_rest);
  ++count_.recoveries;
  count_.recovery += now - powered_at_;
  count_.longest = std::max<TimeSum>(count_.longest, now - powered_at_);
  count_.outage += now - failed_at_;
  count_forgotten_wear();
  if (observer_ == nullptr) return resume();
  read_back();
}

void PowerSupply::count_forgotten_wear() {
  const std::vector<WornBlock> worn = worn_blocks();
  const std::vector<WornBlock> earlier = std::exchange(worn_before_, std::nullopt).value();
  for (const WornBlock& before : earlier) {
    const WornBlock after = wear_of(worn, before.address);
    if (before.bad && !after.bad) ++count_.bad_forgotten;
    if (!before.bad)
      count_.erases_forgotten += before.erases - std::min(before.erases, after.erases);
  }
}

void PowerSupply::read_back() {
  state_ = State::checking;
  totals_ = context_.statistics.totals();
  std::vector<std::uint32_t> units = observer_->units_to_check();
  units_read_back_ = units.size();
  context_.untimed = true;
  drive_.firmware.read_back(
      std::move(units), [this](const Piece& unit) { observer_->check(raw(unit.unit), unit.data); },
      [this] { continue_at(context_.event_queue.now(), &PowerSupply::resume); });
}

void PowerSupply::resume() {
  if (state_ == State::checking) {
    context_.untimed = false;
    context_.statistics.restore(totals_);
    count_.checked += units_read_back_ * context_.geometry.sectors_per_slot();
    observer_->checked();
  }
  state_ = State::serving;
  signal_.set(raw(state_));
  drive_.firmware.resume();
  drive_.host_interface.fetch_again();
}

}  // namespace ssdtlm
