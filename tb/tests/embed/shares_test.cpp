// A platform can ask for the drive's figures amid its work.

#include <deque>

#include <gtest/gtest.h>

#include "tb/tests/embed/initiator.hpp"

namespace ssdtlm::test {
namespace {

TEST(EmbeddedShares, LeaveOutADiesWorkThatIsStillToCome) {
  // The page crosses the bus in 20.48 us.
  Drive drive("drive", checked_settings("tiny ideal bus.rate=200MT/s nand.t_program=500us"));
  PlatformHost host("host", drive.host);
  Transfer write(tlm::TLM_WRITE_COMMAND, 0, std::string(4096, 'x'));
  const auto expect_shares_after = [&](double us, double transfer, double array) {
    sc_core::wait(us, sc_core::SC_US);
    const auto figures = drive.statistics();
    EXPECT_NEAR(figures.at("dies.0.transfer_share"), transfer, 1e-12);
    EXPECT_NEAR(figures.at("dies.0.array_share"), array, 1e-12);
    EXPECT_NEAR(figures.at("dies.0.utilization"), 1, 1e-12);
  };
  host.run([&] {
    host.post(write, sc_core::SC_ZERO_TIME);
    expect_shares_after(10, 1, 0);
    expect_shares_after(90, 0.2048, 0.7952);
    host.wait_for_responses();
  });
}

TEST(EmbeddedShares, OfSatasOneWireAddUpWhileItIsBookedAhead) {
  Drive drive("drive", checked_settings("tiny host.interface=sata"));
  PlatformHost host("host", drive.host);
  std::deque<Transfer> writes;
  host.run([&] {
    // Each takes the wire for over 100 us.
    for (std::uint64_t address = 0; address < 524288; address += 65536) {
      host.post(writes.emplace_back(tlm::TLM_WRITE_COMMAND, address, std::string(65536, 'x')),
                sc_core::SC_ZERO_TIME);
    }
    sc_core::wait(200, sc_core::SC_US);
    const auto figures = drive.statistics();
    const double wire = figures.at("link.utilization");
    EXPECT_NEAR(wire, 1, 1e-12);
    EXPECT_NEAR(figures.at("link.to_drive.utilization") + figures.at("link.to_host.utilization"),
                wire, 1e-12);
    host.wait_for_responses();
  });
}

}  // namespace
}  // namespace ssdtlm::test
