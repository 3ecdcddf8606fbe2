#include "firmware/space/record_store.hpp"

#include <utility>

#include "firmware/recovery/recovery_scan.hpp"
#include "firmware/space/flash_space.hpp"

namespace ssdtlm {

RecordStore::RecordStore(FirmwareContext& context, FlashSpace& space, std::uint32_t first_address,
                         std::uint32_t count)
    : context_(context),
      space_(space),
      first_address_(first_address),
      count_(count),
      places_(context, count) {}

void RecordStore::read(Task& task, std::span<Record> records) {
  Scratch<SlotRead> reads;
  for (const Record& record : records) {
    const SlotId slot{~places_.get(task, record.number)};
    if (slot != no_slot) reads.push_back({slot, 0, context_.geometry.sectors_per_slot()});
  }
  space_.read(task, Cause::recovery, reads.all());
  auto record = records.begin();
  for (SlotRead& read : reads) {
    while (first_address_ + record->number != read.contents.spare.address) ++record;
    record->contents = std::move(read.contents.data);
  }
}

void RecordStore::write(Task& task, std::span<Record> records) {
  Scratch<Slot> slots;
  for (Record& record : records) {
    slots.push_back({std::move(record.contents),
                     {.address = first_address_ + record.number,
                      .kind = SlotKind::record,
                      .sequence = context_.count_host_write()}});
  }
  space_.append(task, Cause::recovery, slots.all(), [&](const Spare& spare, SlotId slot) {
    const SlotId old{~std::exchange(places_.at(task, spare.address - first_address_), ~raw(slot))};
    if (old != no_slot) space_.invalidate(old);
  });
}

void RecordStore::relocate(Task& task, std::span<const Move> moves) {
  for (const Move& move : moves) {
    std::uint32_t& place = places_.at(task, move.spare.address - first_address_);
    const bool current = place == ~raw(move.from);
    if (current) place = ~raw(move.to);
    space_.invalidate(current ? move.from : move.to);
  }
}

std::vector<SlotId> RecordStore::slots() const {
  std::vector<SlotId> written;
  for (std::uint32_t number = 0; number < count_; ++number) {
    if (!places_.is_zero(number)) written.push_back(SlotId{~places_.peek(number)});
  }
  return written;
}

void RecordStore::adopt(Task& task, RecoveryScan& scan) {
  for (std::uint32_t number = 0; number < count_; ++number) {
    const SlotId slot = scan.data.find(first_address_ + number);
    if (slot == no_slot) continue;
    const SlotAddress at = context_.geometry.locate(slot);
    places_.at(task, number) = ~raw(space_.numbers().slot_id(at.page, at.slot));
    scan.data.forget(first_address_ + number);
  }
}

}  // namespace ssdtlm
