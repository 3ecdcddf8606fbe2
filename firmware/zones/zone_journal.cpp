#include "firmware/zones/zone_journal.hpp"

#include <algorithm>
#include <utility>

#include "firmware/core/costs.hpp"
#include "firmware/recovery/recovery_figures.hpp"

namespace ssdtlm {
namespace {

// A page of a tail has its zone as its address, and its generation and end as its sequence number.
// A page of the table has its number, with this bit.
constexpr std::uint32_t table_bit = 1U << 31U;

}  // namespace

// Noise reads as padding at address zero, where a zone has none.
std::optional<Spare> readable_spare(const FlashOp& read) {
  const Spare& spare = read.slots.front().spare;
  if (read.failed || (spare.kind == SlotKind::padding && spare.address == 0)) return std::nullopt;
  return spare;
}

class ZoneJournal::Turn {
 public:
  Turn(ZoneJournal& journal, Task& task) : journal_(journal) {
    journal.line_.pass(task, Stage::buffer_wait, "the zones' journal",
                       [&] { return !journal.busy_; });
    journal.busy_ = true;
  }
  /// It is no destructor, since a power cut ends threads where they stand.
  void end() const {
    journal_.busy_ = false;
    journal_.line_.signal();
  }

 private:
  ZoneJournal& journal_;
};

ZoneJournal::ZoneJournal(FirmwareContext& context, const ZonePlan& plan, ZoneBlocks& blocks)
    : context_(context),
      plan_(plan),
      blocks_(blocks),
      table_(plan.layout.count()),
      flash_op_(context.cost(flash_op_cycles)),
      tail_pages_(context.statistics.counter(
          "zones.journal.tail_pages", "Pages that saved the unfinished program unit of a zone.")),
      checkpoints_(context.statistics.counter("zones.journal.checkpoints",
                                              "Times that the journal was begun anew.")) {}

void ZoneJournal::set_entry(std::uint32_t zone, Entry entry) {
  if (entry.generation != table_[zone].generation) outdate(zone, ~0U);
  table_[zone] = entry;
  changed_pages_.insert(zone / page_entries());
  ++version_;
}

std::uint32_t ZoneJournal::saved(std::uint32_t zone) const {
  if (const auto before = saved_before_.find(zone); before != saved_before_.end())
    return before->second;
  const auto tail = tails_.find(zone);
  return tail == tails_.end() ? 0 : tail->second.filled;
}

void ZoneJournal::outdate(std::uint32_t zone, std::uint32_t sectors) {
  const auto tail = tails_.find(zone);
  if (tail == tails_.end() || tail->second.filled > sectors) return;
  tails_.erase(tail);
  saved_before_.erase(zone);
}

std::uint32_t ZoneJournal::room() const {
  const std::uint32_t pages = plan_.journal_pages.pages();
  const auto headers = static_cast<std::uint32_t>(chain_.size() - divide_up(next_, pages));
  return chain_pages() - next_ - headers;
}

FlashOp& ZoneJournal::add_op(FlashBatch& batch, FlashCommand command, Cause cause,
                             std::uint32_t place) const {
  PageAddress page = chain_[place / plan_.journal_pages.pages()];
  page.page = place % plan_.journal_pages.pages();
  FlashOp& op = batch.add(command, cause, page);
  op.slc = plan_.journal_slc;
  op.first_sector = 0;
  op.sectors = plan_.page_sectors;
  return op;
}

std::vector<Data> ZoneJournal::read_pages(Task& task, Cause cause,
                                          const std::vector<std::uint32_t>& places) {
  FlashBatch batch(context_.hal, task);
  for (const std::uint32_t place : places) add_op(batch, FlashCommand::read, cause, place);
  task.spend(flash_op_, batch.size());
  task.settle();
  batch.run();
  std::vector<Data> slots;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    for (const Slot& slot : batch[index].slots) slots.push_back(slot.data);
  }
  return slots;
}

std::vector<Data> ZoneJournal::read(Task& task, std::uint32_t zone) {
  const Turn turn(*this, task);
  std::vector<Data> slots;
  if (const auto tail = tails_.find(zone); tail != tails_.end()) {
    const std::uint32_t start = plan_.unit_start((tail->second.filled - 1) / plan_.page_sectors);
    const auto count = divide_up(tail->second.filled, plan_.slot_sectors) -
                       std::uint64_t{start} * plan_.page_slots;
    slots = read_pages(task, Cause::host, tail->second.places);
    slots.resize(count);
  }
  turn.end();
  return slots;
}

