#include "tb/drive/drive_model.hpp"

#include <deque>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "firmware/core/costs.hpp"
#include "firmware/firmware.hpp"
#include "firmware/hal/systemc_hal.hpp"
#include "firmware/recovery/power_settings.hpp"
#include "firmware/yielding_defaults.hpp"
#include "hw/base/util/archive.hpp"
#include "hw/channel/channel_bus.hpp"
#include "hw/controller/accelerator.hpp"
#include "hw/controller/interconnect.hpp"
#include "hw/controller/memory.hpp"
#include "hw/controller/processor.hpp"
#include "hw/energy.hpp"
#include "hw/flash_controller/flash_controller.hpp"
#include "hw/host/host_interface.hpp"
#include "hw/nand/nand_die.hpp"
#include "hw/nand/slot_archive.hpp"
#include "tb/drive/power_supply.hpp"

namespace ssdtlm {
namespace {

/// A flash controller with its bus and dies.
struct Channel : sc_core::sc_module {
  Channel(const sc_core::sc_module_name& name, HardwareContext& context, std::uint32_t number)
      : sc_module(name), controller("controller", context, number), bus("bus", context, number) {
    controller.bus.bind(bus.controller);
    for (std::uint32_t die = 0; die < context.geometry.dies_per_channel(); ++die) {
      const DiePosition at = context.geometry.die_position(number, die);
      dies.emplace_back(fmt::format("chip{}_die{}", at.chip, at.die).c_str(), context, at);
      bus.dies.bind(dies.back().bus);
    }
  }

  FlashController controller;
  ChannelBus bus;
  std::deque<NandDie> dies;
};

}  // namespace

struct DriveModel::Parts {
  explicit Parts(HardwareContext& context)
      : hal("hal", context.event_queue, context.thread_spans),
        firmware(context, hal),
        host_interface(
            "host_interface", context,
            std::uint64_t{firmware.exported_units()} * context.geometry.sectors_per_slot()),
        processor("processor", context),
        memory("memory", context),
        interconnect("interconnect", context) {
    hal.on_command([this](HostCommand& command) {
      if (!power || power->serving()) firmware.accept(command);
    });
    PowerSupply::Consumers consumers{hal, firmware, host_interface, {}, {}};
    hal.on_erase([this](PageAddress block) { firmware.erased(block); });
    host_interface.firmware.bind(hal.host_interface);
    host_interface.memory.socket.bind(memory.socket);
    hal.cores.socket.bind(processor.socket);
    hal.memory.socket.bind(memory.socket);
    hal.interconnect.bind(interconnect.from_cores);
    for (std::uint32_t number = 0; number < context.geometry.channels; ++number) {
      auto channel =
          std::make_unique<Channel>(fmt::format("channel{}", number).c_str(), context, number);
      interconnect.to_channels.bind(channel->controller.interconnect);
      channel->controller.memory.socket.bind(memory.socket);
      consumers.controllers.push_back(&channel->controller);
      for (NandDie& die : channel->dies) dies.push_back(&die);
      channels.push_back(std::move(channel));
    }
    for (const Engine engine : {Engine::map_lookup, Engine::victim_search, Engine::gc_copy}) {
      const AcceleratorSettings& group = accelerator_for(engine);
      if (!context.settings.get(group.enabled)) continue;
      const std::string name = group.name.substr(group.name.find('.') + 1) + "_accelerator";
      hal.add_accelerator(engine, offload_cost(firmware.context()))
          .bind(accelerators.emplace_back(name.c_str(), context, group).socket);
    }
    consumers.dies = dies;
    if (power_will_be_cut(context.settings)) power.emplace(context, std::move(consumers));
  }

  SystemcHal hal;
  Firmware firmware;
  HostInterface host_interface;
  Processor processor;
  Memory memory;
  Interconnect interconnect;
  std::vector<std::unique_ptr<sc_core::sc_module>> channels;
  std::vector<NandDie*> dies;
  std::deque<Accelerator> accelerators;
  std::optional<PowerSupply> power;
  bool timed = true;
};

DriveModel::DriveModel(const sc_core::sc_module_name& name, Settings settings)
    : sc_module(name),
      settings_(resolve_yielding_defaults(std::move(settings))),
      geometry_(settings_),
      context_{{settings_, geometry_, statistics_, signals_, random_}, event_queue_},
      parts_(std::make_unique<Parts>(context_)) {
  host.bind(parts_->host_interface.host);
  declare_energy(context_);
}

DriveModel::~DriveModel() = default;

std::uint64_t DriveModel::capacity() const {
  return std::uint64_t{parts_->firmware.exported_units()} * geometry_.slot_size;
}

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

void DriveModel::end_preconditioning() {
  context_.untimed = false;
  statistics_.reset(event_queue_.now());
  random_.restart();
  parts_->timed = true;
  parts_->firmware.end_preconditioning();
  if (parts_->power) parts_->power->arm();
}

void DriveModel::count_carried_bytes() {
  // A die counts a program at its start, while the buffer keeps the data until its end.
  std::set<LogicalUnit> counted;
  parts_->hal.for_each_operation([&](const FlashOp& op) {
    if (op.command != FlashCommand::program || op.cause != Cause::host) return;
    const std::uint32_t place =
        geometry_.channel_of(op.address.plane) * geometry_.dies_per_channel() +
        geometry_.die_on_channel(op.address.plane);
    for (const Slot& slot : parts_->dies[place]->array().page(op.address).slots) {
      if (slot.spare.kind == SlotKind::data) counted.insert(LogicalUnit{slot.spare.address});
    }
  });
  parts_->firmware.context().count_carried_bytes(counted);
}

void DriveModel::last_command_issued() {
  // Each phase of preconditioning has a last command too.
  if (parts_->timed) parts_->firmware.last_command_issued();
}

void DriveModel::prefetch(std::uint64_t sector) const { parts_->firmware.prefetch(sector); }

void DriveModel::prefetch_overwrite(std::uint64_t sector) const {
  parts_->firmware.prefetch_overwrite(sector);
}

void DriveModel::hold_host(bool held) { parts_->host_interface.hold_host(held); }

void DriveModel::execute(tlm::tlm_generic_payload& request, Thread& caller) {
  parts_->host_interface.execute(request, caller);
}

void DriveModel::drain() { parts_->firmware.drain(); }

void DriveModel::go_cold() { parts_->firmware.go_cold(); }

std::vector<std::string> DriveModel::describe_waiting() const {
  std::vector<std::string> lines;
  parts_->hal.describe_waiting(lines);
  parts_->host_interface.describe_outstanding(lines);
  return lines;
}

void DriveModel::persist(Archive& archive) {
  SlotArchive slots(archive, geometry_.sectors_per_slot());
  for (NandDie* die : parts_->dies) die->array().persist(archive, slots);
  archive(parts_->firmware);
}

bool DriveModel::firmware_consults(const std::string& key) const {
  return parts_->firmware.consulted().contains(key);
}

}  // namespace ssdtlm
