#pragma once

#include <cstdint>
#include <memory>

#include <systemc>
#include <tlm>

#include "tb/app/embed/drive.hpp"

namespace ssdtlm {

struct NvmeOptions {
  std::uint16_t io_queues = 4;   ///< The most pairs that a driver gets, up to 1024.
  std::uint16_t interrupts = 1;  ///< The vectors, up to 32.
};

/// A drive that a platform's software uses as an NVMe controller on PCIe.
class NvmeDrive final : public PlatformDrive {
 public:
  /// The addresses of `registers` count from zero up to this.
  static constexpr std::uint64_t register_bytes = 0x4000;

  /// Throws an InputError for settings or options that cannot work.
  NvmeDrive(const sc_core::sc_module_name& name, const Settings& settings,
            NvmeOptions options = {});
  ~NvmeDrive() override;

  /// The registers and doorbells, in aligned accesses of 4 or 8 bytes.
  tlm::tlm_target_socket<> registers{"registers"};
  /// To the memory that holds the queues and the data. Two threads call its b_transport.
  tlm::tlm_initiator_socket<> dma{"dma"};
  /// One for each vector: high while it is unmasked and has completions to be acknowledged.
  sc_core::sc_vector<sc_core::sc_out<bool>> interrupts{"interrupts"};

 private:
  struct FrontEnd;

  std::unique_ptr<FrontEnd> front_end_;
};

}  // namespace ssdtlm
