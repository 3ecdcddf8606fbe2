#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "hw/base/util/archive.hpp"
#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// Takes the slots of all dies of a drive into a snapshot, or out of one. A sector of real bytes
/// that several slots share is stored once, and is shared again afterwards.
class SlotArchive {
 public:
  SlotArchive(Archive& archive, std::uint32_t sectors_per_slot)
      : archive_(archive), sectors_(sectors_per_slot) {}

  void persist(Slot& slot);

 private:
  /// What some sectors hold. The numbers are stored.
  enum class Form : std::uint8_t { zeros, stamps, lost, mixed, new_bytes, known_bytes, with_oob };

  [[nodiscard]] Form form_of(const Data& data) const;
  void persist_data(Form form, Data& data, std::uint64_t origin);
  void persist_with_oob(Data& data, std::uint64_t origin);
  void persist_mixed(Data& data, std::uint64_t origin);
  void persist_uniform(Form form, Data& data, std::uint64_t origin);

  Archive& archive_;
  std::uint32_t sectors_;
  std::uint64_t last_address_ = 0;
  std::uint64_t last_sequence_ = 0;
  std::uint64_t last_stamp_ = 0;
  std::vector<Data> parts_;
  std::vector<Data> known_;                                 ///< The sectors of real bytes so far.
  std::unordered_map<const void*, std::uint64_t> numbers_;  ///< Their places, while saving.
};

}  // namespace ssdtlm
