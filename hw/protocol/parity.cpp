// A slot is serialized as 32-bit words: its kind, its address, its sequence, the count of its OOB
// words and those words, its contents, and a checksum of all that. The contents are one number if
// they are uniform, and otherwise one for each sector, with any real bytes after it.
//
// The form depends on what a slot holds, and not on how its handle stores that, which packing and
// snapshots may change.

#include "hw/protocol/parity.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "hw/base/util/units.hpp"

namespace ssdtlm {
namespace {

/// What a number of the contents can be, besides zero and a stamp.
constexpr std::uint64_t lost_contents = std::uint64_t{1} << 63U;
constexpr std::uint64_t real_contents = lost_contents + 1;
constexpr std::uint64_t mixed_contents = lost_contents + 2;

using SectorWords = std::array<std::uint64_t, sector_size / sizeof(std::uint64_t)>;

std::uint32_t checksum_with(std::uint32_t sum, std::uint32_t word) {
  const std::uint64_t product = (std::uint64_t{sum ^ word} + 1) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint32_t>(product >> 32U);
}

void put_wide(Parity::Words& words, std::uint64_t number) {
  words.push_back(static_cast<std::uint32_t>(number));
  words.push_back(static_cast<std::uint32_t>(number >> 32U));
}

/// Of one sector, or of several in a handle without a list.
std::uint64_t contents_number(const Data& data) {
  if (data.has_lost_sectors()) return lost_contents;
  return data.is_zeros() || data.run_start() != 0 ? data.run_start() : real_contents;
}

/// A mask of the words that are not zero, and then those.
void put_real_bytes(Parity::Words& words, const Data& sector) {
  SectorWords plain;
  sector.read_bytes(0, std::as_writable_bytes(std::span(plain)));
  std::uint64_t mask = 0;
  for (std::size_t index = 0; index < plain.size(); ++index)
    mask |= std::uint64_t{plain[index] != 0} << index;
  put_wide(words, mask);
  for (const std::uint64_t word : plain) {
    if (word != 0) put_wide(words, word);
  }
}

bool all_sectors_lost(const Data& data, std::uint32_t sectors) {
  for (std::uint32_t index = 0; index < sectors; ++index) {
    if (!data.slice(index, 1).has_lost_sectors()) return false;
  }
  return true;
}

void put_contents(Parity::Words& words, const Data& data, std::uint32_t sectors) {
  if (data.is_zeros() || data.run_start() != 0 || all_sectors_lost(data, sectors))
    return put_wide(words, contents_number(data));
  put_wide(words, mixed_contents);
  for (std::uint32_t index = 0; index < sectors; ++index) {
    const Data sector = data.slice(index, 1);
    const std::uint64_t number = contents_number(sector);
    put_wide(words, number);
    if (number == real_contents) put_real_bytes(words, sector);
  }
}

/// Reads a serialized slot from words that zeros follow.
class SlotDecoder {
 public:
  explicit SlotDecoder(std::span<const std::uint32_t> words) : words_(words) {}

  std::optional<Slot> slot(std::uint32_t sectors) {
    Slot slot;
    slot.spare.kind = static_cast<SlotKind>(word() & 0xffU);
    slot.spare.address = word();
    slot.spare.sequence = wide();
    const std::uint32_t oob_count = word();
    if (oob_count > words_.size()) return std::nullopt;
    std::vector<std::uint32_t> oob(oob_count);
    for (std::uint32_t& each : oob) each = word();
    slot.data = contents(sectors).with_oob(oob);
    const std::uint32_t expected = checksum_;
    if (word() != expected) return std::nullopt;
    while (next_ < words_.size()) {
      if (word() != 0) return std::nullopt;
    }
    return slot;
  }

 private:
  std::uint32_t word() {
    const std::uint32_t value = next_ < words_.size() ? words_[next_++] : 0;
    checksum_ = checksum_with(checksum_, value);
    return value;
  }

  std::uint64_t wide() {
    const std::uint64_t low = word();
    return std::uint64_t{word()} << 32U | low;
  }

  static Data uniform(std::uint64_t number) {
    if (number >= lost_contents) return Data::lost();
    return number == 0 ? Data() : Data::stamped(number);
  }

  Data real_bytes() {
    const std::uint64_t mask = wide();
    SectorWords plain;
    for (std::size_t index = 0; index < plain.size(); ++index)
      plain[index] = (mask >> index & 1U) != 0 ? wide() : 0;
    return Data::from_bytes(std::as_bytes(std::span(plain)));
  }

  Data contents(std::uint32_t sectors) {
    if (const std::uint64_t whole = wide(); whole != mixed_contents) return uniform(whole);
    std::vector<Data> parts(sectors);
    for (Data& part : parts) {
      const std::uint64_t number = wide();
      part = number == real_contents ? real_bytes() : uniform(number);
    }
    return Data::joined(parts);
  }

  std::span<const std::uint32_t> words_;
  std::size_t next_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace

void Parity::add(const Slot& slot) {
  const std::span<const std::uint32_t> oob = slot.data.oob();
  Words words{static_cast<std::uint32_t>(slot.spare.kind), slot.spare.address};
  put_wide(words, slot.spare.sequence);
  words.push_back(static_cast<std::uint32_t>(oob.size()));
  for (const std::uint32_t word : oob) words.push_back(word);
  put_contents(words, slot.data.with_oob({}), sectors_);
  std::uint32_t checksum = 0;
  for (const std::uint32_t word : words) checksum = checksum_with(checksum, word);
  words.push_back(checksum);
  add_words({words.data(), words.size()});
}

void Parity::add_parity(const Slot& slot) {
  spoilt_ |= slot.spare.kind != SlotKind::parity || slot.data.has_lost_sectors();
  add_words(slot.data.oob());
}

void Parity::add_words(std::span<const std::uint32_t> words) {
  if (words.size() > sum_.size()) sum_.resize(words.size());
  for (std::size_t index = 0; index < words.size(); ++index) sum_[index] ^= words[index];
}

// The sum travels as the handle's OOB words, which come back with a read of any sector.
Slot Parity::parity_slot() const {
  return {spoilt_ ? Data::lost() : Data().with_oob({sum_.data(), sum_.size()}),
          {.kind = SlotKind::parity}};
}

Slot Parity::remainder() const {
  std::optional<Slot> member;
  if (!spoilt_) member = SlotDecoder({sum_.data(), sum_.size()}).slot(sectors_);
  return member ? *member : Slot{Data::lost(), {.kind = SlotKind::padding}};
}

}  // namespace ssdtlm
