#include "hw/host/host_protocol.hpp"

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

}  // namespace

bool is_sata(const Settings& settings) { return settings.get(host_interface_kind) == "sata"; }

bool queues_have_weights(const Settings& settings) {
  return !is_sata(settings) && settings.get(nvme_arbitration) == "weighted";
}

}  // namespace ssdtlm
