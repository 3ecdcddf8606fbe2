#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <systemc>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "hw/nvme/controller.hpp"
#include "hw/nvme/pcie/queues.hpp"

namespace ssdtlm::nvme {

/// A controller as a PCIe function: the registers and doorbells of its first BAR, queues and data
/// in the host's memory, and interrupts. The link's own time is that of the host interface.
class PcieFunction final : public sc_core::sc_module, private Transport {
 public:
  static constexpr std::uint64_t register_bytes = 0x4000;
  static constexpr std::uint16_t most_io_queues = 1024;
  static constexpr std::uint16_t most_vectors = 32;  ///< The bits of the mask.

  PcieFunction(const sc_core::sc_module_name& name, Subsystem& subsystem, const Profile& profile);

  tlm_utils::simple_target_socket<PcieFunction> registers{"registers"};
  tlm_utils::simple_initiator_socket<PcieFunction> dma{"dma"};
  sc_core::sc_vector<sc_core::sc_out<bool>> interrupts;

 private:
  struct Vector {
    std::optional<sc_core::sc_time> gathering_since;
    bool raised = false;
  };

  void complete(std::uint64_t tag, const Completion& completion,
                std::span<const std::byte> data) override;
  void reset() override;
  Status manage_queue(const Command& command) override;

  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned peek(tlm::tlm_generic_payload& payload);
  void read_registers(tlm::tlm_generic_payload& payload) const;
  [[nodiscard]] std::uint32_t read_register(std::uint32_t offset) const;
  void write_register(std::uint32_t offset, std::uint32_t value);
  void configure(std::uint32_t cc);
  void fail();

  [[noreturn]] void fetch_commands();
  void fetch(const std::shared_ptr<SubmissionQueue>& queue);
  [[noreturn]] void post_completions();
  void post(CompletionQueue& queue);
  void drive_interrupts();

  Profile profile_;
  Controller controller_;
  Queues queues_;
  std::map<std::uint64_t, Exchange> in_controller_;  ///< By tag.
  std::uint64_t tags_ = 0;
  std::uint64_t commands_ended_ = 0;
  Dma fetcher_{dma};
  Dma poster_{dma};
  std::shared_ptr<SubmissionQueue> fetching_;
  std::shared_ptr<CompletionQueue> posting_;
  std::map<std::uint32_t, std::uint32_t> admin_registers_;  ///< By offset. A reset keeps them.
  std::uint32_t interrupt_mask_ = 0;
  std::vector<Vector> vectors_;
  sc_core::sc_event may_fetch_;
  sc_core::sc_event may_post_;
  sc_core::sc_event interrupts_changed_;
};

}  // namespace ssdtlm::nvme
