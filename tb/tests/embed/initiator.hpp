#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <tlm_utils/simple_initiator_socket.h>

#include "hw/base/random.hpp"
#include "tb/app/embed/drive.hpp"

namespace ssdtlm::test {

/// Blank-separated presets and KEY=VALUE settings, with `check.protocol` on.
Settings checked_settings(const std::string& words);

std::string random_bytes(Random& random, std::size_t length);

/// A payload with its own bytes and memory manager.
struct Transfer : tlm::tlm_generic_payload, private tlm::tlm_mm_interface {
  Transfer(tlm::tlm_command command, std::uint64_t address, std::string content);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  Transfer& ask_for(CommandExtension::Kind kind);

  std::string bytes;

 private:
  void free(tlm::tlm_generic_payload* /*payload*/) override {}
};

/// Knows nothing of the drive but the base protocol. It annotates delays at random, and ends each
/// response in any of the ways that the protocol allows.
class PlatformHost : public sc_core::sc_module {
 public:
  PlatformHost(const sc_core::sc_module_name& name, tlm::tlm_target_socket<>& target);

  /// `body` will run in a thread, and may call what follows.
  void start(std::function<void()> body);
  /// Also simulates, and expects `body` to reach its end.
  void run(std::function<void()> body);
  [[nodiscard]] bool finished() const { return finished_; }

  /// These block, and return the time that they took.
  sc_core::sc_time transport(Transfer& transfer);
  sc_core::sc_time write(std::uint64_t address, const std::string& bytes);
  std::string read(std::uint64_t address, std::size_t length);

  /// Does not wait for the response, only for the end of the request.
  void post(Transfer& transfer) { post(transfer, some_time()); }
  void post(Transfer& transfer, sc_core::sc_time delay);
  void wait_for_responses();
  [[nodiscard]] unsigned requests_held_back() const { return held_back_; }

  tlm_utils::simple_initiator_socket<PlatformHost> socket{"socket"};

 private:
  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay);
  void end_response();
  sc_core::sc_time some_time();

  Random random_{1, "platform host"};
  const tlm::tlm_generic_payload* requesting_ = nullptr;
  tlm::tlm_generic_payload* responding_ = nullptr;
  unsigned outstanding_ = 0;
  unsigned held_back_ = 0;
  bool finished_ = false;
  sc_core::sc_event progress_;
  sc_core::sc_event response_read_;
};

}  // namespace ssdtlm::test
