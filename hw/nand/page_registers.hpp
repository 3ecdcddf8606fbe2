#pragma once

#include <cstdint>
#include <vector>

#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

/// What the registers of a group of planes hold. Data leaves from the cache registers, which are
/// the page registers' twins except in a cache read.
class PageRegisters {
 public:
  void clear() {
    in_cache_read_ = false;
    page_.clear();
  }
  /// `bytes` are those of a partial-page read, or zero.
  void sense(PageAddress address, std::uint32_t first_sector, std::uint32_t bytes) {
    constexpr std::uint32_t segment = segment_size / sector_size;
    const std::uint32_t first = bytes == 0 ? 0 : first_sector / segment * segment;
    page_.push_back({address, first, bytes == 0 ? whole_page : first + bytes / sector_size});
  }
  /// Each throws a Fault if the registers lack what it needs. No sectors stand for the spare area.
  void move_to_cache();
  void require(const Geometry& geometry, PageAddress address, std::uint32_t first_sector,
               std::uint32_t sectors) const {
    for (const Held& held : in_cache_read_ ? cache_ : page_) {
      if (held.address != address) continue;
      if (held.end_sector == whole_page) return;
      if (sectors != 0 && first_sector >= held.first_sector &&
          first_sector + sectors <= held.end_sector)
        return;
      refuse("a part of ", geometry, address);
    }
    refuse("", geometry, address);
  }

 private:
  static constexpr std::uint32_t whole_page = ~std::uint32_t{0};

  struct Held {
    PageAddress address;
    std::uint32_t first_sector;
    std::uint32_t end_sector;
  };

  [[noreturn]] static void refuse(const char* part, const Geometry& geometry, PageAddress address);

  std::vector<Held> page_;
  std::vector<Held> cache_;
  bool in_cache_read_ = false;
};

}  // namespace ssdtlm
