#include "tb/tests/hw/flash_rig.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace ssdtlm::test {
namespace {

Settings rig_settings(const std::string& words) {
  std::istringstream stream(
      "defaults=plain geometry.channels=1 geometry.chips_per_channel=1 geometry.dies_per_chip=1 "
      "geometry.planes_per_die=4 geometry.blocks_per_plane=8 geometry.pages_per_block=48 "
      "geometry.page_size=16KiB ftl.mapping_unit=16KiB nand.t_read=50us nand.t_program=500us "
      "nand.t_erase=3ms nand.t_suspend=20us nand.t_resume=10us bus.rate=1024MT/s bus.spare_ratio=0 "
      "dram.latency=0ns dram.rate=unlimited ecc.rate=unlimited ecc.encode_latency=0ns "
      "ecc.decode_latency=0ns onfi.t_cs=0ns onfi.t_wc=0ns onfi.t_rc=0ns onfi.t_adl=0ns "
      "onfi.t_wb=0ns onfi.t_rr=0ns onfi.t_ccs=0ns onfi.t_whr=0ns onfi.t_rhw=0ns onfi.t_dbsy=0ns " +
      words);
  Settings settings;
  for (std::string word; stream >> word;)
    settings.set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  return settings;
}

Time rig_time(double us) { return Time{static_cast<std::uint64_t>(std::llround(us * 1e6))}; }

}  // namespace

FlashRig::FlashRig(const std::string& words, const sc_core::sc_module_name& name)
    : sc_module(name), settings_(rig_settings(words)) {
  socket_.register_nb_transport_bw(this, &FlashRig::returned);
  socket_.bind(controller_->interconnect);
  controller_->memory.socket.bind(memory_.socket);
  controller_->bus.bind(bus_.controller);
  bus_.dies.bind(die_->bus);
  context_.bus_spans.bind(monitor_);
  context_.statistics.counter("cores.cycles", "The rig has no cores.");
  declare_energy(context_);
}

FlashOp& FlashRig::make(FlashCommand command, std::uint32_t plane, std::uint32_t block,
                        std::uint32_t page) {
  FlashOp& op = ops_.emplace_back();
  op.command = command;
  op.address = {PlaneId{plane}, block, page};
  op.sectors = 8;
  op.slots.assign(1, {Data::stamped(100 + page), {.kind = SlotKind::data}});
  return op;
}

FlashOp& FlashRig::submit(double us, FlashCommand command, std::uint32_t plane, std::uint32_t block,
                          std::uint32_t page) {
  FlashOp& op = make(command, plane, block, page);
  ++outstanding_;
  at(us, [this, &op] {
    op.breakdown.start(event_queue_.now());
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    socket_->nb_transport_fw(static_cast<FlashPayload&>(op), phase, delay);
  });
  return op;
}

std::vector<FlashOp*> FlashRig::word_lines(double us, std::uint32_t planes, std::uint32_t line) {
  std::vector<FlashOp*> ops;
  ops.reserve(std::size_t{3} * planes);
  for (std::uint32_t page = 0; page < 3 * planes; ++page)
    ops.push_back(&submit(us, FlashCommand::program, page / 3, 0, 3 * line + page % 3));
  return ops;
}

void FlashRig::at(double us, std::function<void()> action) {
  timers_.emplace_back(event_queue_, std::move(action)).fire_at(rig_time(us));
}

std::string FlashRig::tell_die(double us, std::vector<OnfiStep> steps) {
  TenurePayload tenure;
  tenure.steps = std::move(steps);
  for (OnfiStep& step : tenure.steps) step.start = step.end = rig_time(us);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = to_sc(rig_time(us));
  try {
    die_->bus.get_base_export()->nb_transport_fw(tenure, phase, delay);
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

double FlashRig::figure(const std::string& name, double us) const {
  const Statistics::Value value =
      std::ranges::find(statistics_.figures(), name, &Statistics::Figure::name)->read(rig_time(us));
  const auto* count = std::get_if<std::uint64_t>(&value);
  return count != nullptr ? static_cast<double>(*count) : std::get<double>(value);
}

std::string FlashRig::failure() const {
  try {
    if (event_queue_.failure()) std::rethrow_exception(event_queue_.failure());
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

tlm::tlm_sync_enum FlashRig::returned(FlashPayload& /*op*/, tlm::tlm_phase& /*phase*/,
                                      sc_core::sc_time& /*delay*/) {
  --outstanding_;
  return tlm::TLM_COMPLETED;
}

}  // namespace ssdtlm::test
