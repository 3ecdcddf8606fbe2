// A user's hardware takes the time that it annotates, passes `ssdtlm conformance`, and is caught
// when it breaks a rule.

#include "tb/tests/hw/own_hardware.hpp"

#include <gmock/gmock.h>

#include "tb/app/cli/command.hpp"
#include "tb/tests/snapshot/snapshot_support.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

const Registration<DieFactory> sloped_die{
    {"sloped", "For tests.", DieFactory::construct<SlopedDie>, {.copy_back = true}}};
const Registration<FlashControllerFactory> serial_controller{
    {"serial", "For tests.", FlashControllerFactory::construct<SerialController>}};
const Registration<InterconnectFactory> holding_interconnect{
    {"holding", "For tests.", InterconnectFactory::construct<HoldingInterconnect>}};
const Registration<MemoryFactory> blocking_memory{
    {"blocking", "For tests.", MemoryFactory::construct<BlockingMemory>}};

/// Reads the sixth page of a block. Only its 50 us of sensing and 40.96 us on the bus take time.
Result lone_read(const std::string& model) {
  return simulate(
      "tiny ideal nand.t_read=50us bus.rate=100MT/s precondition.mode=full "
      "trace.address_policy=error " +
          model,
      {{.offset = 5 * std::uint64_t{4096}}});
}

TEST(OwnHardware, ADieTakesTheTimeThatItAnnotates) {
  const Result result = lone_read("nand.model=sloped");
  EXPECT_DOUBLE_EQ(result["latency_us.all.mean"], 25 + 40.96);
  EXPECT_DOUBLE_EQ(result["stages_us.all.array"], 25);
  EXPECT_NEAR(result["dies.0.array_share"], 25 / (25 + 40.96), 1e-6);
  EXPECT_TRUE(result.says("nand.t_read"));
}

TEST(OwnHardware, AControllerGetsTheBusAtTheTimeThatItAnnotates) {
  EXPECT_DOUBLE_EQ(lone_read("flash.controller=serial")["latency_us.all.mean"], 50 + 40.96);
}

TEST(OwnHardware, AnInterconnectTakesTimeByWaitingOrByAnnotation) {
  const Result result = lone_read("controller.interconnect=holding");
  EXPECT_DOUBLE_EQ(result["latency_us.all.mean"], 3 + 50 + 40.96 + 2);
  EXPECT_DOUBLE_EQ(result["stages_us.all.interconnect"], 5);
}

TEST(OwnHardware, AMemorySeesTheEntryOfTheL2pTableAndEveryBurst) {
  const Result result = lone_read("dram.model=blocking");
  // One lookup, and four bursts into the buffer and four out of it.
  EXPECT_DOUBLE_EQ(result["stages_us.all.memory"], 1 + 4 + 4);
  EXPECT_DOUBLE_EQ(result["latency_us.all.mean"], 9 + 50 + 40.96);
  EXPECT_NEAR(result["dram.utilization"], 9 / (9 + 50 + 40.96), 1e-6);

  const auto entry_of = [](std::uint64_t lpn) {
    return simulate("tiny dram.model=blocking precondition.mode=full trace.address_policy=error",
                    {{.offset = lpn * 4096}})["dram.last_lookup"];
  };
  EXPECT_EQ(entry_of(808) - entry_of(8), 800 * 4);
}

TEST(OwnHardware, ProgramsThatWaitForASlowMemoryStillShareTheirPlanes) {
  const std::string writes =
      "tiny geometry.planes_per_die=2 flash.multi_plane=true precondition.mode=none "
      "dram.model=blocking";
  EXPECT_EQ(simulate(writes, {{.op = 'w', .bytes = 8192}})["flash.multi_plane_operations"], 1);
}

TEST(OwnHardware, DefaultsYieldToWhatADieLacksAndExplicitSettingsAreRefused) {
  const std::string drive = "defaults=modern nand.model=sloped workload.requests=100 ";
  const Result result = simulate(drive);
  EXPECT_EQ(result.json["config"]["flash"]["suspend"], "none");
  EXPECT_FALSE(result.says("flash.suspend"));
  const Result refused = attempt(drive + "flash.suspend=erase");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(refused.says("flash.suspend: the die `sloped` has no such command"));
}

TEST(OwnHardware, TheSettingsThatAreShownRunWithADieThatLacksCommands) {
  const Sandbox sandbox;
  sandbox.write("shown.json", sandbox.ssdtlm({"config", "show", "--set", "nand.model=sloped"}).out);
  EXPECT_EQ(attempt(sandbox, "shown.json workload.requests=10").status, 0);
}

TEST(OwnHardware, ASnapshotServesAnotherDieWithTheCommandsThatItHas) {
  const Sandbox sandbox;
  const std::string drive = "tiny defaults=modern precondition.mode=full workload.requests=100 ";
  for (const auto& [saved, run, suspend] :
       {std::tuple("sloped", "datasheet", "both"), std::tuple("datasheet", "sloped", "none")}) {
    save_drive(sandbox, drive + "nand.model=" + saved);
    EXPECT_EQ(simulate(sandbox, drive + "--snapshot=aged nand.model=" + run)
                  .json["config"]["flash"]["suspend"],
              suspend);
  }
}

class OwnModel : public testing::TestWithParam<const char*> {};

