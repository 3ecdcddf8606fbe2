#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "hw/base/util/address_table.hpp"
#include "tb/stimulus/host_log/log_layout.hpp"

namespace ssdtlm {

class Archive;

/// The tables of the host-side log: the place of each block, the block at each place, and the
/// zones. A stream is a placement handle or, after those, the cleaner.
class LogMap {
 public:
  static constexpr std::uint32_t nowhere = ~0U;
  static constexpr std::uint64_t entry_bytes = 4;

  explicit LogMap(const LogLayout& layout);

  [[nodiscard]] const LogLayout& layout() const { return layout_; }
  /// Both give `nowhere` if there is none.
  [[nodiscard]] std::uint32_t place_of(std::uint32_t block) const { return places_.get(block) - 1; }
  [[nodiscard]] std::uint32_t block_at(std::uint32_t place) const { return blocks_.get(place) - 1; }
  [[nodiscard]] std::uint32_t valid_blocks(std::uint32_t zone) const { return valid_[zone]; }
  [[nodiscard]] std::size_t empty_zones() const { return empty_.size(); }

  /// The blocks that the stream's zone can still take. A stream without one opens an empty zone, if
  /// more than `leave` are left.
  std::uint32_t room(std::uint32_t stream, std::size_t leave);
  /// Moves the block to the stream's write pointer, and returns that place.
  std::uint32_t append(std::uint32_t stream, std::uint32_t block);
  void drop(std::uint32_t block);

  /// The full zone with the fewest valid blocks, if any has a stale one.
  [[nodiscard]] std::optional<std::uint32_t> victim() const;
  void reset(std::uint32_t zone);

  void persist(Archive& archive);

 private:
  LogLayout layout_;
  AddressTable<std::uint32_t> places_;  ///< Plus one, as are the next.
  AddressTable<std::uint32_t> blocks_;
  std::vector<std::uint32_t> written_;  ///< By zone.
  std::vector<std::uint32_t> valid_;
  std::vector<std::uint32_t> open_;  ///< By stream.
  std::deque<std::uint32_t> empty_;
};

}  // namespace ssdtlm
