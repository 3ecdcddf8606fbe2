#pragma once

#include <cstdint>
#include <type_traits>

namespace ssdtlm {

/// A mapping unit of the host's address space.
enum class LogicalUnit : std::uint32_t {};

/// Room for one mapping unit in a physical page; see Geometry for the numbering.
enum class SlotId : std::uint32_t {};

/// A plane of the drive, in stripe order: channel first, then chip, die and plane.
enum class PlaneId : std::uint32_t {};

inline constexpr SlotId no_slot{0xffff'ffff};

template <class Index>
  requires std::is_enum_v<Index>
constexpr std::underlying_type_t<Index> raw(Index index) {
  return static_cast<std::underlying_type_t<Index>>(index);
}

}  // namespace ssdtlm
