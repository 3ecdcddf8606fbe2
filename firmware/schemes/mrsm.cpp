// MRSM (Chen, Tsao and Chang, IEEE TCAD 2020), as the Across-FTL paper describes and runs it: a
// sub-page map, most of which is in flash.

#include <numeric>

#include "firmware/core/scheme_defaults.hpp"
#include "firmware/page_mapped/map_design.hpp"

namespace ssdtlm {
namespace {

const Registration<FtlFactory> mrsm_scheme{
    {"mrsm", "A map in flash of whole, half and quarter pages.", [](FirmwareContext& context) {
       return compose_page_mapped(
           context, {.layout = "sub-page", .store = "entry-cache", .collects_as_dftl = false});
     }}};

void map_quarter_pages(Settings& settings) {
  constexpr std::uint32_t quarters = 4;
  const Geometry geometry(settings);
  if (geometry.slots_per_page != 1 && !settings.holds("ftl.mapping_unit", "scheme")) return;
  const std::uint32_t unit = geometry.page_size / std::gcd(geometry.sectors_per_page(), quarters);
  settings.set("ftl.mapping_unit", std::to_string(unit) + "B");
}

/// The map makes 36.9% of MRSM's writes (§4.2.2), which rules out DFTL's batch updates.
void write_back_only_victims(Settings& settings) {
  if (settings.holds("ftl.keep_written_back", "on")) return;
  for (const auto& [key, value] :
       {std::pair{"ftl.keep_written_back", "off"}, {"ftl.map_replacement", "lru"}}) {
    if (!settings.holds(key, "scheme")) continue;
    settings.set(key, value);
    settings.note_read(key);
  }
}

const Registration<SchemeDefaults> mrsm_defaults{{"mrsm", [](Settings& settings) {
                                                    map_quarter_pages(settings);
                                                    write_back_only_victims(settings);
                                                  }}};

}  // namespace
}  // namespace ssdtlm
