#include "hw/controller/interconnect.hpp"

namespace ssdtlm {
namespace {

const DurationSetting interconnect_latency{
    {.key = "controller.interconnect_latency",
     .initial = "50ns",
     .max = "1s",
     .description = "Time for a flash operation to reach its flash controller, and again for its "
                    "result to return."}};

class Crossbar final : public Interconnect {
 public:
  Crossbar(const sc_core::sc_module_name& name, HardwareContext& context)
      : Interconnect(name, context), latency_(to_sc(context.settings.get(interconnect_latency))) {}

 private:
  void carry_request(FlashPayload& op, sc_core::sc_time delay) override {
    send_to_channel(op, delay + latency_);
  }
  void carry_response(FlashPayload& op, sc_core::sc_time delay) override {
    send_to_cores(op, delay + latency_);
  }

  sc_core::sc_time latency_;
};

const Registration<InterconnectFactory> crossbar_registration{
    {"crossbar", "A fixed latency each way, and no contention.",
     InterconnectFactory::construct<Crossbar>}};

}  // namespace
}  // namespace ssdtlm
