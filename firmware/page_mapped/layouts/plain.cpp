// One mapping unit to a slot. The map is all its state, so it recovers wherever its map can.

#include <utility>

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

  void persist(Archive& archive) override { persist_map_and_space(archive); }
};

const Registration<LayoutFactory> plain_layout{
    {"plain", "A unit to a slot.", LayoutFactory::construct<PlainLayout>}};

}  // namespace
}  // namespace ssdtlm
