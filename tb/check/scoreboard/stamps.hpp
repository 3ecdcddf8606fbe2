#pragma once

#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "hw/base/util/archive.hpp"

namespace ssdtlm {

/// Gives each written sector a stamp that says which address it has and which request wrote it.
/// The stamps of one write are consecutive.
class Stamps {
 public:
  /// The stamp of a write's first sector.
  [[nodiscard]] std::uint64_t of(std::uint64_t request, std::uint64_t sector) const {
    return (((earlier_requests_ + request) % writers + 1) << address_bits) + sector % address_span;
  }

  /// A computed state stands for the first two requests, which wrote its outdated and its current
  /// versions.
  static constexpr std::uint64_t computed_requests = 2;
  [[nodiscard]] static std::uint64_t outdated(std::uint64_t sector) {
    return Stamps().of(0, sector);
  }
  [[nodiscard]] static std::uint64_t computed(std::uint64_t sector) {
    return Stamps().of(1, sector);
  }
  [[nodiscard]] static std::uint64_t period() { return address_span; }

  /// One that no request gives that sector.
  [[nodiscard]] static std::uint64_t unused(std::uint64_t sector) {
    return ((writers + 1) << address_bits) + sector % address_span;
  }
  [[nodiscard]] static bool is_for(std::uint64_t stamp, std::uint64_t sector) {
    return stamp % address_span == sector % address_span;
  }

  /// In place of the stamp of a sector of real bytes.
  [[nodiscard]] static std::uint64_t of_hash(std::uint64_t hash) {
    return hashed << hash_bits | hash >> (64 - hash_bits);
  }

  /// Requests are numbered from zero again, after that many that preconditioned the drive.
  void skip(std::uint64_t requests) { earlier_requests_ += requests; }

  [[nodiscard]] std::string describe(std::uint64_t stamp) const {
    if (stamp == 0) return "zeros";
    if (stamp < address_span) return "stale data from a block with nothing valid";
    if (stamp >> hash_bits == hashed) return fmt::format("bytes with the hash {:x}", stamp);
    const std::uint64_t writer = (stamp >> address_bits) - 1;
    return fmt::format("what {} wrote to sector {}",
                       writer < earlier_requests_
                           ? "preconditioning"
                           : fmt::format("request {}", writer - earlier_requests_),
                       stamp % address_span);
  }

  void persist(Archive& archive) { archive(earlier_requests_); }

 private:
  // Stamps repeat every 8 TiB and every half a billion requests.
  static constexpr unsigned address_bits = 34;
  static constexpr std::uint64_t address_span = std::uint64_t{1} << address_bits;
  static constexpr std::uint64_t writers = (std::uint64_t{1} << (63 - address_bits)) - 2;
  static constexpr unsigned hash_bits = 56;
  static constexpr std::uint64_t hashed = 0x7e;  ///< The bits above a hash.

  std::uint64_t earlier_requests_ = 0;
};

}  // namespace ssdtlm
