#include "hw/flash_controller/flash_controller.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting flash_controller_model{
    {.key = "flash.controller",
     .initial = "queued",
     .choices = Registry<FlashControllerFactory>::names,
     .description =
         "The model of each channel's controller; see `ssdtlm list flash-controllers`."}};

}  // namespace

Settings limit_to_controller(Settings settings) {
  if (settings.holds(flash_controller_model.key(), "queued")) return settings;
  const auto turn_off = [&](const char* key, const char* off) {
    settings.set(key, off);
    settings.note_read(key);
  };
  if (settings.holds("flash.one_shot", "auto")) turn_off("flash.one_shot", "off");
  if (!settings.given("flash.plane_reads")) turn_off("flash.plane_reads", "false");
  return settings;
}

std::unique_ptr<FlashController> make_flash_controller(const char* name, HardwareContext& context,
                                                       std::uint32_t channel) {
  return Registry<FlashControllerFactory>::find(context.settings.get(flash_controller_model))
      .make(name, context, channel);
}

FlashController::FlashController(const sc_core::sc_module_name& name, HardwareContext& context,
                                 std::uint32_t channel)
    : sc_module(name),
      memory(context.event_queue, 1 + channel,
             [this](void* op) { dma_ended(*static_cast<FlashOp*>(op)); }),
      geometry_(context.geometry),
      event_queue_(context.event_queue) {
  interconnect.register_nb_transport_fw(this, &FlashController::from_interconnect);
  interconnect.register_b_transport(this, &FlashController::run_untimed);
  bus.register_nb_transport_bw(this, &FlashController::from_bus);
}

tlm::tlm_sync_enum FlashController::from_interconnect(FlashPayload& op, tlm::tlm_phase& /*phase*/,
                                                      sc_core::sc_time& delay) {
  const Time arrival = event_queue_.time_after(delay);
  op.breakdown.charge_until(Stage::interconnect, arrival);
  accept(op, arrival);
  return tlm::TLM_ACCEPTED;
}

tlm::tlm_sync_enum FlashController::from_bus(TenurePayload& tenure, tlm::tlm_phase& phase,
                                             sc_core::sc_time& delay) {
  if (phase == tlm::END_REQ) {
    released_ = event_queue_.time_after(delay);
    return tlm::TLM_ACCEPTED;
  }
  granted(tenure, released_, event_queue_.time_after(delay));
  return tlm::TLM_COMPLETED;
}

void FlashController::run_untimed(FlashPayload& op, sc_core::sc_time& delay) {
  untimed_.die = geometry_.die_on_channel(op.address.plane);
  std::vector<OnfiStep>& steps = untimed_.steps;
  steps.clear();
  switch (op.command) {
    case FlashCommand::read:
      steps.emplace_back(OnfiCommand::read, &op);
      steps.emplace_back(OnfiCommand::data_out, &op);
      break;
    case FlashCommand::program:
      steps.emplace_back(OnfiCommand::program, &op);
      break;
    case FlashCommand::erase:
      steps.emplace_back(OnfiCommand::erase, &op);
      break;
    case FlashCommand::copy_back:
      steps = {{OnfiCommand::copy_back_read, &op},
               {OnfiCommand::data_out, &op},
               {OnfiCommand::copy_back_program, &op}};
      break;
  }
  bus->b_transport(untimed_, delay);
}

}  // namespace ssdtlm