std::uint32_t ZoneJournal::append(FlashBatch& batch, Cause cause, Spare spare,
                                  std::span<const Data> slots) {
  const std::uint32_t pages = plan_.journal_pages.pages();
  if (next_ % pages == 0) {
    const ZoneMark mark{epoch_, blocks_[chain_[next_ / pages]].erases};
    const Spare header{
        .address = next_ / pages, .kind = SlotKind::metadata, .sequence = mark.sequence()};
    add_op(batch, FlashCommand::program, Cause::recovery, next_++)
        .slots.assign(plan_.page_slots, {.spare = header});
  }
  spare.kind = SlotKind::record;
  FlashOp& op = add_op(batch, FlashCommand::program, cause, next_);
  for (std::size_t slot = 0; slot < plan_.page_slots; ++slot)
    op.slots.push_back({slot < slots.size() ? slots[slot] : Data(), spare});
  return next_++;
}

void ZoneJournal::enter_tail(std::uint32_t zone, std::uint32_t generation, std::uint32_t filled,
                             std::uint32_t place) {
  const std::uint32_t page = (filled - 1) / plan_.page_sectors;
  Tail& tail = tails_[zone];
  tail.generation = generation;
  tail.filled = filled;
  tail.places.resize(page - plan_.unit_start(page));
  tail.places.push_back(place);
}

void ZoneJournal::append_tail(FlashBatch& batch, Cause cause, const Change& change) {
  const std::uint32_t generation = table_[change.zone].generation;
  std::uint32_t end = change.first_page * plan_.page_sectors;
  for (std::size_t slot = 0; end < change.filled; slot += plan_.page_slots, ++tail_pages_) {
    end = std::min(end + plan_.page_sectors, change.filled);
    const Spare spare{.address = change.zone, .sequence = std::uint64_t{generation} << 32U | end};
    enter_tail(change.zone, generation, end,
               append(batch, cause, spare, std::span(change.slots).subspan(slot)));
  }
}

void ZoneJournal::append_table(FlashBatch& batch, std::uint32_t page) {
  const std::size_t slot_entries = page_entries() / plan_.page_slots;
  const std::size_t end = std::min<std::size_t>(table_.size(), (page + 1ULL) * page_entries());
  std::vector<Data> slots;
  for (std::size_t first = std::size_t{page} * page_entries(); first < end; first += slot_entries) {
    std::vector<Entry> entries(slot_entries);
    std::ranges::copy(std::span(table_).subspan(first, std::min(slot_entries, end - first)),
                      entries.begin());
    slots.push_back(Data::from_bytes(std::as_bytes(std::span(entries))));
  }
  append(batch, Cause::recovery, {.address = table_bit | page}, slots);
}

void ZoneJournal::begin_chain(Task& task) {
  std::vector<std::uint32_t> places;
  const std::map<std::uint32_t, Tail> earlier = tails_;
  for (const auto& [zone, tail] : earlier)
    places.insert(places.end(), tail.places.begin(), tail.places.end());
  const std::vector<Data> slots = read_pages(task, Cause::recovery, places);

  // Commands that are on their way can leave more tails than zones may be active.
  const std::uint64_t needed = places.size() + 2ULL * plan_.table_pages + plan_.pages.unit();
  std::vector<PageAddress> chain;
  while (chain.size() < plan_.journal_superblocks ||
         chain.size() * (plan_.journal_pages.pages() - 1) < needed)
    chain.push_back(
        blocks_.take(task, Cause::recovery, PlaneId{epoch_ % context_.geometry.planes}));
  chain_.swap(chain);
  next_ = 0;
  ++epoch_;
  ++checkpoints_;

  FlashBatch batch(context_.hal, task);
  auto next_slot = slots.begin();
  for (const auto& [zone, tail] : earlier) {
    const auto first = std::exchange(
        next_slot, next_slot + static_cast<std::ptrdiff_t>(tail.places.size() * plan_.page_slots));
    if (!tails_.contains(zone)) continue;
    const std::uint32_t start = plan_.unit_start((tail.filled - 1) / plan_.page_sectors);
    append_tail(batch, Cause::recovery, {zone, start, tail.filled, {first, next_slot}});
  }
  for (std::uint32_t page = 0; page < plan_.table_pages; ++page) append_table(batch, page);
  changed_pages_.clear();
  task.spend(flash_op_, batch.size());
  batch.run();
  for (const PageAddress block : chain) blocks_.release(block);
}

