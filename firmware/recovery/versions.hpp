#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "hw/base/geometry.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// Where a scan has met the newest version of each address. Like an L2P table it has four bytes an
/// entry, and no sequence numbers. Slots have Geometry's numbers.
class Versions {
 public:
  Versions(const Geometry& geometry, std::uint32_t addresses)
      : geometry_(geometry), slots_(addresses) {}

  [[nodiscard]] SlotId find(std::uint32_t address) const {
    return address < slots_.size() ? SlotId{~slots_.get(address)} : no_slot;
  }
  /// A newer version than any so far.
  void set(std::uint32_t address, SlotId slot);
  /// Another slot with the newest version: GC has copied it, and has not erased the original.
  void add_copy(std::uint32_t address, SlotId slot) { copies_.emplace(address, slot); }
  void forget(std::uint32_t address) { set(address, no_slot); }
  /// Forgets these slots. An address that has a copy elsewhere keeps that.
  void forget_if(const std::function<bool(SlotId)>& unwanted);
  void clear();

  /// Those that have a version, in ascending order.
  [[nodiscard]] std::vector<std::uint32_t> addresses() const;

  /// Decides between the copies that an interrupted collection has left, such that it costs no
  /// block: either its victim or the block that it last opened ends up empty.
  void choose_copies();

 private:
  const Geometry& geometry_;
  AddressTable<std::uint32_t> slots_;  ///< Complements, so that zero is `no_slot`.
  std::set<std::pair<std::uint32_t, SlotId>> copies_;
};

}  // namespace ssdtlm
