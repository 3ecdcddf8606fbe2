#pragma once

#include <cstdint>
#include <span>

#include <boost/container/small_vector.hpp>

#include "hw/base/util/archive.hpp"
#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// The XOR engine: the running XOR of some slots, with their spare areas.
///
/// A slot takes part in a serialized form, which is 32 bytes for a run of stamps. Spare::copy_backs
/// is left out, as the die changes it.
class Parity {
 public:
  using Words = boost::container::small_vector<std::uint32_t, 8>;

  explicit Parity(std::uint32_t sectors_per_slot) : sectors_(sectors_per_slot) {}

  /// XORs a member of a stripe in, or out again. Lost sectors are contents like any other.
  void add(const Slot& slot);
  /// XORs in what `parity_slot` gave. If it has lost sectors, or is no parity, the result is lost.
  void add_parity(const Slot& slot);

  /// The XOR so far, to be programmed. Its spare's address and sequence are the caller's to use.
  [[nodiscard]] Slot parity_slot() const;
  /// The one member that has not been XORed out. If what is left is not exactly one, the slot reads
  /// like a torn page: padding with Data::lost().
  [[nodiscard]] Slot remainder() const;

  void persist(Archive& archive) { archive(spoilt_, sum_); }

  void clear() {
    sum_.clear();
    spoilt_ = false;
  }

 private:
  void add_words(std::span<const std::uint32_t> words);

  std::uint32_t sectors_;
  bool spoilt_ = false;
  Words sum_;  ///< Zeros follow.
};

}  // namespace ssdtlm
