// A platform with two drives, and a copy engine that clones one to the other.
//   platform IMAGE COPY [KEY=VALUE]...     the settings are the second drive's

#include <sysc/kernel/sc_spawn.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <ssdtlm/drive.hpp>
#include <string>
#include <vector>

#include <tlm_utils/simple_initiator_socket.h>

namespace {

constexpr unsigned chunk_bytes = 64 * 1024;

/// A payload with its buffer.
struct Chunk : tlm::tlm_generic_payload {
  void prepare(tlm::tlm_command command, std::uint64_t address) {
    set_command(command);
    set_address(address);
    set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
    set_data_length(chunk_bytes);
    set_streaming_width(chunk_bytes);
    set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  }

  std::vector<char> bytes = std::vector<char>(chunk_bytes);
};

void require_ok(const tlm::tlm_generic_payload& payload) {
  if (!payload.is_response_ok()) SC_REPORT_ERROR("copier", payload.get_response_string().c_str());
}

class Copier : public sc_core::sc_module, private tlm::tlm_mm_interface {
 public:
  Copier(const sc_core::sc_module_name& name, std::uint64_t bytes, std::ostream& dump)
      : sc_module(name), bytes_(bytes), dump_(dump) {
    to.register_nb_transport_bw(this, &Copier::hear);
    for (Chunk& chunk : chunks_) {
      chunk.set_mm(this);
      idle_.push_back(&chunk);
    }
    sc_core::sc_spawn([this] { run(); }, "run");
  }

  tlm_utils::simple_initiator_socket<Copier> from{"from"};
  tlm_utils::simple_initiator_socket<Copier> to{"to"};

 private:
  using Socket = tlm_utils::simple_initiator_socket<Copier>;

  void run() {
    for (std::uint64_t address = 0; address < bytes_; address += chunk_bytes) {
      while (idle_.empty()) wait(progress_);
      Chunk& chunk = *idle_.back();
      idle_.pop_back();
      chunk.prepare(tlm::TLM_READ_COMMAND, address);
      call(from, chunk);
      chunk.prepare(tlm::TLM_WRITE_COMMAND, address);
      post(chunk);
    }
    while (idle_.size() < chunks_.size()) wait(progress_);
    flush();
    std::cout << "Copied " << bytes_ << " bytes in " << sc_core::sc_time_stamp().to_seconds() * 1e3
              << " ms\n";

    Chunk chunk;
    for (std::uint64_t address = 0; address < bytes_; address += chunk_bytes) {
      chunk.prepare(tlm::TLM_READ_COMMAND, address);
      call(to, chunk);
      dump_.write(chunk.bytes.data(), std::min<std::uint64_t>(chunk_bytes, bytes_ - address));
    }
  }

  /// Blocking transport: it returns when the command has completed.
  static void call(Socket& socket, tlm::tlm_generic_payload& payload) {
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    sc_core::wait(delay);
    require_ok(payload);
  }

  /// Non-blocking transport: it returns when the drive has queued the command.
  void post(Chunk& chunk) {
    chunk.acquire();
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum status = to->nb_transport_fw(chunk, phase, delay);
    if (status == tlm::TLM_COMPLETED) finish(chunk);               // It was refused.
    requesting_ = status == tlm::TLM_ACCEPTED ? &chunk : nullptr;  // The queue is full.
    while (requesting_ != nullptr) wait(progress_);
  }

  tlm::tlm_sync_enum hear(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                          sc_core::sc_time& delay) {
    if (&payload == requesting_) requesting_ = nullptr;
    progress_.notify(delay);
    if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
    finish(payload);
    return tlm::TLM_COMPLETED;
  }

  static void finish(tlm::tlm_generic_payload& payload) {
    require_ok(payload);
    payload.release();
  }

  void free(tlm::tlm_generic_payload* payload) override {
    idle_.push_back(static_cast<Chunk*>(payload));
  }

  void flush() {
    ssdtlm::CommandExtension extension(ssdtlm::CommandExtension::Kind::flush);
    tlm::tlm_generic_payload payload;
    payload.set_command(tlm::TLM_IGNORE_COMMAND);
    payload.set_extension(&extension);
    sc_core::sc_time delay;
    to->b_transport(payload, delay);
    wait(delay);
    payload.clear_extension(&extension);  // Or the payload would delete it.
    require_ok(payload);
  }

  std::uint64_t bytes_;
  std::ostream& dump_;
  std::array<Chunk, 8> chunks_;
  std::vector<Chunk*> idle_;
  const tlm::tlm_generic_payload* requesting_ = nullptr;
  sc_core::sc_event progress_;
};

void copy_image(const std::vector<std::string>& words) {
  ssdtlm::Drive source("source", ssdtlm::read_settings({"consumer-nvme"}));
  source.load_image(words[0]);

  ssdtlm::Settings settings = ssdtlm::read_settings({"tiny"});
  settings.set("check.protocol", "true");
  for (std::size_t index = 2; index < words.size(); ++index) {
    const std::size_t equals = words[index].find('=');
    settings.set(words[index].substr(0, equals), words[index].substr(equals + 1));
  }
  ssdtlm::Drive target("target", settings);

  std::ofstream dump(words[1], std::ios::binary);
  if (!dump) throw ssdtlm::InputError("cannot write " + words[1]);
  Copier copier("copier", std::filesystem::file_size(words[0]), dump);
  copier.from.bind(source.host);
  copier.to.bind(target.host);
  sc_core::sc_start();

  const auto figures = target.statistics();
  for (const char* name : {"flash.programs.host", "flash.programs.gc", "flash.erases.total"})
    std::cout << name << " " << figures.at(name) << "\n";
  for (const std::string& warning : target.warnings()) std::cerr << warning << "\n";
}

}  // namespace

int sc_main(int argc, char* argv[]) {
  try {
    if (argc < 3) throw ssdtlm::InputError("usage: platform IMAGE COPY [KEY=VALUE]...");
    copy_image({argv + 1, argv + argc});
  } catch (const ssdtlm::InputError& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
  return 0;
}
