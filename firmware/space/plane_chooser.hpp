#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/space/plane_pool.hpp"

namespace ssdtlm {

/// How dynamic allocation spreads a page. By default it goes to the next die in turn.
struct Spread {
  /// The page replaces one in this plane, and passes by the dies that hold more than their share of
  /// the other valid pages.
  std::optional<PlaneId> evenly_in_place_of;
  /// The set of dies that the host has named. Only on a drive with handles and several sets.
  std::optional<std::uint32_t> set;
};

/// The writes of one stream to one part of the dies; see ReservedDies. After its parts come
/// the single sets.
struct Lane {
  Stream stream = Stream::host;
  std::uint32_t part = 0;
};

/// Decides in which plane the next page of a stream is programmed.
class PlaneChooser {
 public:
  PlaneChooser(FirmwareContext& context, std::vector<PlanePool>& pools, const Region& region);

  [[nodiscard]] bool is_static() const { return static_; }
  /// Static allocation: the plane that belongs to the address of a page's first slot.
  [[nodiscard]] PlanePool& home(const Slot& first) const {
    return pools_[stripe_[first.spare.address / geometry_.slots_per_page % geometry_.planes]];
  }

  [[nodiscard]] const ReservedDies& reserved() const { return reserved_; }
  [[nodiscard]] Lane lane_of(Stream stream, const Spread& spread, const Slot& slot) const {
    return {stream, spread.set ? reserved_.parts + *spread.set
                               : reserved_.part_of_address(slot.spare.address)};
  }
  /// Whether only some of the dies are the lane's own.
  [[nodiscard]] bool is_confined(Lane lane) const { return reserved_.parts > 1 || lane.part != 0; }
  [[nodiscard]] bool owns(Lane lane, std::uint32_t set) const {
    return lane.part == reserved_.part_of_set(set) || lane.part == reserved_.parts + set;
  }
  [[nodiscard]] std::size_t lanes() const { return turns_.size(); }
  [[nodiscard]] std::size_t number(Lane lane) const {
    return lane.part * streams_ + raw(lane.stream);
  }

  /// Dynamic allocation: a plane of the next die in turn that has room; null if none has.
  PlanePool* next_with_room(Lane lane, Spread spread);
  /// The same among the lane's own dies.
  PlanePool* next_of_part(Lane lane);
  [[nodiscard]] PlanePool& in_turn(Stream stream) const {
    return pools_[stripe_[turns_[raw(stream)].cursor]];
  }
  /// Allocates a page in a plane with room, and passes the turn on after a program unit.
  PageAddress allocate(PlanePool& pool, Lane lane);

  /// The planes of that part of the dies, in their turns.
  [[nodiscard]] std::vector<std::uint32_t> planes_of_part(std::uint32_t part) const;
  /// For a computed state: the host's writes have had so many turns, and go on in its open blocks.
  void go_on_after(std::uint64_t turns);

  void persist(Archive& archive);

 private:
  struct Turn {
    std::uint32_t cursor = 0;         ///< In the stripe.
    std::vector<std::uint32_t> rows;  ///< For each die, the page number that it is filling.
  };

  template <class Accepts>
  PlanePool* next_in_turn(Lane lane, Accepts accepts_die);
  PlanePool* in_step(std::uint32_t die, std::uint32_t row, Stream stream);

  const Geometry& geometry_;
  std::vector<PlanePool>& pools_;
  bool static_;
  ReservedDies reserved_;
  std::uint32_t streams_;
  std::vector<std::uint32_t> stripe_;  ///< All planes, in `ftl.allocation_order`.
  std::vector<Turn> turns_;            ///< By lane.
};

}  // namespace ssdtlm
