#include "tb/stimulus/host/host.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "hw/base/latency/journal.hpp"
#include "hw/base/util/archive.hpp"
#include "hw/base/util/errors.hpp"
#include "tb/check/monitor/base_protocol_monitor.hpp"
#include "tb/check/scoreboard/durability_checker.hpp"

namespace ssdtlm {
namespace {

const FlagSetting check_data{
    {.key = "check.data",
     .initial = "true",
     .description = "Compare every sector of every read with what it must hold."}};

}  // namespace

Host::Host(const sc_core::sc_module_name& name, const Settings& settings, DriveModel& drive)
    : sc_module(name),
      drive_(drive),
      event_queue_(drive.event_queue()),
      drive_depth_(drive.queue_depth()) {
  socket_.register_nb_transport_bw(this, &Host::respond);
  monitor_ = monitor_if_asked(drive.hardware(), drive.host);
  socket_.bind(monitor_ ? monitor_->from_initiator : drive.host);
  if (settings.get(check_data)) {
    scoreboard_.emplace(stamps_, drive.capacity() / sector_size,
                        drive.geometry().sectors_per_slot(),
                        std::get<double>(settings.value("nand.bit_error_rate")) != 0);
    drive.hardware().fetches.bind(*scoreboard_);
    if (drive.power() != nullptr)
      durability_ = std::make_shared<DurabilityChecker>(drive, stamps_, *scoreboard_);
  }
}

void Host::play(RequestSource& workload, std::vector<CompletionListener*> listeners) {
  play({FlowPlan{.phases = {&workload}}}, std::move(listeners), std::nullopt);
}

void Host::play(const std::vector<FlowPlan>& flows, std::vector<CompletionListener*> listeners,
                std::optional<WarmUp> warm_up) {
  listeners_ = std::move(listeners);
  warm_up_ = std::move(warm_up);
  contended_ = true;
  stamps_.skip(std::exchange(issued_, 0));
  for (std::size_t flow = 0; flow < flows.size(); ++flow) issuing_.insert(flow);
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    if (flow == players_.size()) players_.push_back(std::make_unique<Player>(*this, flow));
    Player& player = *players_[flow];
    player.plan = flows[flow];
    player.phases_begun = 0;
    player.measured = 0;
    begin_phase(player);
  }
}

void Host::begin_phase(Player& player) {
  player.source = player.plan.phases[player.phases_begun++];
  player.coming.clear();
  player.source_ended = false;
  player.phase_start = event_queue_.now();
  const Time duration = player.source->duration();
  player.phase_end = duration == Time{} || duration > time_limit - player.phase_start
                         ? Time::max()
                         : player.phase_start + duration;
  const std::uint32_t depth = player.source->queue_depth();
  player.closed_loop = depth != 0;
  player.depth = player.closed_loop ? std::min(depth, drive_depth_) : drive_depth_;
  look_ahead(player);
  player.timer.fire_at(event_queue_.now());
}

void Host::look_ahead(Player& player) {
  if (player.source->satisfied()) return run_out(player);
  if (player.coming.empty()) draw_requests(player);
  if (player.coming.empty()) return run_out(player);
  player.has_next = true;
  player.next = player.coming.back();
  player.coming.pop_back();
}

// In batches, since the misses of the TLB in large tables overlap only when they come together.
void Host::draw_requests(Player& player) {
  auto& coming = player.coming;
  while (!player.source_ended && coming.size() < coming.capacity()) {
    player.source_ended = !player.source->next(coming.emplace_back());
    if (player.source_ended) coming.pop_back();
  }
  const std::uint64_t first = player.plan.first_sector;
  if (scoreboard_) {
    for (const Request& request : coming) scoreboard_->prefetch(first + request.sector);
  }
  for (const Request& request : coming) drive_.prefetch(first + request.sector);
  for (const Request& request : coming) {
    if (request.op == HostOp::write) drive_.prefetch_overwrite(first + request.sector);
  }
  std::ranges::reverse(coming);
}

