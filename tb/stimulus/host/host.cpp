#include "tb/stimulus/host/host.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "firmware/core/state_order.hpp"
#include "hw/base/latency/queue_holders.hpp"
#include "hw/base/util/archive.hpp"
#include "hw/base/util/errors.hpp"
#include "tb/check/monitor/base_protocol_monitor.hpp"
#include "tb/check/scoreboard/durability_checker.hpp"
#include "tb/stimulus/host/host_threads.hpp"
#include "tb/stimulus/host_log/host_log.hpp"
#include "tb/stimulus/workload/phase_submitter.hpp"

namespace ssdtlm {
namespace {

const FlagSetting check_data{
    {.key = "check.data",
     .initial = "true",
     .description = "Compare every sector of every read with what it must hold."}};

}  // namespace

/// The queue of one flow.
class Host::Player final : public SubmissionQueue {
 public:
  Player(Host& host, std::uint16_t number)
      : queue(number), host_(host), timer_(host.event_queue_, [this] { plan.submitter->wake(); }) {}

  void begin(const FlowPlan& flow) {
    plan = flow;
    const bool timed = !host_.threads_.empty() && !host_.drive_.hardware().untimed;
    threads = timed ? host_.threads_[queue % host_.threads_.size()].get() : nullptr;
    measured.clear();
    era_ = 0;
    begun_ = false;
    plan.submitter->start(*this);
  }

  [[nodiscard]] Time now() const override { return host_.event_queue_.now(); }

  std::uint32_t begin_loop(std::uint32_t depth) override {
    host_.begun_ += std::exchange(begun_, true) ? 0 : 1;
    open_loop = depth == 0;
    return depth == 0 ? host_.drive_depth_ : std::min(depth, host_.drive_depth_);
  }

  [[nodiscard]] std::vector<ZoneDescriptor> zones() const override {
    const ZoneLayout& layout = host_.drive_.namespaces().zones();
    if (!layout.holds(plan.first_sector)) return {};
    const std::vector<ZoneDescriptor> all = host_.drive_.zones();
    const auto first = all.begin() + layout.zone_of(plan.first_sector);
    return {first, first + layout.zones};
  }

  void foresee(std::span<const Request> requests) override {
    const std::uint64_t first = plan.first_sector;
    if (host_.scoreboard_) {
      for (const Request& request : requests) host_.scoreboard_->prefetch(first + request.sector);
    }
    for (const Request& request : requests) host_.drive_.prefetch(first + request.sector);
    for (const Request& request : requests) {
      if (request.op == HostOp::write) host_.drive_.prefetch_overwrite(first + request.sector);
    }
  }

  void send(const Request& request, Time arrival, const RequestLabel& label) override {
    if (label.phase >= measured.size()) measured.resize(label.phase + 1);
    if (std::exchange(era_, label.era) != label.era) measured[label.phase] = 0;
    host_.issue(*this, request, arrival, label);
    measured[label.phase] += host_.warm_up_ ? 0 : 1;
  }

  void wake_at(Time at) override { timer_.fire_at(at); }

  void close() override {
    ++host_.closed_;
    host_.tell_if_last();
  }

  std::uint16_t queue;
  FlowPlan plan;
  HostThreads* threads = nullptr;       ///< Null while the host's software takes no time.
  std::vector<std::uint64_t> measured;  ///< By phase.
  bool open_loop = false;               ///< Only then can a request arrive at a full queue.
  QueueHolders holders;

