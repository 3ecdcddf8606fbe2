#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/util/archive.hpp"
#include "hw/base/util/divisor.hpp"
#include "hw/base/util/permutation.hpp"

namespace ssdtlm {

/// Deals numbered items to planes as cards are dealt, and tells which item a plane has got when.
class Dealing {
 public:
  /// Consecutive items, and the planes that get them in turn. No plane is in two.
  struct Part {
    void persist(Archive& archive) { archive(items, planes); }

    std::uint32_t items = 0;
    std::vector<std::uint32_t> planes;
  };
  /// The items of a part are shuffled before they are dealt, or those of a plane afterwards.
  enum class Shuffle : std::uint8_t { none, part, plane };
  struct Hand {
    std::uint32_t plane;
    std::uint32_t rank;  ///< Among that plane's items.
  };

  Dealing() = default;
  /// A plane gets `run` items at a time.
  Dealing(std::vector<Part> parts, std::uint32_t run, Shuffle shuffle, std::uint64_t key);

  [[nodiscard]] std::uint32_t items() const { return items_; }
  [[nodiscard]] std::uint32_t planes() const { return static_cast<std::uint32_t>(seats_.size()); }
  [[nodiscard]] std::uint32_t items_of(std::uint32_t plane) const { return seats_[plane].items; }

  [[nodiscard]] Hand hand_of(std::uint32_t item) const {
    const Table* table = tables_.data();
    while (item >= table->end) ++table;
    item -= table->first;
    if (shuffle_ == Shuffle::part) item = table->shuffle(item);
    const std::uint32_t turn = item / by_run_;
    const std::uint32_t plane = parts_[table - tables_.data()].planes[turn % table->by_planes];
    const std::uint32_t rank = turn / table->by_planes * run_ + item % by_run_;
    return {plane, shuffle_ == Shuffle::plane ? seats_[plane].shuffle(rank) : rank};
  }

  [[nodiscard]] std::uint32_t item_of(Hand hand) const {
    const Seat& seat = seats_[hand.plane];
    const Table& table = tables_[seat.part];
    const std::uint32_t rank =
        shuffle_ == Shuffle::plane ? seat.shuffle.inverse(hand.rank) : hand.rank;
    const std::uint32_t item = (rank / by_run_ * table.planes + seat.turn) * run_ + rank % by_run_;
    return table.first + (shuffle_ == Shuffle::part ? table.shuffle.inverse(item) : item);
  }

  void persist(Archive& archive);

 private:
  struct Table {
    std::uint32_t first;
    std::uint32_t end;
    std::uint32_t planes;
    Divisor by_planes;
    Permutation shuffle;
  };
  struct Seat {
    std::uint32_t part = 0;
    std::uint32_t turn = 0;
    std::uint32_t items = 0;
    Permutation shuffle{0, 0};
  };

  void lay_tables();

  std::vector<Part> parts_;
  std::uint32_t run_ = 1;
  Shuffle shuffle_ = Shuffle::none;
  std::uint64_t key_ = 0;

  std::uint32_t items_ = 0;
  Divisor by_run_;
  std::vector<Table> tables_;  ///< By part.
  std::vector<Seat> seats_;    ///< By plane.
};

/// A key of its own for each number.
inline std::uint64_t derived_key(std::uint64_t key, std::uint64_t number) {
  key = (key + number) * 0x9e3779b97f4a7c15;
  return (key ^ key >> 29U) * 0xbf58476d1ce4e5b9;
}

}  // namespace ssdtlm
