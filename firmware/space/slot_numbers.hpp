#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "hw/base/geometry.hpp"
#include "hw/base/util/address_table.hpp"
#include "hw/base/util/archive.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {

/// Which numbers a layout can take for its slots. Only `physical` ones are below Geometry::slots().
enum class Numbering : std::uint8_t { physical, any };

/// Numbers the slots. Geometry's numbers are consecutive along a stripe only while all planes fill
/// blocks of one number, which ends with garbage collection or a bad block. For a map that
/// compresses runs, the blocks that the planes open together can share a number of their own.
class SlotNumbers {
 public:
  explicit SlotNumbers(const Geometry& geometry) : geometry_(geometry) {}

  /// Only before a block is opened. Returns the bytes of RAM that it takes.
  std::uint64_t follow_stripes(std::uint32_t lanes);

  [[nodiscard]] SlotId slot_id(PageAddress at, std::uint32_t slot) const {
    if (tables_) at.block = tables_->stripe_of.get(key(at));
    return geometry_.slot_id(at, slot);
  }
  /// A number that no slot has leads to a block that does not exist.
  [[nodiscard]] SlotAddress locate(SlotId slot) const {
    SlotAddress at = geometry_.locate(slot);
    if (tables_) at.page.block = at.page.block < stripes_ ? block_in(at.page) : no_block;
    return at;
  }

  /// The blocks of one `lane`, a stream of writes, form stripes of one from each plane.
  void opened(PageAddress block, std::uint32_t lane);
  void closed(PageAddress block);
  /// Gives blocks the numbers that they had before a power cut. Only before a block is opened.
  void restore(const std::vector<std::pair<PageAddress, std::uint32_t>>& numbered);

  void persist(Archive& archive);

 private:
  static constexpr std::uint32_t no_block = ~std::uint32_t{0};

  struct Tables {
    AddressTable<std::uint32_t> stripe_of;
    AddressTable<std::uint32_t> block_of;  ///< Its complement.
  };
  struct Lane {
    std::optional<std::uint32_t> stripe;
    std::vector<bool> joined;  ///< By plane.
  };

  [[nodiscard]] std::uint32_t key(PageAddress at) const {
    return at.block * geometry_.planes + raw(at.plane);
  }
  /// `stripe` has a stripe's number in place of a block's.
  [[nodiscard]] std::uint32_t block_in(PageAddress stripe) const {
    return ~tables_->block_of.get(key(stripe));
  }
  std::uint32_t stripe_for(PlaneId plane, Lane& lane);
  void leave(std::uint32_t stripe);

  const Geometry& geometry_;
  std::optional<Tables> tables_;
  std::uint32_t stripes_ = 0;
  std::vector<Lane> lanes_;
  std::vector<std::uint32_t>
      users_;  ///< Of each stripe so far: its blocks, and a lane that fills it.
  Fifo<std::uint32_t> unused_;
};

}  // namespace ssdtlm