 private:
  Host& host_;
  Timer timer_;
  std::uint32_t era_ = 0;
  bool begun_ = false;
};

Host::Host(const sc_core::sc_module_name& name, const Settings& settings, DriveModel& drive)
    : sc_module(name),
      drive_(drive),
      event_queue_(drive.event_queue()),
      drive_depth_(drive.queue_depth()) {
  socket_.register_nb_transport_bw(this, &Host::respond);
  monitor_ = monitor_if_asked(drive.hardware(), drive.host);
  socket_.bind(monitor_ ? monitor_->from_initiator : drive.host);
  const auto log = LogLayout::of(settings, drive.namespaces().zones(), drive.geometry().page_size);
  if (settings.get(check_data)) {
    scoreboard_.emplace(
        stamps_, log ? log->capacity() / sector_size : drive.namespaces().conventional_sectors(),
        drive.geometry().sectors_per_slot(),
        std::get<double>(settings.value("nand.bit_error_rate")) != 0);
  }
  if (log) {
    if (drive.power() != nullptr) {
      throw InputError(
          "host_log.enabled: the log keeps its map only in RAM, so it cannot have power cuts");
    }
    log_ = std::make_unique<HostLog>(
        drive.hardware(), *log, drive_depth_,
        HostLog::Ports{[this](HostRequest& command) { transmit(command); },
                       [this](HostRequest& request) { answered(request); },
                       scoreboard_ ? &*scoreboard_ : nullptr});
  } else if (scoreboard_) {
    scoreboard_->model(drive.namespaces());
    drive.hardware().fetches.bind(*scoreboard_);
    if (drive.power() != nullptr)
      durability_ = std::make_shared<DurabilityChecker>(drive, stamps_, *scoreboard_);
  }
}

Host::~Host() = default;

void Host::create_threads(std::size_t flows) {
  const HostSoftware software(drive_.settings());
  if (!software.takes_time()) return;
  for (std::uint32_t flow = 0; flow < (software.threads == 0 ? flows : 1); ++flow) {
    threads_.push_back(std::make_unique<HostThreads>(
        drive_.hardware(), software, flow, [this](HostRequest& request) { submitted(request); },
        [this](HostRequest& request) {
          request.breakdown.charge_until(Stage::host_software, event_queue_.now());
          finish(request);
        }));
  }
}

void Host::start_from_computed(const StateOrder& order) {
  stamps_.skip(Stamps::computed_requests);
  if (!scoreboard_) return;
  scoreboard_->start_from_computed(order.units);
  for (const std::uint32_t zone : order.full_zones) scoreboard_->zones().start_from_computed(zone);
  if (durability_) durability_->start_from_computed(order.units);
}

void Host::play(RequestSource& workload, std::vector<CompletionListener*> listeners) {
  lone_submitter_ = std::make_unique<PhaseSubmitter>(std::vector{&workload});
  play({FlowPlan{lone_submitter_.get()}}, std::move(listeners), std::nullopt);
}

void Host::play(const std::vector<FlowPlan>& flows, std::vector<CompletionListener*> listeners,
                std::optional<WarmUp> warm_up) {
  listeners_ = std::move(listeners);
  warm_up_ = std::move(warm_up);
  stamps_.skip(std::exchange(issued_, 0));
  measured_ = begun_ = closed_ = 0;
  flows_ = flows.size();
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    if (flow == players_.size()) players_.push_back(std::make_unique<Player>(*this, flow));
    players_[flow]->begin(flows[flow]);
  }
}

std::uint64_t Host::measured(std::size_t flow, std::size_t phase) const {
  const std::vector<std::uint64_t>& counts = players_[flow]->measured;
  return phase < counts.size() ? counts[phase] : 0;
}

void Host::relay(const HostCommand& command, std::uint32_t tag) {
  issue(*players_.front(),
        {{}, command.sector, command.sectors, command.op, command.fua, command.placement},
        event_queue_.now(), {.tag = tag}, &command);
}

