// One mapping unit to a slot. The map is all its state, so it recovers, and starts from a computed
// state, wherever its map can.

#include <utility>

#include "firmware/computed/computed_state.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/page_mapped_ftl.hpp"

namespace ssdtlm {
namespace {

class PlainLayout final : public PageMappedFtl {
 public:
  PlainLayout(FirmwareContext& context, const MakeMapStore& make_store)
      : PageMappedFtl(context, make_store(), 1, Numbering::any, 1) {
    map_->offer_slack();
  }

  [[nodiscard]] bool can_compute(const StateOrder& order) const override {
    return space_.can_compute(order.steady, order.units) && map_->can_compute(order);
  }

  void compute() override {
    const StateOrder& order = context_.computed->order();
    if (order.steady) space_.compute_wear(order.units);
    map_->compute();
    context_.host_writes = space_.compute(order.units);
  }

  void persist(Archive& archive) override { persist_map_and_space(archive); }
};

const Registration<LayoutFactory> plain_layout{
    {"plain", "A unit to a slot.", LayoutFactory::construct<PlainLayout>}};

}  // namespace
}  // namespace ssdtlm
