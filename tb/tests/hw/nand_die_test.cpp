#include <gtest/gtest.h>

#include "hw/base/util/errors.hpp"
#include "hw/nand/die_factory.hpp"

namespace ssdtlm::test {
namespace {

using std::chrono::microseconds;

/// A die whose bus is the test. Its array times are the defaults: 55 us, 500 us and 5 ms.
class LoneDie : public testing::Test {
 protected:
  /// The die's complaint, or nothing if it takes the command.
  std::string send(OnfiCommand command, std::uint32_t page, Time at) {
    op_.address.page = page;
    op_.sectors = 1;
    op_.slots.assign(1, {Data::stamped(100 + page), {.kind = SlotKind::data}});
    tenure_.steps.assign(1, {command, &op_, 0, at, at});
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = to_sc(at);
    try {
      die_->bus.get_base_export()->nb_transport_fw(tenure_, phase, delay);
      ready_at_ = from_sc(delay);
    } catch (const Fault& fault) {
      return fault.what();
    }
    return "";
  }

  std::string send(OnfiCommand command, std::uint32_t page) {
    return send(command, page, ready_at_);
  }

  Slot read(std::uint32_t page) {
    EXPECT_EQ(send(OnfiCommand::read, page), "");
    EXPECT_EQ(send(OnfiCommand::data_out, page), "");
    return op_.slots.at(0);
  }

 private:
  Settings settings_ = [] {
    Settings plain;
    plain.set("defaults", "plain");
    return plain;
  }();
  Geometry geometry_{settings_};
  Statistics statistics_;
  Signals signals_;
  RandomStreams random_{settings_};
  EventQueue event_queue_{"event_queue"};
  HardwareContext context_{{settings_, geometry_, statistics_, signals_, random_}, event_queue_};
  std::unique_ptr<NandDie> die_ = chosen_die(settings_).make("die", context_, {});
  Time ready_at_{};
  FlashOp op_;
  Payload<Tenure> tenure_;
};

bool refusal_has(const std::string& message, const std::string& text) {
  return message.find(text) != std::string::npos;
}

TEST_F(LoneDie, RefusesASecondProgramUntilTheBlockIsErased) {
  EXPECT_EQ(send(OnfiCommand::program, 0), "");
  EXPECT_EQ(read(0).data.run_start(), 100);
  EXPECT_TRUE(refusal_has(send(OnfiCommand::program, 0), "a second program"));
  EXPECT_EQ(send(OnfiCommand::erase, 0), "");
  EXPECT_EQ(read(0).spare.kind, SlotKind::erased);
  EXPECT_EQ(send(OnfiCommand::program, 0), "");
}

TEST_F(LoneDie, LosesASkippedPage) {
  EXPECT_EQ(send(OnfiCommand::program, 2), "");
  EXPECT_TRUE(refusal_has(send(OnfiCommand::program, 1), "out of order"));
  EXPECT_EQ(read(1).spare.kind, SlotKind::erased);
  EXPECT_EQ(read(2).data.run_start(), 102);
}

TEST_F(LoneDie, TakesOnlyStatusWhileBusy) {
  const Time ready = microseconds(500);
  EXPECT_EQ(send(OnfiCommand::program, 0, Time{}), "");
  EXPECT_EQ(send(OnfiCommand::status, 0, Time{1}), "");
  for (const OnfiCommand command :
       {OnfiCommand::read, OnfiCommand::data_out, OnfiCommand::program, OnfiCommand::erase}) {
    EXPECT_TRUE(refusal_has(send(command, 1, ready - Time{1}), "while busy"));
  }
  EXPECT_EQ(send(OnfiCommand::read, 0, ready), "");
}

TEST_F(LoneDie, OutputsOnlyWhatItsRegisterHolds) {
  EXPECT_EQ(send(OnfiCommand::read, 0), "");
  EXPECT_TRUE(refusal_has(send(OnfiCommand::data_out, 1), "not in the page register"));
}

}  // namespace
}  // namespace ssdtlm::test
