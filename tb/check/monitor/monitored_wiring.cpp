// The rules of the internal protocols, as docs/protocols/ states them.

#include "tb/check/monitor/monitored_wiring.hpp"

#include <vector>

#include "tb/check/monitor/base_protocol_monitor.hpp"
#include "tb/check/monitor/check_protocol.hpp"
#include "tb/check/monitor/socket_monitor.hpp"

namespace ssdtlm {
namespace {

constexpr Transition::From forward_path = Transition::From::initiator;
constexpr Transition::From backward_path = Transition::From::target;
constexpr int forbidden = -1;

/// The tables hold phases, which TLM makes only at run time.
struct Transitions {
  // Step, sender, phase; the next step after TLM_ACCEPTED, TLM_UPDATED and TLM_COMPLETED.
  std::vector<Transition> at_once{{0, forward_path, tlm::BEGIN_REQ, {forbidden, forbidden, 0}}};
  std::vector<Transition> operation{
      {0, forward_path, tlm::BEGIN_REQ, {1, forbidden, forbidden}},
      {1, backward_path, tlm::BEGIN_RESP, {forbidden, forbidden, 0}},
  };
  std::vector<Transition> tenure{
      {0, forward_path, tlm::BEGIN_REQ, {1, forbidden, 0}},
      {1, backward_path, tlm::END_REQ, {2, forbidden, forbidden}},
      {2, backward_path, tlm::BEGIN_RESP, {forbidden, forbidden, 0}},
  };
  std::vector<Transition> access{
      {0, forward_path, tlm::BEGIN_REQ, {1, forbidden, 0}},
      {1, backward_path, tlm::BEGIN_RESP, {forbidden, forbidden, 0}},
  };
  std::vector<Transition> command{
      {0, forward_path, tlm::BEGIN_REQ, {1, forbidden, forbidden}},
      {1, backward_path, MOVE_DATA, {2, 1, forbidden}},
      {2, forward_path, DATA_MOVED, {1, forbidden, forbidden}},
      {1, backward_path, tlm::BEGIN_RESP, {forbidden, forbidden, 0}},
  };
};

std::string_view flaw_in_stages(const LatencyBreakdown& breakdown, Time at) {
  return breakdown.clock() > at ? "charged latency stages beyond the annotated time" : "";
}

class MonitoredWiring final : public Wiring {
 public:
  void begin(HardwareContext& context) override {
    context_ = &context;
    if (!context.settings.get(check_protocol)) return;
    checked_ = &context.statistics.counter(
        "check.internal_transactions",
        "Transactions between the drive's modules that a monitor saw to their end.");
    context.grants.bind(grants_);
  }

  AnyTarget<HostCommand>& commands(AnyTarget<HostCommand>& target, Hop hop) override {
    return watch<HostCommand>(
        target, hop,
        {.transitions = tables_.command,
         .inspect = [](const HostCommand& command, const tlm::tlm_phase&,
                       Time at) { return flaw_in_stages(command.breakdown, at); },
         .attempt = &HostCommand::fetch_number});
  }
  AnyTarget<FlashOp>& operations(AnyTarget<FlashOp>& target, Hop hop) override {
    return watch<FlashOp>(
        target, hop,
        {tables_.operation, std::bind_front(&MonitoredWiring::flaw_in_operation, this)});
  }
  AnyTarget<Tenure>& bus(AnyTarget<Tenure>& target, Hop hop) override {
    return watch<Tenure>(target, hop,
                         {tables_.tenure, std::bind_front(&MonitoredWiring::flaw_in_tenure, this)});
  }
  AnyTarget<Tenure>& die(AnyTarget<Tenure>& target, Hop hop) override {
    return watch<Tenure>(target, hop, {tables_.at_once});
  }
  AnyTarget<CoreWork>& cores(AnyTarget<CoreWork>& target, Hop hop) override {
    return watch<CoreWork>(target, hop, {tables_.at_once});
  }
  AnyTarget<Offload>& offload(AnyTarget<Offload>& target, Hop hop) override {
    return watch<Offload>(target, hop, {tables_.at_once});
  }
  AnyTarget<MemoryAccess>& accesses(AnyTarget<MemoryAccess>& target, Hop hop) override {
    return watch<MemoryAccess>(target, hop, {tables_.access});
  }