void Host::issue(Player& player, const Request& next, Time arrival, const RequestLabel& label,
                 const HostCommand* relayed) {
  if (warm_up_ && warm_up_->ends_at(issued_, arrival) && !label.ramping) {
    warm_up_->on_end();
    warm_up_.reset();
  }
  HostRequest& request = requests_.acquire();
  request.id = issued_++;
  request.op = next.op;
  request.fua = next.fua;
  request.placement = next.placement;
  request.queue = player.queue;
  request.name_space = player.plan.name_space;
  request.sector = next.sector;
  request.drive_sector = player.plan.first_sector + next.sector;
  request.sectors = next.sectors;
  request.write_data = next.op == HostOp::write
                           ? Data::stamped(stamps_.of(request.id, request.drive_sector))
                           : Data();
  if (relayed != nullptr) request.write_data = relayed->write_data;
  request.zeroes = relayed != nullptr && relayed->zeroes;
  request.measured = !warm_up_;
  request.phase = label.phase;
  request.era = label.era;
  request.tag = label.tag;
  request.arrival = arrival;
  request.submitted = event_queue_.now();
  request.submitting = {};
  if (arrival != request.submitted) {
    const Time waited = request.submitted - arrival;
    request.queued = {};
    if (!apportion(waited, player.holders.mix_since(arrival), request.queued))
      request.queued.of(RootCause::host) = waited;
    request.queued_behind = player.holders.chain_since(arrival);
  }
  measured_ += request.measured ? 1 : 0;
  if (player.threads == nullptr) return pass_to_drive(request);
  ++unsubmitted_;
  player.threads->submit(request);
}

void Host::submitted(HostRequest& request) {
  const Time now = event_queue_.now();
  request.submitting = now - std::exchange(request.submitted, now);
  pass_to_drive(request);
  --unsubmitted_;
  tell_if_last();
}

void Host::tell_if_last() {
  if (closed_ == flows_ && unsubmitted_ == 0) drive_.last_command_issued();
}

void Host::pass_to_drive(HostRequest& request) {
  if (keeps_journals_) {
    request.journal = std::make_shared<Journal>();
    request.breakdown.start(request.submitted, request.journal.get());
  }
  if (log_) return log_->accept(request);
  transmit(request);
}

void Host::transmit(HostRequest& request) {
  const bool moves_data = request.op == HostOp::read || request.op == HostOp::write;
  const std::uint32_t length = moves_data ? request.sectors * sector_size : sector_size;
  if (buffers_.empty() || buffers_.back().all().size() < length)
    buffers_.emplace_back(std::bit_ceil(length));
  request.set_command(request.op == HostOp::read ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
  if (!moves_data) request.set_command(tlm::TLM_IGNORE_COMMAND);
  request.set_address(request.drive_sector * sector_size);
  request.set_data_ptr(buffers_.back().all().data());
  request.set_data_length(length);
  request.set_streaming_width(length);
  request.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);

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
  if (log_) {
    log_->answered(request);
  } else {
    answered(request);
  }
  return tlm::TLM_COMPLETED;
}

void Host::answered(HostRequest& request) {
  if (scoreboard_) scoreboard_->check(request);
  if (durability_) durability_->completed(request);
  if (HostThreads* threads = players_[request.queue]->threads) {
    threads->complete(request);
  } else {
    finish(request);
  }
}

void Host::finish(HostRequest& request) {
  const Time now = event_queue_.now();
  const Time latency = now - request.arrival;
  const Time issued = request.submitted - request.submitting;
  Player& player = *players_[request.queue];
  StageTimes stages = request.breakdown.stages();
  RootTimes roots = request.breakdown.roots();
  stages.of(Stage::host_software) += request.submitting;
  roots.of(RootCause::host) += request.submitting;
  if (player.open_loop)
    player.holders.released(request.id, issued, now, roots, request.journal.get());
  if (issued != request.arrival) {
    stages.of(Stage::host_queue) += issued - request.arrival;
    std::ranges::transform(roots, request.queued, roots.begin(), std::plus{});
  }
  for (CompletionListener* listener : listeners_) {
    listener->completed(
        {request, request.arrival, latency, stages, roots, begun_ == flows_ && closed_ == 0});
  }
  Submitter& submitter = *player.plan.submitter;
  submitter.completed(
      {request.tag, latency, request.status, request.appended_at, request.zone_report});
  request.release();
}

void Host::persist(Archive& archive) {
  archive.section("host");
  stamps_.skip(std::exchange(issued_, 0));
  archive(stamps_);
  if (scoreboard_) archive(*scoreboard_);
  if (durability_) archive(*durability_);
  if (log_) archive(*log_);
}

}  // namespace ssdtlm
