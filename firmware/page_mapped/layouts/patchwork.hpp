#pragma once

#include <cstdint>
#include <span>

#include "firmware/core/ftl.hpp"
#include "firmware/page_mapped/map_store.hpp"
#include "firmware/space/flash_space.hpp"

namespace ssdtlm {

/// MapStore::look_up for keys in any order, some of which may be the same.
void look_up_unordered(Task& task, MapStore& map, std::span<Mapping> mappings, Purpose purpose);

/// Pieces together data whose sectors lie in several slots. Each slot is read once.
class Patchwork {
 public:
  /// The sectors of `target` from `at` on come from those of the entry's slot from `from` on.
  struct Patch {
    Piece* target;
    std::uint32_t at;
    MapKey key;
    std::uint32_t from;
    std::uint32_t sectors;
  };

  /// Later patches lie over earlier ones.
  void add(const Patch& patch) { patches_.push_back(patch); }
  [[nodiscard]] bool draws_on(MapKey key) const;

  /// A target that gets any data is no longer `unmapped`.
  void apply(Task& task, MapStore& map, FlashSpace& space, Purpose purpose);

 private:
  Scratch<Patch> patches_;
};

}  // namespace ssdtlm
