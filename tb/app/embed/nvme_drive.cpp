#include "tb/app/embed/nvme_drive.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "hw/nvme/pcie/function.hpp"
#include "tb/drive/drive_model.hpp"

namespace ssdtlm {
namespace {

static_assert(NvmeDrive::register_bytes == nvme::PcieFunction::register_bytes);

void require_option(std::string_view name, std::uint16_t value, std::uint16_t most) {
  if (value == 0 || value > most)
    throw InputError(fmt::format("NvmeOptions::{}: {} is not from 1 to {}", name, value, most));
}

}  // namespace

struct NvmeDrive::FrontEnd {
  FrontEnd(DriveModel& model, NvmeOptions options)
      : subsystem("subsystem", model.hardware(), model.namespaces(), options.io_queues),
        function("function", subsystem,
                 {.io_queues = options.io_queues,
                  // A ring holds one entry less than its size.
                  .queue_entries = std::min(model.queue_depth() + 1, 65536U),
                  .interrupt_vectors = options.interrupts}) {}

  nvme::Subsystem subsystem;
  nvme::PcieFunction function;
};

NvmeDrive::NvmeDrive(const sc_core::sc_module_name& name, const Settings& settings,
                     NvmeOptions options)
    : PlatformDrive(name, settings) {
  require_option("io_queues", options.io_queues, nvme::PcieFunction::most_io_queues);
  require_option("interrupts", options.interrupts, nvme::PcieFunction::most_vectors);
  model().create_queues(std::vector<std::uint32_t>(options.io_queues, 1));
  front_end_ = std::make_unique<FrontEnd>(model(), options);
  front_end_->subsystem.drive.bind(port());
  set_block_size(front_end_->subsystem.block_bytes());
  registers.bind(front_end_->function.registers);
  front_end_->function.dma.bind(dma);
  interrupts.init(options.interrupts);
  front_end_->function.interrupts.bind(interrupts);
}

NvmeDrive::~NvmeDrive() = default;

}  // namespace ssdtlm