  tlm::tlm_initiator_socket<>& memory(tlm::tlm_initiator_socket<>& port) override {
    if (checked_ == nullptr) return port;
    auto monitor = std::make_unique<BaseProtocolMonitor>(
        (std::string(port.basename()) + "_monitor").c_str(), *checked_, &context_->event_queue);
    port.bind(monitor->from_initiator);
    tlm::tlm_initiator_socket<>& exit = monitor->to_target;
    monitors_.push_back(std::move(monitor));
    return exit;
  }

 private:
  /// Notes until when, at least, the dies work on each operation.
  struct Grants final : tlm::tlm_analysis_if<Grant> {
    void write(const Grant& grant) override {
      const Tenure& tenure = grant.tenure;
      const OnfiCommand last = tenure.steps.back().command;
      const bool begins_work = acts_on_array(last) && last != OnfiCommand::suspend;
      for (const OnfiStep& step : tenure.steps)
        done[step.op] = begins_work ? tenure.array_ready_at : std::max(done[step.op], tenure.end());
    }

    std::unordered_map<const FlashOp*, Time> done;
  };

  template <class Body>
  AnyTarget<Body>& watch(AnyTarget<Body>& target, Hop hop, ProtocolRules<Body> rules) {
    if (checked_ == nullptr) return target;
    auto monitor = std::make_unique<SocketMonitor<Body>>(sc_core::sc_gen_unique_name("monitor"),
                                                         context_->event_queue, std::move(rules),
                                                         hop, *checked_);
    monitor->to_target.bind(target);
    AnyTarget<Body>& entry = monitor->from_initiator;
    monitors_.push_back(std::move(monitor));
    return entry;
  }

  std::string_view flaw_in_operation(const FlashOp& op, const tlm::tlm_phase& phase, Time at) {
    if (phase == tlm::BEGIN_RESP && at < grants_.done[&op])
      return "returned an operation before its die had done it";
    return flaw_in_stages(op.breakdown, at);
  }

  std::string_view flaw_in_tenure(const Tenure& tenure, const tlm::tlm_phase& phase,
                                  Time at) const {
    if (phase == tlm::END_REQ)
      return at == tenure.end() ? "" : "did not annotate the end of the tenure";
    if (phase != tlm::BEGIN_REQ) return "";
    const Geometry& geometry = context_->geometry;
    if (tenure.steps.empty()) return "asked for a tenure without a step";
    for (const OnfiStep& step : tenure.steps) {
      if (step.op == nullptr) return "gave a step no operation";
      if (geometry.die_on_channel(step.op->address.plane) != tenure.die)
        return "sent an operation to another die than its own";
      if (step.command == OnfiCommand::data_out && step.bytes < step.op->sectors * sector_size &&
          step.op->command == FlashCommand::read)
        return "took fewer bytes out of a die than the read wants";
      if (loads_page(step.command) && step.bytes < geometry.page_size)
        return "sent a die less than the page to program";
      if (at < step.op->breakdown.clock() && acts_on_array(step.command) &&
          step.command != OnfiCommand::suspend && step.command != OnfiCommand::resume)
        return "began an operation before it had arrived";
    }
    return "";
  }

  HardwareContext* context_ = nullptr;
  std::uint64_t* checked_ = nullptr;  ///< Null if nothing is monitored.
  Transitions tables_;
  Grants grants_;
  std::vector<std::unique_ptr<sc_core::sc_module>> monitors_;
};

}  // namespace

std::unique_ptr<Wiring> monitored_wiring() { return std::make_unique<MonitoredWiring>(); }

}  // namespace ssdtlm
