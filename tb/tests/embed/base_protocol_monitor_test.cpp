// The monitor between two parties that break one rule of the base protocol at a time.

#include "tb/check/monitor/base_protocol_monitor.hpp"

#include <sysc/kernel/sc_spawn.h>

#include <deque>

#include <gmock/gmock.h>
#include <tlm_utils/passthrough_target_socket.h>

#include "tb/tests/embed/initiator.hpp"

namespace ssdtlm::test {
namespace {

using sc_core::sc_time;
using tlm::BEGIN_REQ;
using tlm::BEGIN_RESP;
using tlm::END_REQ;
using tlm::END_RESP;
using tlm::tlm_phase;

const auto one_ns = [] { return sc_time(1, sc_core::SC_NS); };

/// Both sides of a monitor. Whichever is called answers with `reply`.
struct Parties : sc_core::sc_module {
  using Reply = std::function<tlm::tlm_sync_enum(tlm_phase&, sc_time&)>;

  explicit Parties(const sc_core::sc_module_name& name) : sc_module(name) {
    initiator.register_nb_transport_bw(this, &Parties::answer);
    target.register_nb_transport_fw(this, &Parties::answer);
    target.register_b_transport(this, &Parties::answer_blocking);
    initiator.bind(monitor.from_initiator);
    monitor.to_target.bind(target);
  }

  Parties& forward(Transfer& payload, tlm_phase phase, sc_time delay = {}) {
    initiator->nb_transport_fw(payload, phase, delay);
    return *this;
  }
  Parties& backward(Transfer& payload, tlm_phase phase) {
    sc_time delay;
    target->nb_transport_bw(payload, phase, delay);
    return *this;
  }
  Parties& respond(Transfer& payload) {
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return backward(payload, BEGIN_RESP);
  }
  void block(Transfer& payload) {
    sc_time delay;
    initiator->b_transport(payload, delay);
  }
  /// From now on the callee does `deed`, and then returns `status`.
  Parties& replying(
      tlm::tlm_sync_enum status, const std::function<void()>& deed = [] {},
      tlm_phase new_phase = {}) {
    reply = [=](tlm_phase& phase, sc_time&) {
      deed();
      if (new_phase != tlm::UNINITIALIZED_PHASE) phase = new_phase;
      return status;
    };
    return *this;
  }
  /// A new request, after `deed` has been done to it.
  void request_with(const std::function<void(Transfer&)>& deed) {
    deed(a);
    forward(a, BEGIN_REQ);
  }
  /// A response, after `deed` has been done to its payload.
  void response_with(const std::function<void(Transfer&)>& deed) {
    forward(a, BEGIN_REQ);
    deed(a);
    respond(a);
  }

  // NOLINTNEXTLINE(readability-make-member-function-const): a socket's callback cannot be.
  tlm::tlm_sync_enum answer(tlm::tlm_generic_payload& /*payload*/, tlm_phase& phase,
                            sc_time& delay) {
    return reply ? reply(phase, delay) : tlm::TLM_ACCEPTED;
  }
  void answer_blocking(tlm::tlm_generic_payload& payload, sc_time& delay) {
    tlm_phase unused;
    answer(payload, unused, delay);
  }

