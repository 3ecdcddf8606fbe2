#include "firmware/space/saved_block_table.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "firmware/recovery/recovery_scan.hpp"
#include "firmware/superblocks/superblocks.hpp"

namespace ssdtlm {

std::uint32_t SavedBlockTable::records_needed(const Geometry& geometry) {
  return static_cast<std::uint32_t>(
      divide_up(std::uint64_t{geometry.planes} * geometry.blocks_per_plane,
                geometry.slot_size / sizeof(Entry)));
}

SavedBlockTable::SavedBlockTable(FirmwareContext& context, RecordStore& store,
                                 std::deque<FreeBlocks>& planes)
    : context_(context),
      store_(store),
      planes_(planes),
      per_record_(context.geometry.slot_size / sizeof(Entry)),
      first_record_(store.size() - records_needed(context.geometry)),
      covered_(std::size_t{context.geometry.planes} * context.geometry.blocks_per_plane),
      records_written_(context.statistics.counter(
          "ftl.records.block_table", "Slots written to save erase counts and bad blocks.")) {
  if (context.superblocks == nullptr || context.superblocks->keeps_its_blocks())
    context.worn_blocks = [this] { return worn_blocks(); };
  context.at_start.emplace_back([this] {
    recovering_ = false;
    start_saving();
  });
}

std::vector<WornBlock> SavedBlockTable::worn_blocks() const {
  std::vector<WornBlock> worn;
  for (std::uint32_t plane = 0; plane < planes_.size(); ++plane) {
    const BlockTable& table = planes_[plane].table();
    for (std::uint32_t block = 0; block < table.size(); ++block) {
      // One that is bad from the factory has never been programmed.
      const bool bad = table[block].bad && table[block].programmed != 0;
      if (bad || table[block].erases != 0)
        worn.push_back({{PlaneId{plane}, block}, table[block].erases, bad});
    }
  }
  if (context_.superblocks == nullptr) return worn;
  for (WornBlock& each : worn) each.address = context_.superblocks->first_block(each.address);
  std::ranges::sort(worn, {}, [](const WornBlock& each) {
    return std::pair(each.address.plane, each.address.block);
  });
  return worn;
}

void SavedBlockTable::make_due(std::size_t block) {
  const auto record = static_cast<std::uint32_t>(block / per_record_);
  if (std::ranges::find(due_, record) == due_.end()) due_.push_back(record);
}

void SavedBlockTable::make_all_due() {
  due_.resize(records_needed(context_.geometry));
  std::iota(due_.begin(), due_.end(), 0);
}

void SavedBlockTable::will_erase(PageAddress block) {
  if (!covered_[index_of(block)]) make_due(index_of(block));
  covered_[index_of(block)] = false;
  // A save makes work for GC, so without the host's writes the two could keep each other going.
  if (context_.host_writes != saved_at_) start_saving();
}

void SavedBlockTable::went_bad(PageAddress block) {
  make_due(index_of(block));
  start_saving();
}

void SavedBlockTable::start_saving() {
  if (due_.empty() || recovering_) return;
  save_wanted_ = true;
  if (std::exchange(job_running_, true)) return;
  context_.hal.start({TrafficClass::map, "saving the block table"}, [this](Task& task) {
    while (std::exchange(save_wanted_, false)) flush(task);
    job_running_ = false;
  });
}

Data SavedBlockTable::encode(std::uint32_t record) {
  using State = BlockInfo::State;
  const std::uint32_t per_plane = context_.geometry.blocks_per_plane;
  std::vector<Entry> entries(per_record_);
  const std::size_t first = std::size_t{record} * per_record_;
  for (std::size_t index = first; index < std::min(first + per_record_, covered_.size()); ++index) {
    const BlockTable& table = planes_[index / per_plane].table();
    if (index % per_plane >= table.size()) continue;
    const BlockInfo& block = table[index % per_plane];
    entries[index - first] = {.erases = block.erases,
                              .programmed = block.programmed != 0 && !block.bad ? 1U : 0U,
                              .bad = block.bad ? 1U : 0U,
                              .retired = block.state == State::retired ? 1U : 0U};
    covered_[index] = block.programmed != 0 && block.state != State::victim;
  }
  return Data::from_bytes(std::as_bytes(std::span(entries)));
}

void SavedBlockTable::flush(Task& task) {
  if (due_.empty() && !lock_.held()) return;
  lock_.take(task);
  std::vector<RecordStore::Record> records;
  for (const std::uint32_t record : std::exchange(due_, {})) {
    records.push_back({first_record_ + record, encode(record)});
    task.look_up(per_record_);
  }
  if (!records.empty()) saved_at_ = context_.host_writes + records.size();
  store_.write(task, records);
  records_written_ += records.size();
  lock_.release();
}

void SavedBlockTable::recover(Task& task, RecoveryScan& scan) {
  using Kind = RecoveryScan::Block::Kind;
  recovering_ = true;
  const std::uint32_t records = records_needed(context_.geometry);
  std::vector<Entry> entries(std::size_t{records} * per_record_);
  scan.read_records(task, first_record_, records, [&](std::uint32_t number, const Data& contents) {
    const auto part =
        std::span(entries).subspan(std::size_t{number - first_record_} * per_record_, per_record_);
    contents.read_bytes(0, std::as_writable_bytes(part));
  });
  for (std::size_t index = 0; index < scan.blocks.size(); ++index) {
    RecoveryScan::Block& block = scan.blocks[index];
    if (block.kind == Kind::marked_bad) continue;
    const Entry saved = entries[index];
    const bool programmed = block.kind == Kind::data || block.kind == Kind::map;
    const std::uint32_t if_erased = saved.erases + saved.programmed;
    block.erases = programmed ? saved.erases : if_erased;
    if (block.marked_erases)
      block.erases += static_cast<std::uint16_t>(*block.marked_erases - block.erases);
    block.failed = saved.bad != 0;
    if (saved.retired != 0 || (block.failed && !programmed)) {
      block.kind = Kind::retired;
      block.number.reset();
    }
    covered_[index] = programmed && if_erased == block.erases + 1;
    // A block of noise is about to be erased.
    if (if_erased < block.erases || block.kind == Kind::unknown) make_due(index);
  }
}

void SavedBlockTable::persist(Archive& archive) {
  const std::size_t blocks = covered_.size();
  archive(covered_, due_, saved_at_);
  const auto exists = [this](std::uint32_t record) {
    return record < store_.size() - first_record_;
  };
  archive.require(covered_.size() == blocks && std::ranges::all_of(due_, exists),
                  "the drive has other blocks");
}

}  // namespace ssdtlm
