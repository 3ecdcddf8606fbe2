#include "tb/drive/drive_model.hpp"

#include <deque>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "firmware/core/costs.hpp"
#include "firmware/firmware.hpp"
#include "firmware/hal/systemc_hal.hpp"
#include "hw/base/util/archive.hpp"
#include "hw/channel/channel_bus.hpp"
#include "hw/controller/accelerator.hpp"
#include "hw/controller/interconnect.hpp"
#include "hw/controller/processor.hpp"
#include "hw/energy.hpp"
#include "hw/flash_controller/flash_controller.hpp"
#include "hw/host/host_interface.hpp"
#include "hw/memory/memory_bus.hpp"
#include "hw/nand/die_factory.hpp"
#include "hw/nand/slot_archive.hpp"
#include "tb/drive/drive_settings.hpp"
#include "tb/drive/power_plan.hpp"
#include "tb/drive/power_supply.hpp"

namespace ssdtlm {
namespace {

/// A flash controller with its bus and dies.
struct Channel : sc_core::sc_module {
  Channel(const sc_core::sc_module_name& name, HardwareContext& context, Wiring& wiring,
          std::uint32_t number)
      : sc_module(name),
        controller(make_flash_controller("controller", context, number)),
        bus("bus", context, number) {
    controller->bus.bind(wiring.bus(bus.controller, {"flash controller", "bus"}));
    const DieFactory& model = chosen_die(context.settings);
    for (std::uint32_t die = 0; die < context.geometry.dies_per_channel(); ++die) {
      const DiePosition at = context.geometry.die_position(number, die);
      dies.push_back(model.make(fmt::format("chip{}_die{}", at.chip, at.die).c_str(), context, at));
      bus.dies.bind(wiring.die(dies.back()->bus, {"bus", "die"}));
    }
  }

  std::unique_ptr<FlashController> controller;
  ChannelBus bus;
  std::vector<std::unique_ptr<NandDie>> dies;
};

}  // namespace

struct DriveModel::Parts {
  Parts(HardwareContext& context, Wiring& wiring)
      : geometry(context.geometry),
        hal("hal", context.event_queue, context.untimed, context.thread_spans),
        firmware(context, hal),
        namespaces(firmware.namespaces()),
        host_interface("host_interface", context, namespaces),
        processor("processor", context),
        memory(
            "memory", context,
            [&wiring](tlm::tlm_initiator_socket<>& port) -> auto& { return wiring.memory(port); }),
        interconnect(make_interconnect("interconnect", context)) {
    hal.on_command([this](HostCommand& command) {
      if (!power || power->serving()) firmware.accept(command);
    });
    PowerSupply::Consumers consumers{hal, firmware, host_interface, memory, {}, {}};
    hal.on_erase([this](PageAddress block) { firmware.erased(block); });
    hal.on_preload(
        [this](const auto& contents) {
          for (NandDie* die : dies) die->array().set_preloaded_contents(contents);
        },
        [this](PageAddress block, const Preload& state) {
          array_of(block).preload(block, state);
          firmware.preloaded(block, state.erases);
        });
    if (!keeps_stale_pages(context.settings)) {
      hal.on_stale([this](PageAddress block) { array_of(block).forget_block(block); },
                   [this](PageAddress page) { array_of(page).forget_page(page); });
    }
    const auto bind_memory = [&](MemoryPort& port, const char* initiator) {
      port.socket.bind(wiring.accesses(memory.socket, {initiator, "memory bus"}));
    };
    host_interface.firmware.bind(
        wiring.commands(hal.host_interface, {"host interface", "firmware"}));
    bind_memory(host_interface.memory, "host interface");
    hal.cores.bind(wiring.cores(processor.socket, {"firmware", "processor"}));
    bind_memory(hal.memory, "firmware");
    if (HostMemory* lent = host_interface.host_memory())
      hal.add_host_memory().bind(wiring.accesses(lent->socket, {"firmware", "host memory"}));
    hal.interconnect.bind(
        wiring.operations(interconnect->from_cores, {"firmware", "interconnect"}));
    for (std::uint32_t number = 0; number < context.geometry.channels; ++number) {
      auto channel = std::make_unique<Channel>(fmt::format("channel{}", number).c_str(), context,
                                               wiring, number);
      interconnect->to_channels.bind(wiring.operations(channel->controller->interconnect,
                                                       {"interconnect", "flash controller"}));
      bind_memory(channel->controller->memory, "flash controller");
      consumers.controllers.push_back(channel->controller.get());
      for (const auto& die : channel->dies) dies.push_back(die.get());
      channels.push_back(std::move(channel));
    }
    for (const Engine engine : {Engine::map_lookup, Engine::victim_search, Engine::gc_copy}) {
      const AcceleratorSettings& group = accelerator_for(engine);
      if (!context.settings.get(group.enabled)) continue;
      const std::string name = group.name.substr(group.name.find('.') + 1) + "_accelerator";
      hal.add_accelerator(engine, offload_cost(firmware.context()))
          .bind(wiring.offload(accelerators.emplace_back(name.c_str(), context, group).socket,
                               {"firmware", "accelerator"}));
    }
    consumers.dies = dies;
    if (power_will_be_cut(context.settings)) power.emplace(context, std::move(consumers));
  }

