#include "tb/tests/embed/initiator.hpp"

#include <sysc/kernel/sc_spawn.h>

#include <cstring>
#include <sstream>
#include <utility>

#include <gtest/gtest.h>

#include "tb/app/config/settings_file.hpp"

namespace ssdtlm::test {

Settings checked_settings(const std::string& words) {
  Settings settings;
  settings.set("check.protocol", "true");
  std::istringstream stream(words);
  for (std::string word; stream >> word;) {
    if (const std::size_t equals = word.find('='); equals == std::string::npos) {
      apply_config(settings, word);
    } else {
      settings.set(word.substr(0, equals), word.substr(equals + 1));
    }
  }
  return settings;
}

std::string random_bytes(Random& random, std::size_t length) {
  std::string bytes(length + sizeof(std::uint64_t), '\0');
  for (std::size_t at = 0; at < length; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = random.next();
    std::memcpy(&bytes[at], &word, sizeof(word));
  }
  bytes.resize(length);
  return bytes;
}

Transfer::Transfer(tlm::tlm_command command, std::uint64_t address, std::string content)
    : bytes(std::move(content)) {
  set_mm(this);
  acquire();
  set_command(command);
  set_address(address);
  set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
  set_data_length(static_cast<unsigned>(bytes.size()));
  set_streaming_width(get_data_length());
}

Transfer& Transfer::ask_for(CommandExtension::Kind kind) {
  set_extension(new CommandExtension(kind));  // The payload's destructor deletes it.
  return *this;
}

PlatformHost::PlatformHost(const sc_core::sc_module_name& name, tlm::tlm_target_socket<>& target)
    : sc_module(name) {
  socket.register_nb_transport_bw(this, &PlatformHost::backward);
  socket.bind(target);
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(&response_read_);
  sc_core::sc_spawn([this] { end_response(); }, "end_response", &options);
}

void PlatformHost::start(std::function<void()> body) {
  sc_core::sc_spawn([this, body = std::move(body)] {
    body();
    finished_ = true;
    // A thread that ended would confuse AddressSanitizer about the stack.
    while (true) sc_core::wait(progress_);
  });
}

void PlatformHost::run(std::function<void()> body) {
  start(std::move(body));
  sc_core::sc_start();
  EXPECT_TRUE(finished_) << "the host is stuck";
}

sc_core::sc_time PlatformHost::transport(Transfer& transfer) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the clock moves on.
  const sc_core::sc_time began = sc_core::sc_time_stamp();
  sc_core::sc_time delay;
  socket->b_transport(transfer, delay);
  return sc_core::sc_time_stamp() + delay - began;
}

sc_core::sc_time PlatformHost::write(std::uint64_t address, const std::string& bytes) {
  Transfer transfer(tlm::TLM_WRITE_COMMAND, address, bytes);
  const sc_core::sc_time taken = transport(transfer);
  EXPECT_TRUE(transfer.is_response_ok()) << transfer.get_response_string();
  return taken;
}

std::string PlatformHost::read(std::uint64_t address, std::size_t length) {
  Transfer transfer(tlm::TLM_READ_COMMAND, address, std::string(length, '?'));
  transport(transfer);
  EXPECT_TRUE(transfer.is_response_ok()) << transfer.get_response_string();
  return transfer.bytes;
}

void PlatformHost::post(Transfer& transfer, sc_core::sc_time delay) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  const tlm::tlm_sync_enum status = socket->nb_transport_fw(transfer, phase, delay);
  if (status != tlm::TLM_COMPLETED) ++outstanding_;
  if (status != tlm::TLM_ACCEPTED) return;
  if (delay == sc_core::SC_ZERO_TIME) ++held_back_;
  for (requesting_ = &transfer; requesting_ != nullptr;) sc_core::wait(progress_);
}

void PlatformHost::wait_for_responses() {
  while (outstanding_ != 0) sc_core::wait(progress_);
}

tlm::tlm_sync_enum PlatformHost::backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                          sc_core::sc_time& delay) {
  if (&payload == requesting_) requesting_ = nullptr;
  progress_.notify(sc_core::SC_ZERO_TIME);
  if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
  if (random_.chance(0.4)) {
    responding_ = &payload;
    response_read_.notify(delay + some_time());
    return tlm::TLM_ACCEPTED;
  }
  --outstanding_;
  delay += some_time();
  if (random_.chance(0.5)) return tlm::TLM_COMPLETED;
  phase = tlm::END_RESP;
  return tlm::TLM_UPDATED;
}

void PlatformHost::end_response() {
  tlm::tlm_phase phase = tlm::END_RESP;
  sc_core::sc_time delay = some_time();
  socket->nb_transport_fw(*responding_, phase, delay);
  --outstanding_;
  progress_.notify(sc_core::SC_ZERO_TIME);
}

sc_core::sc_time PlatformHost::some_time() {
  constexpr std::uint64_t longest_ps = 200'000'000;
  return random_.chance(0.5) ? sc_core::SC_ZERO_TIME
                             : sc_core::sc_time::from_value(random_.below(longest_ps));
}

}  // namespace ssdtlm::test
