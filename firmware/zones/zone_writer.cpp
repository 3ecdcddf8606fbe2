#include "firmware/zones/zone_writer.hpp"

#include <algorithm>
#include <utility>

#include "firmware/core/costs.hpp"

namespace ssdtlm {
namespace {

/// A cache program holds three word lines of a plane, and a fourth must be ready behind them.
constexpr std::uint32_t rows_under_way = 4;
constexpr std::uint32_t most_zone_threads = 2048;

}  // namespace

ZoneWriter::ZoneWriter(FirmwareContext& context, const ZonePlan& plan, std::vector<Zone>& zones,
                       ZoneBlocks& blocks, ZoneJournal& journal,
                       std::function<void(PageAddress)> taken)
    : hal_(context.hal),
      plan_(plan),
      zones_(zones),
      blocks_(blocks),
      journal_(journal),
      taken_(std::move(taken)),
      most_buffers_(plan.layout.namespaces * plan.layout.most_open),
      most_threads_(std::min(most_zone_threads,
                             rows_under_way * static_cast<std::uint32_t>(divide_up(
                                                  plan.pages.row_pages(), plan.pages.unit())))),
      pages_(context.signals, "firmware.zones.pages_buffered"),
      flash_op_(context.cost(flash_op_cycles)),
      stalls_(context.statistics.counter("buffer.stalls",
                                         "Times that a write had to wait for room in the buffer.")),
      parked_(context.statistics.counter(
          "zones.tails_parked",
          "Times that a zone's unfinished program unit left RAM for another's.")),
      padding_pages_(context.statistics.counter("zones.padding_pages",
                                                "Pages without data that filled a zone up.")),
      absorbed_bytes_(context.statistics.counter(
          "buffer.absorbed_bytes",
          "Written bytes that were overwritten or trimmed in the buffer.")) {
  // The parity of a zone's open stripes is in RAM too.
  const std::uint64_t bytes = std::uint64_t{most_buffers_} *
                              (plan.pages.unit() + plan.pages.row_stripes()) *
                              context.flash.page_size;
  context.claim_ram(bytes);
  context.statistics.constant("zones.open_buffer_bytes",
                              "The buffers of the open zones, which count in map.ram_bytes.",
                              bytes);
  context.buffers.emplace_back(
      [this](const auto& being_programmed) { return unwritten_bytes(being_programmed); });
}

void ZoneWriter::set_buffer(std::uint64_t bytes) {
  const std::uint64_t pages = bytes / sector_size / plan_.page_sectors;
  write_through_ = pages == 0;
  // Without a buffer the data waits with its command, and only padding needs a limit.
  most_pages_ = write_through_ ? std::uint64_t{most_buffers_} * most_threads_ * plan_.pages.unit()
                               : std::max<std::uint64_t>(pages, plan_.pages.unit());
}

template <class Condition>
void ZoneWriter::watch(Task& task, Zone& zone, const char* reason, Condition done) {
  if (done()) return;
  zone.watchers.push_back(&task);
  task.wait_until(Stage::buffer_wait, reason, done);
  std::erase(zone.watchers, &task);
}

void ZoneWriter::enter(Task& task, Zone& zone) {
  watch(task, zone, "a write to leave its zone", [&] { return !zone.entered; });
  zone.entered = true;
}

void ZoneWriter::leave(Zone& zone) {
  zone.entered = false;
  for (const auto& [sector, writer] : zone.writers) {
    if (sector == zone.filled) writer->wake();
  }
  for (Task* watcher : zone.watchers) watcher->wake();
  for_buffer_.signal();
}

void ZoneWriter::write(Task& task, std::uint32_t number, std::uint32_t sector,
                       std::span<Piece> pieces) {
  Zone& zone = zones_[number];
  const auto is_next = [&] { return zone.filled == sector && !zone.entered; };
  if (!is_next()) {
    zone.writers.emplace_back(sector, &task);
    task.wait_until(Stage::buffer_wait, "the earlier writes to its zone", is_next);
    std::erase(zone.writers, std::pair(sector, &task));
  }
  zone.entered = true;
  zone.last_write = ++writes_;
  if (!zone.has_buffer) take_buffer(task, number);
  for (Piece& piece : pieces) {
    if (piece.first == 0) zone.slots.push({});
    Data& slot = zone.slots.back();
    slot = piece.sectors == plan_.slot_sectors
               ? std::move(piece.data)
               : slot.overlaid(plan_.slot_sectors, piece.first, piece.sectors, piece.data);
    zone.filled += piece.sectors;
    if (zone.filled % plan_.page_sectors == 0)
      hand_over(task, number, zone.filled / plan_.page_sectors);
  }
  if (zone.filled == plan_.layout.capacity_sectors) {
    hand_over(task, number, plan_.zone_pages);
    drop_buffer(number);
  }
  leave(zone);
  if (write_through_) save(task, {&number, 1});
}

void ZoneWriter::finish(Task& task, std::uint32_t number) {
  Zone& zone = zones_[number];
  enter(task, zone);
  if (zone.parked) take_buffer(task, number);
  if (zone.ready < plan_.zone_pages)
    hand_over(task, number, zone.ready + plan_.unit_left(zone.ready));
  drop_buffer(number);
  hand_over(task, number, plan_.zone_pages);
  leave(zone);
  watch(task, zone, "the programs of its zone",
        [&] { return zone.programmed == plan_.zone_pages; });
}

std::vector<PageAddress> ZoneWriter::clear(Task& task, std::uint32_t number) {
  Zone& zone = zones_[number];
  enter(task, zone);
  watch(task, zone, "the programs of its zone", [&] { return zone.programmed == zone.ready; });
  absorbed_bytes_ +=
      std::uint64_t{zone.filled - std::min(zone.filled, durable(number))} * sector_size;
  drop_buffer(number);
  zone.slots = {};
  zone.filled = zone.programmed = zone.submitted = zone.ready = 0;
  zone.parked = false;
  journal_.set_entry(number, {.generation = journal_.entry(number).generation + 1U});
  leave(zone);
  return std::exchange(zone.superblocks, {});
}

std::optional<std::uint32_t> ZoneWriter::zone_to_park() const {
  std::optional<std::uint32_t> oldest;
  for (const std::uint32_t number : buffered_) {
    const Zone& zone = zones_[number];
    if (!zone.entered && (!oldest || zone.last_write < zones_[*oldest].last_write)) oldest = number;
  }
  return oldest;
}

void ZoneWriter::take_buffer(Task& task, std::uint32_t number) {
  std::optional<std::uint32_t> other;
  for_buffer_.pass(task, Stage::buffer_wait, "a zone's buffer", [&] {
    other = buffered_.size() < most_buffers_ ? std::nullopt : zone_to_park();
    return !parking_ && (other || buffered_.size() < most_buffers_);
  });
  if (other) {
    parking_ = true;
    park(task, *other);
    parking_ = false;
  }
  Zone& zone = zones_[number];
  zone.has_buffer = true;
  buffered_.insert(number);
  for_buffer_.signal();
  if (!zone.parked) return;
  for (Data& slot : journal_.read(task, number)) zone.slots.push(std::move(slot));
  zone.parked = false;
  hand_over(task, number, zone.filled / plan_.page_sectors);  // A cut may have left it whole.
}

void ZoneWriter::drop_buffer(std::uint32_t number) {
  zones_[number].has_buffer = false;
  buffered_.erase(number);
  for_buffer_.signal();
}

void ZoneWriter::park(Task& task, std::uint32_t number) {
  Zone& zone = zones_[number];
  enter(task, zone);
  if (zone.filled > zone.ready * plan_.page_sectors) {
    save(task, {&number, 1});
    zone.slots = {};
    zone.parked = true;
    ++parked_;
  }
  drop_buffer(number);
  leave(zone);
}

void ZoneWriter::park_all(Task& task) {
  while (!buffered_.empty()) park(task, *buffered_.begin());
}

void ZoneWriter::hand_over(Task& task, std::uint32_t number, std::uint32_t end) {
  Zone& zone = zones_[number];
  while (zone.ready < end) {
    const std::uint32_t pages = plan_.unit_left(zone.ready);
    if (zone.ready + pages > end) return;
    const Time before = task.now();
    for_room_.pass(task, Stage::buffer_wait, "room in the buffer",
                   [&] { return pages_.value() + pages <= most_pages_; });
    if (task.now() != before) ++stalls_;
    for (std::uint32_t page = 0; page < pages; ++page) pages_.up();
    for_room_.signal();
    if (zone.ready == zone.programmed) draining_.insert(number);
    zone.ready += pages;
    kick(number);
  }
}

// One thread starts at a time, and starts the next when it has taken its unit.
void ZoneWriter::kick(std::uint32_t number) {
  Zone& zone = zones_[number];
  if (zone.thread_starting || zone.erasing || zone.threads >= most_threads_ ||
      zone.submitted == zone.ready)
    return;
  zone.thread_starting = true;
  ++zone.threads;
  hal_.start({TrafficClass::host_write, "writing zone", number},
             [this, number](Task& task) { work(task, number); });
}

void ZoneWriter::work(Task& task, std::uint32_t number) {
  Zone& zone = zones_[number];
  zone.thread_starting = false;
  while (!zone.erasing && zone.submitted != zone.ready) {
    task.begin_hold();
    if (zone.submitted / plan_.pages.pages() == zone.superblocks.size()) {
      zone.erasing = true;
      const PageAddress block = blocks_.take(
          task, Cause::host,
          zone.superblocks.empty() ? blocks_.next_set() : zone.superblocks.back().plane);
      blocks_[block].zone = number;
      zone.superblocks.push_back(block);
      zone.erasing = false;
      taken_(block);
    }
    program_unit(task, number);
  }
  --zone.threads;
}

void ZoneWriter::program_unit(Task& task, std::uint32_t number) {
  Zone& zone = zones_[number];
  const std::uint32_t first = zone.submitted;
  zone.submitted += plan_.unit_left(first);
  zone.under_way.push_back(first);
  PageAddress address = zone.superblocks[first / plan_.pages.pages()];
  const ZoneMark mark{journal_.entry(number).generation, blocks_[address].erases,
                      std::uint64_t{zone.submitted} * plan_.page_sectors > zone.filled};
  FlashBatch batch(hal_, task);
  for (std::uint32_t page = first; page < zone.submitted; ++page) {
    address.page = page % plan_.pages.pages();
    FlashOp& op = batch.add(FlashCommand::program, Cause::host, address);
    for (std::uint32_t slot = page * plan_.page_slots; op.slots.size() < plan_.page_slots; ++slot) {
      const std::size_t held = slot - zone.programmed * plan_.page_slots;
      const bool padding = held >= zone.slots.size();
      op.slots.push_back({padding ? Data() : zone.slots[held],
                          {.address = plan_.first_unit(number) + slot,
                           .kind = padding ? SlotKind::padding : SlotKind::data,
                           .sequence = mark.sequence()}});
    }
    if (op.slots.front().spare.kind == SlotKind::padding) ++padding_pages_;
  }
  kick(number);
  // Units must reach the flash in their order, so the cycles are paid behind them.
  task.spend(flash_op_, batch.size());
  batch.run();
  unit_ended(number, first);
}

void ZoneWriter::unit_ended(std::uint32_t number, std::uint32_t first) {
  Zone& zone = zones_[number];
  std::erase(zone.under_way, first);
  const std::uint32_t end = zone.under_way.empty() ? zone.submitted : zone.under_way.front();
  if (end == zone.programmed) return;
  const std::size_t slots = std::size_t{end - zone.programmed} * plan_.page_slots;
  zone.slots.erase_begin(std::min(slots, zone.slots.size()));
  for (; zone.programmed < end; ++zone.programmed) pages_.down();
  if (zone.programmed == zone.ready) draining_.erase(number);
  if (zone.programmed == plan_.zone_pages) zone.slots = {};
  journal_.outdate(number, zone.programmed * plan_.page_sectors);
  for_room_.signal();
  for (Task* watcher : zone.watchers) watcher->wake();
}

std::uint32_t ZoneWriter::durable(std::uint32_t number) const {
  return std::max(zones_[number].programmed * plan_.page_sectors, journal_.saved(number));
}

ZoneJournal::Change ZoneWriter::unsaved_tail(std::uint32_t number) const {
  const Zone& zone = zones_[number];
  const std::uint32_t page = durable(number) / plan_.page_sectors;
  const std::ptrdiff_t saved_slots = std::ptrdiff_t{page - zone.programmed} * plan_.page_slots;
  return {number, page, zone.filled, {zone.slots.begin() + saved_slots, zone.slots.end()}};
}

void ZoneWriter::save(Task& task, std::span<const std::uint32_t> numbers) {
  struct Promise {
    std::uint32_t number;
    std::uint32_t generation;
    std::uint32_t filled;
  };
  Scratch<Promise> promises;
  for (const std::uint32_t number : numbers)
    promises.push_back({number, journal_.entry(number).generation, zones_[number].filled});
  std::uint64_t version = journal_.table_version();
  const auto is_reset = [this](const Promise& promise) {
    return journal_.entry(promise.number).generation != promise.generation;
  };
  const auto kept = [&](const Promise& promise) {
    return is_reset(promise) || durable(promise.number) >= promise.filled;
  };
  // A tail is worth saving only with all before it in flash.
  const auto tail_is_next = [this](const Promise& promise) {
    return zones_[promise.number].programmed == zones_[promise.number].ready;
  };
  while (true) {
    for (const Promise& promise : promises)
      watch(task, zones_[promise.number], "the programs of a zone",
            [&] { return kept(promise) || tail_is_next(promise); });
    if (std::ranges::any_of(promises, is_reset)) version = journal_.table_version();
    if (std::ranges::all_of(promises, kept) && journal_.has_saved(version)) return;
    journal_.commit(task, [&] {
      std::vector<ZoneJournal::Change> changes;
      for (const Promise& promise : promises) {
        if (!kept(promise) && tail_is_next(promise))
          changes.push_back(unsaved_tail(promise.number));
      }
      return changes;
    });
  }
}

void ZoneWriter::save_all(Task& task) {
  std::vector<std::uint32_t> numbers;
  std::ranges::set_union(buffered_, draining_, std::back_inserter(numbers));
  save(task, numbers);
}

std::uint64_t ZoneWriter::unwritten_bytes(const std::set<LogicalUnit>& being_programmed) const {
  std::uint64_t sectors = 0;
  for (std::uint32_t number = 0; number < zones_.size(); ++number) {
    const Zone& zone = zones_[number];
    for (std::uint32_t sector = zone.programmed * plan_.page_sectors; sector < zone.filled;
         sector += plan_.slot_sectors) {
      const std::uint32_t page = sector / plan_.page_sectors;
      const bool begun = page < zone.submitted &&
                         (std::ranges::count(zone.under_way, plan_.unit_start(page)) == 0 ||
                          being_programmed.contains(
                              LogicalUnit{plan_.first_unit(number) + sector / plan_.slot_sectors}));
      if (!begun) sectors += std::min(plan_.slot_sectors, zone.filled - sector);
    }
  }
  return sectors * sector_size;
}

}  // namespace ssdtlm