  std::uint64_t ended = 0;
  BaseProtocolMonitor monitor{"monitor", ended};
  tlm_utils::simple_initiator_socket<Parties> initiator{"initiator"};
  tlm_utils::passthrough_target_socket<Parties> target{"target"};
  Reply reply;
  Transfer a{tlm::TLM_WRITE_COMMAND, 0, "first"};
  Transfer b{tlm::TLM_READ_COMMAND, 512, "other"};
  unsigned char enable = TLM_BYTE_ENABLED;
};

struct Misdeed {
  std::string report;
  std::function<void(Parties&)> commit;
};

/// Each has parties of its own, and runs in a thread.
void expect_reports(const std::vector<Misdeed>& misdeeds) {
  std::deque<Parties> parties;
  while (parties.size() < misdeeds.size()) parties.emplace_back(sc_core::sc_gen_unique_name("p"));
  std::vector<std::string> reports;
  const sc_core::sc_event never;
  sc_core::sc_spawn([&] {
    for (std::size_t index = 0; index < misdeeds.size(); ++index) {
      try {
        misdeeds[index].commit(parties[index]);
        reports.emplace_back("nothing");
      } catch (const Fault& fault) {
        reports.emplace_back(fault.what());
      }
    }
    sc_core::wait(never);
  });
  sc_core::sc_start();
  ASSERT_EQ(reports.size(), misdeeds.size());
  for (std::size_t index = 0; index < misdeeds.size(); ++index)
    EXPECT_THAT(reports[index], testing::HasSubstr(misdeeds[index].report)) << "row " << index;
}

TEST(BaseProtocolMonitorTest, PassesEveryLegalSequenceOfPhases) {
  Parties p("parties");
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  const auto answered = [&] { p.a.set_response_status(tlm::TLM_OK_RESPONSE); };
  const auto request = [&](tlm::tlm_sync_enum status, tlm_phase phase = {}) -> Parties& {
    p.a.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    return p.replying(status, answered, phase).forward(p.a, BEGIN_REQ).replying(tlm::TLM_ACCEPTED);
  };
  request(tlm::TLM_ACCEPTED).backward(p.a, END_REQ).respond(p.a).forward(p.a, END_RESP);
  request(tlm::TLM_ACCEPTED).replying(tlm::TLM_COMPLETED).respond(p.a);
  request(tlm::TLM_UPDATED, END_REQ).replying(tlm::TLM_UPDATED, answered, END_RESP).respond(p.a);
  request(tlm::TLM_UPDATED, BEGIN_RESP).replying(tlm::TLM_COMPLETED).forward(p.a, END_RESP);
  request(tlm::TLM_COMPLETED);
  // Responses may overtake.
  request(tlm::TLM_UPDATED, END_REQ).forward(p.b, BEGIN_REQ).respond(p.b).forward(p.b, END_RESP);
  p.respond(p.a).forward(p.a, END_RESP);
  EXPECT_EQ(p.ended, 7);
}

TEST(BaseProtocolMonitorTest, ReportsPhasesOutOfOrder) {
  expect_reports({
      {"initiator sent a phase that was never set", [](Parties& p) { p.forward(p.a, {}); }},
      {"initiator sent a phase that only the other", [](Parties& p) { p.forward(p.a, END_REQ); }},
      {"target sent a phase that only the other", [](Parties& p) { p.backward(p.a, BEGIN_REQ); }},
      {"target sent a phase for a payload that is not in", [](Parties& p) { p.respond(p.a); }},
      {"initiator sent END_RESP before",
       [](Parties& p) { p.forward(p.a, BEGIN_REQ).forward(p.a, END_RESP); }},
      {"target sent END_REQ for a request that has ended",
       [](Parties& p) { p.forward(p.a, BEGIN_REQ).respond(p.a).backward(p.a, END_REQ); }},
      {"target sent BEGIN_RESP twice",
       [](Parties& p) { p.forward(p.a, BEGIN_REQ).respond(p.a).respond(p.a); }},
      {"initiator completed a transaction before its response",
       [](Parties& p) {
         p.forward(p.a, BEGIN_REQ).replying(tlm::TLM_COMPLETED).backward(p.a, END_REQ);
       }},
      {"target sent a phase for a blocking",
       [](Parties& p) { p.replying(tlm::TLM_ACCEPTED, [&] { p.respond(p.a); }).block(p.a); }},
  });
}

TEST(BaseProtocolMonitorTest, ReportsBothExclusionRules) {
  const auto one_response_open = [](Parties& p) -> Parties& {
    return p.forward(p.a, BEGIN_REQ).respond(p.a);
  };
  expect_reports({
      {"initiator broke the request exclusion rule",
       [](Parties& p) { p.forward(p.a, BEGIN_REQ).forward(p.b, BEGIN_REQ); }},
      {"target broke the response exclusion rule",
       [&](Parties& p) { one_response_open(p).forward(p.b, BEGIN_REQ).respond(p.b); }},
      {"target broke the response exclusion rule",
       [&](Parties& p) {
         one_response_open(p).replying(tlm::TLM_COMPLETED).forward(p.b, BEGIN_REQ);
       }},
  });
}

TEST(BaseProtocolMonitorTest, ReportsWrongCallsAndReturns) {
  const auto with_reply = [](tlm::tlm_sync_enum status, tlm_phase phase) {
    return [=](Parties& p) {
      p.replying(
           status, [] {}, phase)
          .forward(p.a, BEGIN_REQ);
    };
  };
  expect_reports({
      {"target changed the phase or the delay", with_reply(tlm::TLM_ACCEPTED, END_REQ)},
      {"target returned TLM_UPDATED without a new phase", with_reply(tlm::TLM_UPDATED, BEGIN_REQ)},
      {"target responded without setting", with_reply(tlm::TLM_COMPLETED, BEGIN_REQ)},
      {"target responded without setting", [](Parties& p) { p.block(p.a); }},
      {"target returned TLM_UPDATED after END_RESP",
       [](Parties& p) {
         p.forward(p.a, BEGIN_REQ).respond(p.a).replying(tlm::TLM_UPDATED).forward(p.a, END_RESP);
       }},
      {"target waited in a non-blocking call",
       [](Parties& p) {
         p.replying(tlm::TLM_ACCEPTED, [] { sc_core::wait(sc_core::SC_ZERO_TIME); });
         p.forward(p.a, BEGIN_REQ);
       }},
      {"target made a non-blocking call from within",
       [](Parties& p) {
         p.replying(tlm::TLM_ACCEPTED, [&] { p.backward(p.a, END_REQ); }).forward(p.a, BEGIN_REQ);
       }},
      {"target reduced the annotated delay",
       [](Parties& p) {
         p.reply = [](tlm_phase&, sc_time& delay) {
           delay = sc_core::SC_ZERO_TIME;
           return tlm::TLM_COMPLETED;
         };
         p.forward(p.a, BEGIN_REQ, one_ns());
       }},
      {"target took a transaction back in time",
       [](Parties& p) { p.forward(p.a, BEGIN_REQ, one_ns()).respond(p.a); }},
  });
}

TEST(BaseProtocolMonitorTest, ReportsAPayloadThatIsWrongFromTheStart) {
  const auto request = [](const std::function<void(Transfer&)>& deed) {
    return [=](Parties& p) { p.request_with(deed); };
  };
  const auto enabling = [](unsigned char value, unsigned length) {
    return [=](Parties& p) {
      p.a.set_byte_enable_ptr(&(p.enable = value));
      p.a.set_byte_enable_length(length);
      p.forward(p.a, BEGIN_REQ);
    };
  };
  expect_reports({
      {"did not reset", request([](Transfer& t) { t.set_response_status(tlm::TLM_OK_RESPONSE); })},
      {"DMI hint", request([](Transfer& t) { t.set_dmi_allowed(true); })},
      {"an option", request([](Transfer& t) { t.set_gp_option(tlm::TLM_FULL_PAYLOAD); })},
      {"no data pointer", request([](Transfer& t) { t.set_data_ptr(nullptr); })},
      {"data length of zero", request([](Transfer& t) { t.set_data_length(0); })},
      {"streaming width of zero", request([](Transfer& t) { t.set_streaming_width(0); })},
      {"not acquired", request([](Transfer& t) { t.release(); })},
      {"byte enables of length zero", enabling(TLM_BYTE_ENABLED, 0)},
      {"byte enable that is neither", enabling(1, 1)},
      {"still in flight",
       [](Parties& p) { p.forward(p.a, BEGIN_REQ).backward(p.a, END_REQ).block(p.a); }},
  });
}

TEST(BaseProtocolMonitorTest, ReportsAPayloadThatChangesInFlight) {
  const auto response = [](const std::function<void(Transfer&)>& deed) {
    return [=](Parties& p) { p.response_with(deed); };
  };
  expect_reports({
      {"have changed", response([](Transfer& t) { t.set_read(); })},
      {"have changed", response([](Transfer& t) { t.set_address(512); })},
      {"have changed", response([](Transfer& t) { t.set_data_length(1); })},
      {"have changed", response([](Transfer& t) { t.set_streaming_width(1); })},
      {"have changed", response([](Transfer& t) { t.bytes[4] = '!'; })},
      {"have changed",
       [](Parties& p) {
         p.a.set_byte_enable_ptr(&p.enable);
         p.a.set_byte_enable_length(1);
         p.response_with([&](Transfer&) { p.enable = TLM_BYTE_DISABLED; });
       }},
      {"gone back to its memory manager", response([](Transfer& t) { t.release(); })},
  });
}

TEST(BaseProtocolMonitorTest, ReportsABlockingCallFromOutsideAThread) {
  Parties p("parties");
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  EXPECT_THAT([&] { p.block(p.a); },
              testing::ThrowsMessage<Fault>(testing::HasSubstr("outside a thread")));
}

}  // namespace
}  // namespace ssdtlm::test
