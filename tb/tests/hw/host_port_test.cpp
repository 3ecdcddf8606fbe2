// The drive under an initiator that knows nothing but the base protocol.

#include <array>
#include <numeric>

#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "tb/drive/drive_model.hpp"

namespace ssdtlm::test {
namespace {

struct PlainInitiator : sc_core::sc_module {
  PlainInitiator(const sc_core::sc_module_name& name, DriveModel& drive) : sc_module(name) {
    socket.register_nb_transport_bw(this, &PlainInitiator::backward);
    socket.bind(drive.host);
  }

  tlm::tlm_sync_enum send(tlm::tlm_generic_payload& payload, tlm::tlm_phase phase) {
    sc_core::sc_time delay;
    return socket->nb_transport_fw(payload, phase, delay);
  }

  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& /*delay*/) {
    heard.emplace_back(&payload, phase);
    return tlm::TLM_ACCEPTED;
  }

  tlm_utils::simple_initiator_socket<PlainInitiator> socket{"socket"};
  std::vector<std::pair<tlm::tlm_generic_payload*, unsigned>> heard;
};

struct Access : tlm::tlm_generic_payload {
  Access(tlm::tlm_command command, std::uint64_t address, unsigned length) : bytes(length) {
    set_command(command);
    set_address(address);
    set_data_ptr(bytes.data());
    set_data_length(length);
    set_streaming_width(length);
  }
  std::vector<unsigned char> bytes;
};

Settings queue_of_one() {
  Settings settings;
  settings.set("host.queue_depth", "1");
  return settings;
}

TEST(HostPort, StoresPlainBytesAndKeepsBothExclusionRules) {
  DriveModel drive("drive", queue_of_one());
  PlainInitiator initiator("initiator", drive);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);

  Access write(tlm::TLM_WRITE_COMMAND, 15 * 1024, 2048);  // Across two pages.
  std::iota(write.bytes.begin(), write.bytes.end(), 1);
  Access read(tlm::TLM_READ_COMMAND, 14 * 1024, 3072);
  EXPECT_EQ(initiator.send(write, tlm::BEGIN_REQ), tlm::TLM_UPDATED);
  EXPECT_EQ(initiator.send(read, tlm::BEGIN_REQ), tlm::TLM_ACCEPTED);
  sc_core::sc_start();
  // The read has ended too, but its response waits for the end of the write's.
  EXPECT_EQ(initiator.heard,
            (decltype(initiator.heard){{&read, tlm::END_REQ}, {&write, tlm::BEGIN_RESP}}));
  initiator.send(write, tlm::END_RESP);
  sc_core::sc_start();
  ASSERT_EQ(initiator.heard.size(), 3);
  EXPECT_TRUE(read.is_response_ok());
  write.bytes.insert(write.bytes.begin(), 1024, 0);
  EXPECT_EQ(read.bytes, write.bytes);
}

TEST(HostPort, GivesTheStandardErrorResponses) {
  DriveModel drive("drive", {});
  PlainInitiator initiator("initiator", drive);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  const auto response = [&](Access&& access, auto spoil) {
    spoil(access);
    EXPECT_EQ(initiator.send(access, tlm::BEGIN_REQ), tlm::TLM_COMPLETED);
    return access.get_response_status();
  };
  const auto as_is = [](Access&) {};
  unsigned char enable = TLM_BYTE_ENABLED;
  EXPECT_EQ(response({tlm::TLM_READ_COMMAND, drive.capacity() - 512, 1024}, as_is),
            tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(response({tlm::TLM_READ_COMMAND, 100, 512}, as_is), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(response({tlm::TLM_READ_COMMAND, 0, 100}, as_is), tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(response({tlm::TLM_READ_COMMAND, 0, 512}, [](Access& a) { a.set_streaming_width(4); }),
            tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(
      response({tlm::TLM_READ_COMMAND, 0, 512}, [&](Access& a) { a.set_byte_enable_ptr(&enable); }),
      tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
}

}  // namespace
}  // namespace ssdtlm::test
