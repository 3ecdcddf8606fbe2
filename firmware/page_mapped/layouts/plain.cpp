// One mapping unit to a slot. The map is all its state, so it recovers wherever its map can.

#include <utility>

#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/page_mapped_ftl.hpp"
#include "firmware/recovery/recovery_scan.hpp"

namespace ssdtlm {
namespace {

class PlainLayout final : public PageMappedFtl {
 public:
  PlainLayout(FirmwareContext& context, const MakeMapStore& make_store)
      : PageMappedFtl(context, make_store(), 1, Numbering::any) {}

  [[nodiscard]] bool can_recover() const override { return map_->can_recover(); }

  void recover(Task& task) override {
    RecoveryScan scan(context_, task);
    map_->recover(task, scan, space_);
    space_.restore_reserve(task);
  }

  void persist(Archive& archive) override { persist_map_and_space(archive); }
};

const Registration<LayoutFactory> plain_layout{
    {"plain", "A unit to a slot.", LayoutFactory::construct<PlainLayout>}};

}  // namespace
}  // namespace ssdtlm