void ZoneJournal::commit(Task& task, const std::function<std::vector<Change>()>& changes) {
  const Turn turn(*this, task);
  if (room() < plan_.table_pages + plan_.pages.unit()) begin_chain(task);
  FlashBatch batch(context_.hal, task);
  const std::uint64_t version = version_;
  // A tail counts only with the generation that the table has.
  for (const std::uint32_t page : std::exchange(changed_pages_, {})) append_table(batch, page);
  for (const Change& change : changes()) {
    if (room() < plan_.pages.unit()) break;  // The caller asks again.
    saved_before_[change.zone] = saved(change.zone);
    append_tail(batch, Cause::host, change);
  }
  task.spend(flash_op_, batch.size());
  batch.run();
  saved_before_.clear();
  saved_version_ = version;
  turn.end();
}

bool ZoneJournal::replay(Task& task) {
  RecoveryFigures figures{context_.statistics};
  constexpr std::uint32_t nowhere = 0;  // A header's place.
  std::vector<std::uint32_t> table_places(plan_.table_pages, nowhere);
  tails_.clear();
  for (std::uint32_t place = 0, end = chain_pages(); place < end;) {
    FlashBatch batch(context_.hal, task);
    for (std::uint32_t page = 0; page < plan_.journal_pages.row_pages(); ++page)
      add_op(batch, FlashCommand::read, Cause::recovery, place + page).sectors = 0;
    task.spend(flash_op_, batch.size());
    batch.run();
    figures.spare_reads += batch.size();
    for (std::size_t index = 0; index < batch.size() && place < end; ++index, ++place) {
      const Spare spare = readable_spare(batch[index]).value_or(Spare{});
      if (spare.kind == SlotKind::erased) end = place;
      if (spare.kind != SlotKind::record) continue;
      if ((spare.address & table_bit) != 0) {
        table_places[spare.address & ~table_bit] = place;
      } else {
        enter_tail(spare.address, spare.sequence >> 32U, static_cast<std::uint32_t>(spare.sequence),
                   place);
      }
    }
  }
  if (table_places.back() == nowhere) return false;

  const std::vector<Data> slots = read_pages(task, Cause::recovery, table_places);
  figures.page_reads += table_places.size();
  std::span<std::byte> rest = std::as_writable_bytes(std::span(table_));
  for (auto slot = slots.begin(); !rest.empty(); ++slot) {
    const std::size_t bytes = std::min<std::size_t>(rest.size(), context_.flash.slot_size);
    slot->read_bytes(0, rest.first(bytes));
    rest = rest.subspan(bytes);
  }
  std::erase_if(tails_, [this](const auto& tail) {
    return tail.second.generation != table_[tail.first].generation;
  });
  return true;
}

std::vector<PageAddress> ZoneJournal::recover(Task& task, std::vector<Header> headers) {
  const auto epoch = [](const Header& header) { return ZoneMark::of(header.spare).generation; };
  std::ranges::sort(headers, {}, [&](const Header& header) {
    return std::pair(~epoch(header), header.spare.address);
  });
  if (!headers.empty()) epoch_ = epoch(headers.front());
  for (auto header = headers.begin(); header != headers.end();) {
    for (const std::uint32_t tried = epoch(*header);
         header != headers.end() && epoch(*header) == tried; ++header) {
      if (header->spare.address == chain_.size()) chain_.push_back(header->block);
    }
    if (replay(task)) break;
    chain_.clear();
    tails_.clear();
  }
  next_ = chain_pages();  // Pages after its end may be torn, so the next commit begins a new one.
  return chain_;
}

void ZoneJournal::persist(Archive& archive) {
  for (Entry& entry : table_) {
    std::uint32_t generation = entry.generation;
    bool sealed = entry.sealed != 0;
    archive(generation, sealed);
    entry = {generation, sealed ? 1U : 0U};
  }
  archive.list(chain_, [&](PageAddress& block) { blocks_.persist(archive, block); });
  archive(epoch_, next_);
  archive.require(next_ <= chain_pages(), "the journal is too long");
  std::vector<std::pair<std::uint32_t, Tail>> tails(tails_.begin(), tails_.end());
  archive.list(tails, [&](std::pair<std::uint32_t, Tail>& each) {
    auto& [zone, tail] = each;
    archive(zone, tail.generation, tail.filled, tail.places);
    archive.require(
        zone < table_.size() && tail.filled != 0 &&
            std::ranges::all_of(tail.places, [this](std::uint32_t place) { return place < next_; }),
        "a zone's tail is out of range");
  });
  tails_ = {tails.begin(), tails.end()};
}

}  // namespace ssdtlm
