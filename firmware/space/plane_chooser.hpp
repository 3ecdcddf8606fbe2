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
};

/// Decides in which plane the next page of a stream is programmed.
class PlaneChooser {
 public:
  PlaneChooser(FirmwareContext& context, std::vector<PlanePool>& pools, std::uint32_t host_streams);

  [[nodiscard]] bool is_static() const { return static_; }
  /// Static allocation: the plane that belongs to the address of a page's first slot.
  [[nodiscard]] PlanePool& home(const Slot& first) const {
    return pools_[stripe_[first.spare.address / geometry_.slots_per_page % geometry_.planes]];
  }

  /// Dynamic allocation: a plane of the next die in turn that has room; null if none has.
  PlanePool* next_with_room(Stream stream, Spread spread);
  [[nodiscard]] PlanePool& in_turn(Stream stream) const {
    return pools_[stripe_[turns_[raw(stream)].cursor]];
  }
  /// Allocates a page in a plane with room, and passes the turn on.
  PageAddress allocate(PlanePool& pool, Stream stream);

  void persist(Archive& archive);

 private:
  struct Turn {
    std::uint32_t cursor = 0;         ///< In the stripe.
    std::vector<std::uint32_t> rows;  ///< For each die, the page number that it is filling.
  };

  template <class Accepts>
  PlanePool* next_in_turn(Stream stream, Accepts accepts_die);
  PlanePool* in_step(std::uint32_t die, std::uint32_t row, Stream stream);

  const Geometry& geometry_;
  std::vector<PlanePool>& pools_;
  bool static_;
  std::vector<std::uint32_t> stripe_;  ///< All planes, in `ftl.allocation_order`.
  std::vector<Turn> turns_;            ///< By stream.
};

}  // namespace ssdtlm
