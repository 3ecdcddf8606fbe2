#pragma once

#include <cstdint>

#include "hw/nand/nand_features.hpp"
#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// Some of the independent groups of a die's planes. By default, the whole die.
struct PlaneSet {
  [[nodiscard]] bool contains(const FlashOp& op) const {
    return groups == nullptr || ((bits >> groups->of(op.address.plane)) & 1U) != 0;
  }

  const PlaneGroups* groups = nullptr;
  std::uint64_t bits = 0;
};

}  // namespace ssdtlm