TEST_P(OwnModel, PassesEveryCheck) {
  const Outcome outcome = Sandbox().ssdtlm({"conformance", "--set", GetParam()});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(Each, OwnModel,
                         testing::Values("nand.model=sloped", "flash.controller=serial",
                                         "controller.interconnect=holding", "dram.model=blocking"));

template <class Family, class Model>
void expect_caught(const std::string& key, const std::string& why) {
  const Sandbox sandbox;
  const Outcome outcome = sandbox.in_child([&] {
    Registry<Family>::add({"planted", "", Family::template construct<Model>});
    return run_command_line({"conformance", "--check", "die-commands", "--set", key + "=planted"});
  });
  EXPECT_EQ(outcome.status, 3) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr(why));
}

TEST(PlantedHardware, ADieThatEndsBeforeItsCommand) {
  struct Hasty : SlopedDie {
    using SlopedDie::SlopedDie;
    void operate(Tenure& /*tenure*/, sc_core::sc_time& delay) override {
      delay = sc_core::SC_ZERO_TIME;
    }
  };
  expect_caught<DieFactory, Hasty>("nand.model", "has reduced the annotated delay");
}

TEST(PlantedHardware, AControllerThatDoesNotWaitForItsDie) {
  struct Hasty : SerialController {
    using SerialController::SerialController;
    void finish(FlashOp& op, Time released, Time /*ready*/) override { respond(op, released); }
  };
  expect_caught<FlashControllerFactory, Hasty>(
      "flash.controller", "the flash controller returned an operation before its die had done it");
}

TEST(PlantedHardware, AControllerThatRespondsTwice) {
  struct Echo : SerialController {
    using SerialController::SerialController;
    void finish(FlashOp& op, Time /*released*/, Time ready) override {
      respond(op, ready);
      respond(op, ready);
    }
  };
  expect_caught<FlashControllerFactory, Echo>("flash.controller",
                                              "the flash controller sent BEGIN_RESP out of turn");
}

TEST(PlantedHardware, AControllerThatMovesTooFewBytes) {
  struct Thrifty : SerialController {
    using SerialController::SerialController;
    [[nodiscard]] std::uint32_t bytes_of_page() const override { return 1; }
  };
  expect_caught<FlashControllerFactory, Thrifty>("flash.controller", "fewer bytes");
}

TEST(PlantedHardware, AnInterconnectThatDiscardsTheDelay) {
  struct Deaf : HoldingInterconnect {
    using HoldingInterconnect::HoldingInterconnect;
    void carry_response(FlashPayload& op, sc_core::sc_time /*delay*/) override {
      send_to_cores(op, sc_core::SC_ZERO_TIME);
    }
  };
  expect_caught<InterconnectFactory, Deaf>("controller.interconnect",
                                           "the interconnect returned an operation before");
}

TEST(PlantedHardware, AnInterconnectThatLosesAnOperation) {
  struct Leaky : HoldingInterconnect {
    using HoldingInterconnect::HoldingInterconnect;
    void carry_response(FlashPayload& /*op*/, sc_core::sc_time /*delay*/) override {}
  };
  expect_caught<InterconnectFactory, Leaky>("controller.interconnect", "the run is stuck");
}

/// Responds from a method: a thread that an exception ends would confuse AddressSanitizer.
class PlantedMemory : public MemoryModel {
 public:
  SC_HAS_PROCESS(PlantedMemory);
  PlantedMemory(const sc_core::sc_module_name& name, HardwareContext& /*context*/,
                const MemorySite& /*site*/)
      : MemoryModel(name) {
    socket_.register_nb_transport_fw(this, &PlantedMemory::request);
    SC_METHOD(respond);
    sensitive << requests_.get_event();
    dont_initialize();
  }
  void connect(tlm::tlm_initiator_socket<>& port) override { port.bind(socket_); }

 private:
  virtual void serve(tlm::tlm_generic_payload& burst) = 0;

  tlm::tlm_sync_enum request(tlm::tlm_generic_payload& burst, tlm::tlm_phase& /*phase*/,
                             sc_core::sc_time& delay) {
    requests_.notify(burst, delay);
    return tlm::TLM_ACCEPTED;
  }
  void respond() {
    tlm::tlm_generic_payload& burst = *requests_.get_next_transaction();
    serve(burst);
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    socket_->nb_transport_bw(burst, phase, delay);
  }

  tlm_utils::passthrough_target_socket<PlantedMemory> socket_{"socket"};
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> requests_{"requests"};
};

TEST(PlantedHardware, AMemoryThatSetsNoStatus) {
  struct Mute : PlantedMemory {
    using PlantedMemory::PlantedMemory;
    void serve(tlm::tlm_generic_payload& /*burst*/) override {}
  };
  expect_caught<MemoryFactory, Mute>("dram.model", "without setting the response status");
}

TEST(PlantedHardware, AFaultInAProcessOfTheModelsOwnIsAFaultOfTheRun) {
  struct Broken : PlantedMemory {
    using PlantedMemory::PlantedMemory;
    void serve(tlm::tlm_generic_payload& /*burst*/) override { throw Fault("a bad row"); }
  };
  const Outcome outcome = Sandbox().in_child([] {
    Registry<MemoryFactory>::add({"planted", "", MemoryFactory::construct<Broken>});
    return run_command_line({"run", "-c", "tiny", "--set", "dram.model=planted"});
  });
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("a bad row"));
}

TEST(PlantedHardware, AMemoryThatRefusesAnAddress) {
  struct Small : PlantedMemory {
    using PlantedMemory::PlantedMemory;
    void serve(tlm::tlm_generic_payload& burst) override {
      burst.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
  };
  expect_caught<MemoryFactory, Small>("dram.model",
                                      "the dram has answered TLM_ADDRESS_ERROR_RESPONSE");
}

}  // namespace
}  // namespace ssdtlm::test
