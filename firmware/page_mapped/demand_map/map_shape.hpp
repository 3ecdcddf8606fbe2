#pragma once

#include <cstdint>

#include "firmware/page_mapped/map_store.hpp"

namespace ssdtlm {

/// An entry that is cached by itself takes its key and its slot.
inline constexpr std::uint32_t cached_entry_bytes = 2 * map_entry_bytes;

/// How a map divides into translation pages.
struct MapShape {
  std::uint32_t entries;
  std::uint32_t per_page;

  [[nodiscard]] std::uint32_t pages() const {
    return static_cast<std::uint32_t>(divide_up(entries, per_page));
  }
  [[nodiscard]] std::uint32_t page_of(MapKey key) const { return raw(key) / per_page; }
  [[nodiscard]] std::uint32_t index_of(MapKey key) const { return raw(key) % per_page; }
  [[nodiscard]] MapKey key(std::uint32_t page, std::uint32_t index) const {
    return MapKey{page * per_page + index};
  }
};

}  // namespace ssdtlm