  [[nodiscard]] NandArray& array_of(PageAddress at) const {
    return dies[geometry.channel_of(at.plane) * geometry.dies_per_channel() +
                geometry.die_on_channel(at.plane)]
        ->array();
  }

  [[nodiscard]] LogicalUnit unit_of(std::uint64_t sector) const {
    return LogicalUnit{static_cast<std::uint32_t>(sector / geometry.sectors_per_slot())};
  }

  const Geometry& geometry;
  SystemcHal hal;
  Firmware firmware;
  Namespaces namespaces;
  HostInterface host_interface;
  Processor processor;
  MemoryBus memory;
  std::unique_ptr<Interconnect> interconnect;
  std::vector<std::unique_ptr<sc_core::sc_module>> channels;
  std::vector<NandDie*> dies;
  std::deque<Accelerator> accelerators;
  std::optional<PowerSupply> power;
  bool timed = true;
};

DriveModel::DriveModel(const sc_core::sc_module_name& name, Settings settings,
                       std::unique_ptr<Wiring> wiring)
    : sc_module(name),
      shown_settings_(settings_shown(std::move(settings))),
      settings_(settings_in_force(shown_settings_)),
      geometry_(settings_),
      context_{{settings_, geometry_, statistics_, signals_, random_}, event_queue_},
      wiring_(std::move(wiring)) {
  wiring_->begin(context_);
  parts_ = std::make_unique<Parts>(context_, *wiring_);
  host.bind(parts_->host_interface.host().socket);
  declare_energy(context_);
}

DriveModel::~DriveModel() = default;

std::uint64_t DriveModel::capacity() const { return namespaces().sectors(0) * sector_size; }

const Namespaces& DriveModel::namespaces() const { return parts_->namespaces; }

std::vector<ZoneDescriptor> DriveModel::zones() const { return parts_->firmware.zones(); }

bool DriveModel::merges_blocks() const { return parts_->firmware.merges_blocks(); }

std::uint32_t DriveModel::queue_depth() const { return parts_->host_interface.queue_depth(); }

void DriveModel::create_queues(const std::vector<std::uint32_t>& weights) {
  parts_->host_interface.create_queues(weights);
}

PowerSupply* DriveModel::power() const { return parts_->power ? &*parts_->power : nullptr; }

void DriveModel::begin_preconditioning() {
  context_.untimed = true;
  parts_->timed = false;
  parts_->firmware.begin_preconditioning();
}

bool DriveModel::can_compute(const StateOrder& order) const {
  return parts_->firmware.can_compute(order);
}

void DriveModel::compute(const StateOrder& order) { parts_->firmware.compute(order); }

void DriveModel::end_preconditioning() {
  context_.untimed = false;
  statistics_.reset(event_queue_.now());
  random_.restart();
  parts_->timed = true;
  for (NandDie* die : parts_->dies) die->array().begin_timed_run();
  parts_->firmware.end_preconditioning();
  if (parts_->power) parts_->power->arm();
}

void DriveModel::count_carried_bytes() {
  // A die counts a program at its start, while the buffer keeps the data until its end.
  std::set<LogicalUnit> counted;
  parts_->hal.for_each_operation([&](const FlashOp& op) {
    if (op.command != FlashCommand::program || op.cause != Cause::host) return;
    for (const Slot& slot : parts_->array_of(op.address).page(op.address).slots) {
      if (slot.spare.kind == SlotKind::data) counted.insert(LogicalUnit{slot.spare.address});
    }
  });
  parts_->firmware.context().count_carried_bytes(counted);
}

void DriveModel::last_command_issued() {
  // Each phase of preconditioning has a last command too.
  if (parts_->timed) parts_->firmware.last_command_issued();
}

void DriveModel::prefetch(std::uint64_t sector) const {
  parts_->firmware.context().cache_hints.before_command(parts_->unit_of(sector));
}

void DriveModel::prefetch_overwrite(std::uint64_t sector) const {
  parts_->firmware.context().cache_hints.before_overwrite(parts_->unit_of(sector));
}

void DriveModel::hold_host(bool held) { parts_->host_interface.host().hold(held); }

void DriveModel::keep_journals() { parts_->hal.keep_journals(); }

void DriveModel::execute(tlm::tlm_generic_payload& request, Thread& caller) {
  parts_->host_interface.host().execute(request, caller);
}

void DriveModel::drain() { parts_->firmware.drain_data(); }

void DriveModel::go_cold() { parts_->firmware.go_cold(); }

void DriveModel::pause_when_idle() {
  event_queue_.pause_when_idle(
      [this] { return parts_->hal.flash_idle() && parts_->memory.idle(); });
}

std::vector<std::string> DriveModel::describe_waiting() const {
  std::vector<std::string> lines;
  parts_->hal.describe_waiting(lines);
  parts_->host_interface.describe_outstanding(lines);
  return lines;
}

void DriveModel::persist(Archive& archive) {
  SlotArchive slots(archive, geometry_.sectors_per_slot());
  for (NandDie* die : parts_->dies) die->array().persist(archive, slots);
  archive.amend_oob = [this](const PageAddress& page, std::span<const std::uint32_t> words) {
    parts_->array_of(page).amend_oob(page, words);
  };
  archive(parts_->firmware);
}

bool DriveModel::firmware_consults(const std::string& key) const {
  return parts_->firmware.consulted().contains(key);
}

}  // namespace ssdtlm
