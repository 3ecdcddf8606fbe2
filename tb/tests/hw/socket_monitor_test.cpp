// The monitors of the sockets that only shipped modules have, with faults planted at their ends.

#include <gmock/gmock.h>

#include "tb/check/monitor/monitored_wiring.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

/// Both ends of a monitored socket pair.
template <class Body>
class MonitoredPair : public sc_core::sc_module {
 public:
  using Answer = std::function<tlm::tlm_sync_enum(sc_core::sc_time&)>;
  using Entry = AnyTarget<Body>& (Wiring::*)(AnyTarget<Body>&, Wiring::Hop);

  MonitoredPair(const sc_core::sc_module_name& name, Entry entry, Answer answer)
      : sc_module(name), answer_(std::move(answer)) {
    settings_.set("check.protocol", "true");
    wiring_->begin(context_);
    target_.register_nb_transport_fw(this, &MonitoredPair::respond);
    initiator_.bind(((*wiring_).*entry)(target_, {"caller", "callee"}));
  }

  /// The monitor's complaint about the call, or nothing.
  std::string send(tlm::tlm_phase phase, Time after, bool backward = false) {
    if (!sc_core::sc_start_of_simulation_invoked()) sc_core::sc_start();
    sc_core::sc_time delay = to_sc(after);
    try {
      backward ? target_->nb_transport_bw(payload, phase, delay)
               : initiator_->nb_transport_fw(payload, phase, delay);
    } catch (const Fault& fault) {
      return fault.what();
    }
    return "";
  }

  Payload<Body> payload;

 private:
  tlm::tlm_sync_enum respond(Payload<Body>& /*payload*/, tlm::tlm_phase& /*phase*/,
                             sc_core::sc_time& delay) {
    return answer_(delay);
  }

  Answer answer_;
  Settings settings_;
  Geometry geometry_{settings_};
  Statistics statistics_;
  Signals signals_;
  RandomStreams random_{settings_};
  EventQueue event_queue_{"event_queue"};
  HardwareContext context_{{settings_, geometry_, statistics_, signals_, random_}, event_queue_};
  std::unique_ptr<Wiring> wiring_ = monitored_wiring();
  Initiator<MonitoredPair, Body> initiator_{"initiator"};
  Target<MonitoredPair, Body> target_{"target"};
};

tlm::tlm_sync_enum accept_call(sc_core::sc_time& /*delay*/) { return tlm::TLM_ACCEPTED; }

TEST(SocketMonitor, CatchesACoreThatGivesTimeBack) {
  MonitoredPair<CoreWork> pair("pair", &Wiring::cores, [](sc_core::sc_time& delay) {
    delay = sc_core::SC_ZERO_TIME;
    return tlm::TLM_COMPLETED;
  });
  EXPECT_EQ(pair.send(tlm::BEGIN_REQ, Time{}), "");
  EXPECT_THAT(pair.send(tlm::BEGIN_REQ, Time{1}),
              HasSubstr("the callee reduced the annotated delay"));
}

TEST(SocketMonitor, CatchesAnAcceleratorThatDoesNotComplete) {
  MonitoredPair<Offload> pair("pair", &Wiring::offload, accept_call);
  EXPECT_THAT(pair.send(tlm::BEGIN_REQ, Time{}),
              HasSubstr("a status that the phase does not allow"));
}

TEST(SocketMonitor, CatchesAMemoryBusThatRespondsBeforeTheRequest) {
  MonitoredPair<MemoryAccess> pair("pair", &Wiring::accesses, accept_call);
  EXPECT_EQ(pair.send(tlm::BEGIN_REQ, Time{5}), "");
  EXPECT_THAT(pair.send(tlm::BEGIN_RESP, Time{4}, true),
              HasSubstr("the callee took a transaction back in time"));
}

TEST(SocketMonitor, TakesACommandTwiceOnlyIfItWasFetchedAgain) {
  MonitoredPair<HostCommand> pair("pair", &Wiring::commands, accept_call);
  EXPECT_EQ(pair.send(tlm::BEGIN_REQ, Time{}), "");
  ++pair.payload.fetch_number;
  EXPECT_EQ(pair.send(tlm::BEGIN_REQ, Time{}), "");
  EXPECT_THAT(pair.send(tlm::BEGIN_REQ, Time{}),
              HasSubstr("the caller sent BEGIN_REQ out of turn"));
}

TEST(SocketMonitor, CatchesTimeThatCrossesOnlyInTheStages) {
  MonitoredPair<HostCommand> pair("pair", &Wiring::commands, accept_call);
  pair.payload.breakdown.add(Stage::link, Time{7});
  EXPECT_THAT(pair.send(tlm::BEGIN_REQ, Time{6}), HasSubstr("stages beyond the annotated time"));
}

TEST(SocketMonitor, SeesEverySocketOfALoneRead) {
  // The command; a core twice; three accesses, on both sides of the memory bus; the operation, on
  // both sides of the interconnect; two tenures, on both sides of the bus.
  EXPECT_EQ(simulate("tiny", {Io{}})["check.internal_transactions"], 1 + 2 + 2 * 3 + 2 + 2 * 2);
}

}  // namespace
}  // namespace ssdtlm::test
