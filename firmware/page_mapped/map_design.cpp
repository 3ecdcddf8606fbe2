#include "firmware/page_mapped/map_design.hpp"

#include <limits>
#include <utility>

#include <fmt/format.h>

#include "firmware/page_mapped/data_queue.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting layout_setting{
    {.key = "ftl.layout",
     .initial = "scheme",
     .choices = scheme_or<LayoutFactory>,
     .description = "How a page-mapped scheme lays data out in slots."}};
const ChoiceSetting map_store_setting{{.key = "ftl.map_store",
                                       .initial = "scheme",
                                       .choices = scheme_or<MapStoreFactory>,
                                       .description = "Where a page-mapped scheme keeps its map."}};

}  // namespace

std::uint32_t map_entries(const FirmwareContext& context, std::uint32_t extra,
                          std::uint32_t margin) {
  const std::uint64_t entries = std::uint64_t{context.units} + extra;
  if (entries + margin > std::numeric_limits<std::uint32_t>::max()) {
    throw InputError(fmt::format(
        "geometry: the {} entries of this scheme's map cannot be numbered in 32 bits; use fewer "
        "blocks or a larger ftl.mapping_unit",
        entries));
  }
  return static_cast<std::uint32_t>(entries);
}

std::unique_ptr<Ftl> compose_page_mapped(FirmwareContext& context, const MapDesign& design) {
  const Settings& settings = context.settings;
  MapStore* store = nullptr;
  const MakeMapStore make_store([&](std::uint32_t extra) {
    auto made = chosen<MapStoreFactory>(settings, map_store_setting, design.store)
                    .make(context, design, extra);
    store = made.get();
    return made;
  });
  auto layout =
      chosen<LayoutFactory>(settings, layout_setting, design.layout).make(context, make_store);
  if (store == nullptr) throw Fault("the layout has not made its map store");
  const std::uint32_t depth =
      store->queue_depth() != 0 ? store->queue_depth() : settings.get32(ftl_queue_depth_setting);
  if (depth == 0) return layout;
  return std::make_unique<DataQueue>(context, std::move(layout), *store, depth);
}

}  // namespace ssdtlm
