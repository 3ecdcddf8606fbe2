// A platform with a processor, a memory and an NVMe drive.
//   nvme-platform [PRESET | FILE]...     the drive's settings; the default is `tiny`

#include <sysc/kernel/sc_spawn.h>

#include <iostream>
#include <random>
#include <ssdtlm/nvme.hpp>
#include <vector>

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "driver.hpp"

namespace {

using sc_core::sc_time;

struct Memory : sc_core::sc_module {
  explicit Memory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Memory::access);
  }

  void access(tlm::tlm_generic_payload& payload, sc_time& delay) {
    const std::uint64_t address = payload.get_address();
    const unsigned length = payload.get_data_length();
    if (address >= bytes.size() || length > bytes.size() - address) {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      return;
    }
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &bytes[address], length);
    if (payload.is_write()) std::memcpy(&bytes[address], payload.get_data_ptr(), length);
    delay += sc_time(50, sc_core::SC_NS);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  std::vector<unsigned char> bytes = std::vector<unsigned char>(16 << 20);
};

/// It runs `program` natively, and reaches the memory directly.
class Processor : public sc_core::sc_module, private Machine {
 public:
  Processor(const sc_core::sc_module_name& name, Memory& memory)
      : sc_module(name), memory_(memory) {
    sc_core::sc_spawn([this] { program(); }, "program");
  }

  tlm_utils::simple_initiator_socket<Processor> bus{"bus"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

 private:
  void program() {
    constexpr std::uint32_t bytes = 4 << 20;
    Driver driver(*this);
    std::cout << "Found " << driver.model << ", with " << driver.blocks << " blocks of "
              << driver.block_bytes << " bytes\n";
    const std::uint32_t written = allocate(bytes);
    const std::uint32_t read = allocate(bytes);
    std::generate_n(at(written), bytes, std::minstd_rand());
    timed("Wrote and flushed 4 MiB", [&] {
      driver.write(0, written, bytes);
      driver.flush();
    });
    timed("Read 4 KiB", [&] { driver.read(0, read, 4096); });
    timed("Read 4 MiB", [&] { driver.read(0, read, bytes); });
    if (std::memcmp(at(written), at(read), bytes) != 0) throw std::runtime_error("wrong data");
    std::cout << "The data is right, and the drive counts " << driver.logged_writes()
              << " writes\n";
    driver.shut_down();
  }

  template <class Action>
  static void timed(const char* what, Action action) {
    const sc_time start = sc_core::sc_time_stamp();
    action();
    std::cout << what << " in " << (sc_core::sc_time_stamp() - start).to_seconds() * 1e6 << " us\n";
  }

  std::uint32_t read_register(std::uint32_t offset) override {
    wait(1, sc_core::SC_US);  // A read is a round trip, while a write is posted.
    return transport(tlm::TLM_READ_COMMAND, offset, 0);
  }

  void write_register(std::uint32_t offset, std::uint32_t value) override {
    transport(tlm::TLM_WRITE_COMMAND, offset, value);
  }

  std::uint32_t transport(tlm::tlm_command command, std::uint32_t offset, std::uint32_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(4);
    payload.set_streaming_width(4);
    sc_time delay;
    bus->b_transport(payload, delay);
    if (!payload.is_response_ok()) throw std::runtime_error(payload.get_response_string());
    return value;
  }

  void wait_for_interrupt() override {
    wait(10, sc_core::SC_NS);  // The line is a level, and falls only after the last doorbell.
    if (!interrupt.read()) wait(interrupt.posedge_event());
  }

  std::uint32_t allocate(std::uint32_t bytes) override { return (allocated_ += bytes) - bytes; }
  unsigned char* at(std::uint64_t address) override { return &memory_.bytes.at(address); }

  Memory& memory_;
  std::uint32_t allocated_ = 0;
};

}  // namespace

int sc_main(int argc, char* argv[]) try {
  std::vector<std::string> configs(argv + 1, argv + argc);
  if (configs.empty()) configs = {"tiny"};
  ssdtlm::NvmeDrive drive("drive", ssdtlm::read_settings(configs));
  Memory memory("memory");
  Processor processor("processor", memory);
  sc_core::sc_signal<bool> line("line");
  processor.bus.bind(drive.registers);
  drive.dma.bind(memory.socket);
  drive.interrupts[0].bind(line);
  processor.interrupt.bind(line);
  sc_core::sc_start();
  std::cout << "flash.programs.total " << drive.statistics().at("flash.programs.total") << "\n";
  return 0;
} catch (const ssdtlm::InputError& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
