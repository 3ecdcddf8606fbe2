#include "firmware/core/costs.hpp"

#include "hw/base/accelerator_settings.hpp"

namespace ssdtlm {
namespace {

const auto map_lookup_cycles = cycle_setting("map_lookup", "80", "Translating one mapping unit.");
const auto victim_search_cycles = cycle_setting(
    "victim_search", "4", "Examining one block, or one list of blocks, for a victim.");
const auto gc_slot_cycles =
    cycle_setting("gc_slot", "60", "Finding and tracking one valid slot of a victim.");
const auto offload_cycles =
    cycle_setting("offload", "20", "Handing one job to an accelerator and taking its result.");

bool offloaded(const FirmwareContext& context, Engine engine) {
  return context.settings.get(accelerator_for(engine).enabled);
}

Cost cost_on(Engine engine, const FirmwareContext& context, const CountSetting& step) {
  if (!offloaded(context, engine)) return context.cost(step);
  return {0, &context.statistics.counter(step.key(), "Cycles spent on this step of the firmware."),
          engine};
}

}  // namespace

const AcceleratorSettings& accelerator_for(Engine engine) {
  if (engine == Engine::map_lookup) return map_lookup_accelerator;
  return engine == Engine::victim_search ? victim_search_accelerator : gc_copy_accelerator;
}

Cost map_lookup_cost(const FirmwareContext& context) {
  return cost_on(Engine::map_lookup, context, map_lookup_cycles);
}

Cost victim_search_cost(const FirmwareContext& context) {
  return cost_on(Engine::victim_search, context, victim_search_cycles);
}

Cost gc_slot_cost(const FirmwareContext& context) {
  return cost_on(Engine::gc_copy, context, gc_slot_cycles);
}

Cost copy_op_cost(const FirmwareContext& context) {
  Cost cost = context.cost(flash_op_cycles);
  if (offloaded(context, Engine::gc_copy)) cost.cycles = 0;
  return cost;
}

Cost offload_cost(const FirmwareContext& context) { return context.cost(offload_cycles); }

}  // namespace ssdtlm
