#include <algorithm>

#include <fmt/format.h>

#include "firmware/core/ftl.hpp"
#include "firmware/space/gc/victim_policy.hpp"
#include "firmware/space/pace/gc_pace.hpp"
#include "hw/channel/arbiter.hpp"
#include "hw/controller/interconnect.hpp"
#include "hw/flash_controller/flash_controller.hpp"
#include "hw/flash_controller/scheduler.hpp"
#include "hw/memory/memory_model.hpp"
#include "hw/nand/die_factory.hpp"
#include "tb/app/cli/command.hpp"
#include "tb/app/config/presets.hpp"
#include "tb/stimulus/trace/parse/trace_format.hpp"

namespace ssdtlm {
namespace {

template <class Entry>
void print_registry() {
  std::size_t width = 0;
  for (const std::string& name : Registry<Entry>::names()) width = std::max(width, name.size());
  for (const auto& [name, entry] : Registry<Entry>::all())
    fmt::print("{:<{}}  {}\n", name, width, entry.description);
}

const std::map<std::string, void (*)()> listings{
    {"arbiters", print_registry<ArbiterFactory>},
    {"configs", print_registry<Preset>},
    {"dies", print_registry<DieFactory>},
    {"flash-controllers", print_registry<FlashControllerFactory>},
    {"interconnects", print_registry<InterconnectFactory>},
    {"memories", print_registry<MemoryFactory>},
    {"formats", print_registry<TraceFormat>},
    {"ftl", print_registry<FtlFactory>},
    {"gc", print_registry<VictimPolicyFactory>},
    {"paces", print_registry<GcPaceFactory>},
    {"schedulers", print_registry<SchedulerFactory>}};

std::vector<std::string> listing_names() {
  std::vector<std::string> names;
  names.reserve(listings.size());
  for (const auto& [name, print] : listings) names.push_back(name);
  return names;
}

ExitStatus list_family(const Arguments& arguments) {
  const std::string& family = arguments.operand("WHAT");
  if (!listings.contains(family))
    throw InputError("list: " + unknown_choice(family, listing_names()));
  listings.at(family)();
  return exit_done;
}

const Registration<Command> list_registration{
    {.name = "list",
     .description = "List the choices of one kind: " + join(listing_names(), ", ") + ".",
     .operands = {"WHAT"},
     .examples = {"ssdtlm list ftl", "ssdtlm list configs"},
     .run = list_family,
     .suggest = [](std::string_view) { return listing_names(); }}};

}  // namespace
}  // namespace ssdtlm
