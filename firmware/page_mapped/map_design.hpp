#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "firmware/core/ftl.hpp"
#include "firmware/page_mapped/map_store.hpp"

namespace ssdtlm {

/// A point in the space of page-mapped schemes. A scheme names its own, and settings can move it.
struct MapDesign {
  std::string layout = "plain";
  std::string store = "ram";
  std::string scheduling = "serial";
  std::string replacement = "segmented-lru";
  /// For a demand-paged map: GC copies to the current blocks, and data and map share the spare.
  bool collects_as_dftl = true;
};

/// Makes the store that the scheme or the settings have chosen, with an entry for each mapping
/// unit.
class MakeMapStore {
 public:
  using Maker = std::function<std::unique_ptr<MapStore>(std::uint32_t extra)>;

  explicit MakeMapStore(Maker make) : make_(std::move(make)) {}

  std::unique_ptr<MapStore> operator()() const { return make_(0); }
  /// With `extra` entries more: at most as many as the drive has spare slots.
  [[nodiscard]] std::unique_ptr<MapStore> with_extra_entries(std::uint32_t extra) const {
    return make_(extra);
  }

 private:
  Maker make_;
};

/// A layout decides what goes into which slot. It makes one store, and keeps it.
using LayoutFactory = Factory<Ftl, FirmwareContext&, const MakeMapStore&>;

using MapStoreFactory = Factory<MapStore, FirmwareContext&, const MapDesign&, std::uint32_t>;

/// The choices of a setting that can override one part of a scheme's design.
template <class Entry>
std::vector<std::string> scheme_or() {
  std::vector<std::string> names = Registry<Entry>::names();
  names.insert(names.begin(), "scheme");
  return names;
}

template <class Entry>
const Entry& chosen(const Settings& settings, const ChoiceSetting& setting,
                    const std::string& of_scheme) {
  const std::string name = settings.get(setting);
  return Registry<Entry>::find(name == "scheme" ? of_scheme : name);
}

/// The entries of the map. It refuses a drive whose keys, with `margin` more, exceed 32 bits.
std::uint32_t map_entries(const FirmwareContext& context, std::uint32_t extra,
                          std::uint32_t margin = 0);

std::unique_ptr<Ftl> compose_page_mapped(FirmwareContext& context, const MapDesign& design);

}  // namespace ssdtlm
