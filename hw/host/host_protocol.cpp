#include "hw/host/host_protocol.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting host_interface_kind{
    {.key = "host.interface",
     .initial = "nvme",
     .choices = one_of({"nvme", "sata"}),
     .description = "NVMe over PCIe, or SATA with native command queuing."}};
const ChoiceSetting nvme_arbitration{
    {.key = "nvme.arbitration",
     .initial = "round-robin",
     .choices = one_of({"round-robin", "weighted"}),
     .description = "How submission queues take turns at the command slots. `weighted` gives each "
                    "as many commands in a round as its `flow.weight`."}};
const CountSetting nvme_namespaces{
    {.key = "nvme.namespaces",
     .initial = "1",
     .min = "1",
     .max = "1024",
     .description = "Equal parts of the capacity, each with addresses of its own. They share the "
                    "flash and the FTL."}};

}  // namespace

bool is_sata(const Settings& settings) { return settings.get(host_interface_kind) == "sata"; }

bool queues_have_weights(const Settings& settings) {
  return !is_sata(settings) && settings.get(nvme_arbitration) == "weighted";
}

Namespaces::Namespaces(const Settings& settings, std::uint64_t capacity_sectors,
                       std::uint32_t page_sectors)
    : count_(is_sata(settings) ? 1 : settings.get32(nvme_namespaces)),
      capacity_(capacity_sectors),
      each_(capacity_sectors / page_sectors / count_ * page_sectors) {
  if (each_ == 0) {
    throw InputError(fmt::format("nvme.namespaces: the drive exports only {} pages",
                                 capacity_sectors / page_sectors));
  }
}

}  // namespace ssdtlm
