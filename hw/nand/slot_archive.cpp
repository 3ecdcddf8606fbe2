#include "hw/nand/slot_archive.hpp"

#include <array>
#include <bit>

namespace ssdtlm {
namespace {

/// A stamp tells its writer above this bit, and its sector below. Both tend to follow from the
/// spare record, so only what they differ by is stored.
constexpr int writer_shift = 34;

/// Below the marks of lost sectors.
constexpr std::uint64_t greatest_stamp = (std::uint64_t{1} << 63U) - (std::uint64_t{1} << 33U) - 1;

}  // namespace

SlotArchive::Form SlotArchive::form_of(const Data& data) const {
  if (data.is_zeros()) return Form::zeros;
  if (data.run_start() != 0) return data.has_lost_sectors() ? Form::lost : Form::stamps;
  if (!data.oob().empty()) return Form::with_oob;
  const void* bytes = data.shared_bytes();
  if (bytes == nullptr) return Form::mixed;
  return numbers_.contains(bytes) ? Form::known_bytes : Form::new_bytes;
}

void SlotArchive::persist(Slot& slot) {
  Spare& spare = slot.spare;
  std::uint16_t head = raw(form_of(slot.data)) + 8U * raw(spare.kind) + 64U * spare.copy_backs;
  std::uint64_t address = spare.address;
  archive_(head);
  archive_.step(last_address_, address);
  archive_.step(last_sequence_, spare.sequence);
  spare.address = static_cast<std::uint32_t>(address);
  spare.kind = static_cast<SlotKind>(head / 8 % 8);
  spare.copy_backs = static_cast<std::uint8_t>(head / 64);

  const std::uint64_t origin = (spare.sequence << writer_shift) + address * sectors_;
  const auto form = static_cast<Form>(head % 8);
  if (form == Form::with_oob) return persist_with_oob(slot.data, origin);
  persist_data(form, slot.data, origin);
}

void SlotArchive::persist_with_oob(Data& data, std::uint64_t origin) {
  std::vector<std::uint32_t> words(data.oob().begin(), data.oob().end());
  Data sectors = data.with_oob({});
  Form form = form_of(sectors);
  archive_(words, form);
  persist_data(form, sectors, origin);
  if (archive_.restoring()) data = sectors.with_oob(words);
}

void SlotArchive::persist_data(Form form, Data& data, std::uint64_t origin) {
  if (form == Form::mixed) return persist_mixed(data, origin);
  archive_.require(form < Form::mixed || sectors_ == 1, "a slot has too few sectors");
  persist_uniform(form, data, origin);
}

void SlotArchive::persist_mixed(Data& data, std::uint64_t origin) {
  parts_.resize(sectors_);
  for (std::uint32_t index = 0; index < sectors_; ++index) {
    Data& sector = parts_[index] = data.slice(index, 1);
    Form form = form_of(sector);
    archive_(form);
    persist_uniform(form, sector, origin + index);
  }
  if (archive_.restoring()) data = Data::joined(parts_);
}

void SlotArchive::persist_uniform(Form form, Data& data, std::uint64_t origin) {
  if (form == Form::stamps) {
    std::uint64_t coded = std::rotr(data.run_start() - origin, writer_shift);
    archive_.step(last_stamp_, coded);
    const std::uint64_t stamp = std::rotl(coded, writer_shift) + origin;
    archive_.require(stamp - 1 < greatest_stamp, "a stamp is out of range");
    data = Data::stamped(stamp);
  } else if (form == Form::lost) {
    if (archive_.restoring()) data = Data::lost();
  } else if (form == Form::new_bytes) {
    std::array<std::byte, sector_size> bytes{};
    data.read_bytes(0, bytes);
    archive_.bytes(bytes);
    if (archive_.restoring()) {
      data = Data::from_bytes(bytes);
    } else {
      numbers_.emplace(data.shared_bytes(), known_.size());
    }
    known_.push_back(data);
  } else if (form == Form::known_bytes) {
    std::uint64_t number = archive_.restoring() ? 0 : numbers_.at(data.shared_bytes());
    archive_(number);
    archive_.require(number < known_.size(), "a sector repeats one that is not there");
    data = known_[number];
  } else {
    archive_.require(form == Form::zeros, "a sector has an unknown form");
  }
}

}  // namespace ssdtlm
