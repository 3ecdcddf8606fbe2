#pragma once

#include <cstdint>

#include "hw/base/util/errors.hpp"
#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// Some bits that a part of the firmware has added to the spare area (OOB) of every slot. They are
/// zero until set, and a copy by GC keeps them.
class SpareField {
 public:
  [[nodiscard]] std::uint32_t get(const Spare& spare) const {
    return static_cast<std::uint32_t>(spare.sequence >> shift_ & mask_);
  }
  /// Keeps as many of the value's low bits as the field has.
  void set(Spare& spare, std::uint32_t value) const {
    spare.sequence = (spare.sequence & ~(mask_ << shift_)) | (value & mask_) << shift_;
  }

 private:
  friend class SpareFields;
  SpareField(unsigned shift, unsigned bits) : shift_(shift), mask_((1ULL << bits) - 1) {}

  unsigned shift_;
  std::uint64_t mask_;
};

/// Hands out the fields of one drive's spare areas. They take the bits of Spare::sequence that a
/// sequence number never reaches, so a slot costs the simulator no more memory.
class SpareFields {
 public:
  static constexpr unsigned sequence_bits = 34;

  /// Only while the firmware is being built. The order of the calls decides where the fields lie,
  /// and so is part of a scheme's snapshots.
  SpareField add(unsigned bits) {
    if (bits > lowest_taken_ - sequence_bits)
      throw InputError("ftl.scheme: its fields do not fit in the spare area of a slot");
    lowest_taken_ -= bits;
    return {lowest_taken_, bits};
  }

 private:
  unsigned lowest_taken_ = 64;
};

/// A slot's sequence number, without the fields.
constexpr std::uint64_t sequence_of(const Spare& spare) {
  return spare.sequence % (std::uint64_t{1} << SpareFields::sequence_bits);
}

}  // namespace ssdtlm
