#include "hw/nvme/subsystem.hpp"

#include <bit>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/host/host_protocol.hpp"
#include "hw/nvme/fdp.hpp"
#include "hw/nvme/state.hpp"

namespace ssdtlm::nvme {
namespace {

const SizeSetting nvme_lba_size{
    {.key = "nvme.lba_size",
     .initial = "auto",
     .min = "512B",
     .max = "4KiB",
     .word = "auto",
     .description = "The logical block that an NVMe driver sees, under `serve` or in a platform: a "
                    "power of two. `auto` is 4KiB on a drive with zones that allow it, and else "
                    "512B."}};

std::uint32_t sectors_per_block(const HardwareContext& context, const ZoneLayout& zones) {
  if (is_sata(context.settings))
    throw InputError("host.interface: a SATA drive has no NVMe controller");
  // A power cut keeps or loses whole mapping units, and must not tear a block.
  const auto fits = [&](std::uint32_t bytes) {
    return context.geometry.slot_size % bytes == 0 &&
           zones.zone_sectors % (bytes / sector_size) == 0;
  };
  std::uint32_t bytes = context.settings.get32(nvme_lba_size);
  if (bytes == 0) bytes = zones.namespaces != 0 && fits(4096) ? 4096 : sector_size;
  if (!std::has_single_bit(bytes))
    throw InputError(fmt::format("nvme.lba_size: {} bytes are no power of two", bytes));
  if (!fits(bytes)) {
    throw InputError(fmt::format(
        "nvme.lba_size: the mapping unit of {} bytes, and any zone, must be whole blocks of {}",
        context.geometry.slot_size, bytes));
  }
  return bytes / sector_size;
}

}  // namespace

Subsystem::Subsystem(const sc_core::sc_module_name& name, HardwareContext& context,
                     const Namespaces& namespaces, std::uint16_t drive_queues)
    : sc_module(name),
      shared_(new SharedState{.name = this->name(),
                              .context = context,
                              .namespaces = namespaces,
                              .block_sectors = sectors_per_block(context, namespaces.zones()),
                              .port = DrivePort(drive, context.event_queue, drive_queues)}) {
  require_placement_ids(namespaces.fdp());
  shared_->placement_off.resize(namespaces.count() + 1);
  shared_->fdp_filters.resize(namespaces.fdp().handles);
}

Subsystem::~Subsystem() = default;

bool Subsystem::idle() const { return shared_->port.idle(); }

std::uint32_t Subsystem::block_bytes() const { return shared_->block_bytes(); }

void Subsystem::require_whole_blocks(std::span<const ZoneDescriptor> zones) const {
  for (std::size_t zone = 0; zone < zones.size(); ++zone) {
    if (zones[zone].written % shared_->block_sectors == 0) continue;
    throw InputError(fmt::format(
        "nvme.lba_size: zone {} holds {} bytes, which are no whole blocks of {}; choose 512B", zone,
        std::uint64_t{zones[zone].written} * sector_size, block_bytes()));
  }
}

}  // namespace ssdtlm::nvme