void Host::run_out(Player& player) {
  player.has_next = false;
  if (player.phases_begun < player.plan.phases.size()) return;
  contended_ = false;
  issuing_.erase(player.queue);
  if (issuing_.empty()) drive_.last_command_issued();
}

void Host::issue_due(Player& player) {
  while (player.has_next && player.outstanding < player.depth) {
    const Time arrival =
        player.closed_loop ? event_queue_.now() : later(player.phase_start, player.next.arrival);
    if (arrival > event_queue_.now()) {
      player.timer.fire_at(arrival);
      return;
    }
    if (warm_up_ && issued_ >= warm_up_->requests && arrival >= warm_up_->time) {
      warm_up_->on_end();
      warm_up_.reset();
    }
    issue(player, arrival);
    look_ahead(player);
  }
}

void Host::issue(Player& player, Time arrival) {
  const Request& next = player.next;
  HostRequest& request = requests_.acquire();
  request.id = issued_++;
  request.op = next.op;
  request.fua = next.fua;
  request.queue = player.queue;
  request.name_space = player.plan.name_space;
  request.sector = next.sector;
  request.drive_sector = player.plan.first_sector + next.sector;
  request.sectors = next.sectors;
  request.write_data = next.op == HostOp::write
                           ? Data::stamped(stamps_.of(request.id, request.drive_sector))
                           : Data();
  request.measured = !warm_up_;
  request.arrival = arrival;
  request.submitted = event_queue_.now();
  if (journaled_.count != 0) {
    request.journal = journaled_.contains(request.id) ? std::make_shared<Journal>() : nullptr;
    request.breakdown.start(request.submitted, request.journal.get());
  }

  const bool moves_data = next.op == HostOp::read || next.op == HostOp::write;
  const std::uint32_t length = moves_data ? next.sectors * sector_size : sector_size;
  if (buffers_.empty() || buffers_.back().all().size() < length)
    buffers_.emplace_back(std::bit_ceil(length));
  request.set_command(next.op == HostOp::read ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
  if (!moves_data) request.set_command(tlm::TLM_IGNORE_COMMAND);
  request.set_address(request.drive_sector * sector_size);
  request.set_data_ptr(buffers_.back().all().data());
  request.set_data_length(length);
  request.set_streaming_width(length);
  request.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);

  ++player.outstanding;
  player.measured += request.measured ? 1 : 0;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  if (socket_->nb_transport_fw(request, phase, delay) != tlm::TLM_UPDATED) {
    throw Fault(fmt::format("the drive did not take request {}: {}", request.id,
                            request.get_response_string()));
  }
}

tlm::tlm_sync_enum Host::respond(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                 sc_core::sc_time& /*delay*/) {
  auto& request = static_cast<HostRequest&>(payload);
  if (scoreboard_ && request.op == HostOp::read) scoreboard_->check(request);
  if (durability_) durability_->completed(request);

  const Time latency = event_queue_.now() - request.arrival;
  StageTimes stages = request.breakdown.stages();
  stages.of(Stage::host_queue) += request.submitted - request.arrival;
  for (CompletionListener* listener : listeners_) {
    listener->completed({request, request.arrival, latency, stages, contended_});
  }
  Player& player = *players_[request.queue];
  request.release();
  if (event_queue_.now() >= player.phase_end) run_out(player);
  if (player.outstanding-- == player.depth) player.timer.fire_at(event_queue_.now());
  if (!player.has_next && player.outstanding == 0 &&
      player.phases_begun < player.plan.phases.size()) {
    begin_phase(player);
  }
  return tlm::TLM_COMPLETED;
}

void Host::persist(Archive& archive) {
  archive.section("host");
  stamps_.skip(std::exchange(issued_, 0));
  archive(stamps_);
  if (scoreboard_) archive(*scoreboard_);
  if (durability_) archive(*durability_);
}

}  // namespace ssdtlm
