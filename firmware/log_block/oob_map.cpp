#include "firmware/log_block/oob_map.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const CountSetting spare_map_entries{
    {.key = "log.piece_entries",
     .initial = "16",
     .min = "1",
     .max = "1024",
     .description = "`superblock` and `mnftl`: the page table entries that one spare area holds."}};
const CountSetting spare_map_cache{
    {.key = "log.cached_pieces",
     .initial = "16",
     .min = "1",
     .max = "4096",
     .description = "`superblock` and `mnftl`: the pieces of page table that RAM caches."}};

}  // namespace

OobMap::Hold::~Hold() {
  for (const std::uint32_t piece : pieces_) map_.release(piece);
}

void OobMap::Hold::add(std::uint32_t piece) {
  if (!pieces_.empty() && pieces_.back() == piece) return;
  pieces_.push_back(piece);
  map_.acquire(piece);
}

OobMap::OobMap(FirmwareContext& context, BlockOrder& order, PlanRunner& runner,
               std::uint32_t logical_blocks, bool directory_in_flash)
    : context_(context),
      order_(order),
      runner_(runner),
      directory_in_flash_(directory_in_flash),
      block_pages_(context.geometry.pages_per_block),
      piece_entries_(std::min(context.settings.get32(spare_map_entries), block_pages_)),
      directory_entries_(static_cast<std::uint32_t>(divide_up(block_pages_, piece_entries_))),
      cache_size_(context.settings.get32(spare_map_cache)),
      roots_(logical_blocks * (directory_in_flash ? 1 : directory_entries_)),
      uses_(context.statistics.counter("map.piece_uses", "Entries sought in the cached pieces.")),
      hits_(context.statistics.counter("map.piece_hits", "Those that were found there.")) {
  const std::uint64_t cached = piece_entries_ + (directory_in_flash ? directory_entries_ : 0);
  context.claim_ram((roots_.size() + cache_size_ * cached) * sizeof(Pointer));
  context.statistics.derived("map.hit_ratio", "Their share.",
                             [this](Time) { return Statistics::ratio(hits_, uses_); });
}

UnitRange OobMap::piece_around(std::uint32_t unit) const {
  const std::uint32_t offset = unit % block_pages_;
  const std::uint32_t begin = unit - offset % piece_entries_;
  return {begin, std::min({begin + piece_entries_, unit - offset + block_pages_, context_.units})};
}

UnitRange OobMap::root_around(std::uint32_t unit) const {
  if (!directory_in_flash_) return piece_around(unit);
  const std::uint32_t begin = unit - unit % block_pages_;
  return {begin, std::min(begin + block_pages_, context_.units)};
}

// The tables in RAM.

void OobMap::acquire(std::uint32_t piece) {
  if (pieces_[piece].holders++ == 0 && directory_in_flash_)
    ++directories_[piece / block_pages_].holders;
}

void OobMap::release(std::uint32_t piece) {
  if (--pieces_.at(piece).holders != 0) return;
  pieces_.erase(piece);
  if (directory_in_flash_ && --directories_.at(piece / block_pages_).holders == 0)
    directories_.erase(piece / block_pages_);
}

OobMap::Table& OobMap::table(Level level, std::uint32_t piece) {
  return level == Level::piece ? pieces_.at(piece) : directories_.at(piece / block_pages_);
}

std::uint32_t OobMap::place_in_directory(std::uint32_t piece) const {
  return piece % block_pages_ / piece_entries_;
}

std::uint32_t OobMap::root_of(std::uint32_t piece) const {
  const std::uint32_t block = piece / block_pages_;
  return directory_in_flash_ ? block : block * directory_entries_ + place_in_directory(piece);
}

OobMap::Pointer OobMap::carrier(std::uint32_t piece) const {
  if (!directory_in_flash_) return roots_.get(root_of(piece));
  return directories_.at(piece / block_pages_).pointers[place_in_directory(piece)];
}

void OobMap::set_carrier(std::uint32_t piece, Pointer page) {
  // A carrier with data stays valid for its data's sake.
  if (std::exchange(pieces_.at(piece).bare_carrier, false)) invalidate(carrier(piece));
  if (directory_in_flash_)
    table(Level::directory, piece).pointers[place_in_directory(piece)] = page;
  if (roots_.get(root_of(piece)) != page) roots_.at(root_of(piece)) = page;
}

OobMap::Pointer& OobMap::entry(std::uint32_t unit) {
  const std::uint32_t piece = piece_around(unit).begin;
  return pieces_.at(piece).pointers[unit - piece];
}

std::optional<FlashPage> OobMap::locate(std::uint32_t unit) const {
  const std::uint32_t piece = piece_around(unit).begin;
  const Pointer page = pieces_.at(piece).pointers[unit - piece];
  return page == 0 ? std::nullopt : std::optional(page_of(page));
}

// Reading the map.

void OobMap::look_up(Task& task, Hold& hold, std::uint32_t unit) {
  const std::uint32_t piece = piece_around(unit).begin;
  hold.add(piece);
  ++uses_;
  auto cached = std::ranges::find(cached_, piece);
  if (cached != cached_.end()) {
    ++hits_;
  } else {
    charge_whole(task, Stage::map_miss, [&] { fetch(task, {&piece, 1}); });
    cached = std::ranges::find(cached_, piece);  // Another thread may have missed it too.
  }
  if (cached == cached_.end()) {
    acquire(piece);
    if (cached_.size() < cache_size_) {
      cached_.push_back(piece);
    } else {
      release(std::exchange(cached_.back(), piece));
    }
    cached = cached_.end() - 1;
  }
  std::rotate(cached_.begin(), cached, cached + 1);
}

void OobMap::load(Task& task, Hold& hold, UnitRange units) {
  Scratch<std::uint32_t> pieces;
  for (std::uint32_t piece = units.begin; piece < units.end; piece = piece_around(piece).end) {
    pieces.push_back(piece);
    hold.add(piece);
  }
  fetch(task, pieces.all());
}

void OobMap::empty_cache() {
  for (const std::uint32_t piece : std::exchange(cached_, {})) release(piece);
}

void OobMap::fetch(Task& task, std::span<const std::uint32_t> pieces) {
  if (directory_in_flash_) fetch_level(task, Level::directory, pieces);
  fetch_level(task, Level::piece, pieces);
}

void OobMap::fetch_level(Task& task, Level level, std::span<const std::uint32_t> pieces) {
  Scratch<PageRead> reads;
  Scratch<std::uint32_t> read_for;
  for (const std::uint32_t piece : pieces) {
    Table& wanted = table(level, piece);
    if (wanted.state != State::absent) continue;
    const Pointer page = level == Level::piece ? carrier(piece) : roots_.get(root_of(piece));
    if (page == 0) {
      make_blank(level, wanted);
    } else {
      wanted.state = State::being_read;
      reads.push_back({page_of(page), 0, 1});
      read_for.push_back(piece);
    }
  }
  runner_.read(task, Cause::map, reads.all());
  for (std::size_t index = 0; index < reads.size(); ++index)
    decode(level, read_for[index], reads[index]);
  if (!reads.empty()) std::ranges::for_each(waiters_, [](Task* waiter) { waiter->wake(); });

  waiters_.push_back(&task);
  task.wait_until(Stage::map_miss, "a piece of the map that another thread reads", [&] {
    return std::ranges::all_of(
        pieces, [&](std::uint32_t piece) { return table(level, piece).state == State::present; });
  });
  std::erase(waiters_, &task);
}

void OobMap::make_blank(Level level, Table& table) const {
  table.pointers.assign(level == Level::piece ? piece_entries_ : directory_entries_, 0);
  table.state = State::present;
}

void OobMap::decode(Level level, std::uint32_t piece, const PageRead& read) {
  const auto& [data, spare] = read.contents;
  const std::span<const std::uint32_t> words = data.oob();
  const std::uint32_t carried = piece_around(spare.address).begin;
  const bool whole =
      words.size() == piece_entries_ + (directory_in_flash_ ? directory_entries_ : 0);
  const bool right = level == Level::piece ? carried == piece : root_of(carried) == root_of(piece);
  // The directory in the carrier of a piece may be an outdated one.
  const auto pointers = !whole                  ? words
                        : level == Level::piece ? words.first(piece_entries_)
                                                : words.subspan(piece_entries_);
  const auto usable = [this](Pointer page) { return page == 0 || is_in_use(page); };
  if (!whole || !right || !std::ranges::all_of(pointers, usable)) {
    throw Fault(fmt::format("broken map: the spare area of page {} of block {} does not map LPN {}",
                            read.at.page, read.at.block, piece));
  }
  Table& filled = table(level, piece);
  filled.pointers.assign(pointers.begin(), pointers.end());
  filled.bare_carrier = level == Level::piece && spare.kind == SlotKind::metadata;
  filled.state = State::present;
  // The page with the directory carries a piece too, which saves its read.
  if (level == Level::directory && pieces_.contains(carried)) decode(Level::piece, carried, read);
}

// Changing the map.

FlashPage OobMap::page_of(Pointer page) const {
  return {(page - 1) / block_pages_, (page - 1) % block_pages_};
}

bool OobMap::is_in_use(Pointer page) const {
  const FlashPage at = page_of(page);
  const MappedBlock* block = at.block < blocks_.size() ? blocks_[at.block] : nullptr;
  return block != nullptr && block->is_log && block->frame.first_block == at.block &&
         at.page < block->top;
}

void OobMap::note_block(MappedBlock& block) {
  if (block.frame.first_block >= blocks_.size()) blocks_.resize(block.frame.first_block + 1);
  blocks_[block.frame.first_block] = &block;
}

OobMap::Pointer OobMap::enter(BlockPage page) {
  note_block(*page.block);
  ++page.block->valid;
  page.block->note_change();
  return page.block->frame.first_block * block_pages_ + page.page + 1;
}

OobMap::Pointer OobMap::append(MappedBlock& block) {
  ++block.written;
  return enter({&block, block.top++});
}

MappedBlock& OobMap::invalidate(Pointer page) {
  MappedBlock& block = *blocks_[page_of(page).block];
  --block.valid;
  block.note_change();
  return block;
}

void OobMap::discard(std::uint32_t unit) {
  if (const Pointer old = std::exchange(entry(unit), 0); old != 0) ++invalidate(old).outdated;
}

std::span<const std::uint32_t> OobMap::carry(std::uint32_t piece, Pointer page) {
  set_carrier(piece, page);
  words_ = pieces_.at(piece).pointers;
  if (directory_in_flash_) {
    const std::vector<Pointer>& directory = table(Level::directory, piece).pointers;
    words_.insert(words_.end(), directory.begin(), directory.end());
  }
  return words_;
}

void OobMap::write(MappedBlock& to, Slot slot) {
  const std::uint32_t unit = slot.spare.address;
  discard(unit);
  const Pointer page = entry(unit) = append(to);
  slot.data = slot.data.with_oob(carry(piece_around(unit).begin, page));
  order_.plan_write(page_of(page), std::move(slot));
}

/// The page takes the place of an LPN that its piece leaves unmapped, and goes by that LPN. So a
/// logical block never has more valid pages than a full one.
void OobMap::write_bare(MappedBlock& to, std::uint32_t piece) {
  std::uint32_t unit = piece;
  while (entry(unit) != 0) ++unit;
  const Pointer page = append(to);
  Slot slot{Data().with_oob(carry(piece, page)), {.address = unit, .kind = SlotKind::metadata}};
  pieces_.at(piece).bare_carrier = true;
  order_.plan_write(page_of(page), std::move(slot), Cause::map);
}

void OobMap::unmap(MappedBlock& to, UnitRange units) {
  for (std::uint32_t unit = units.begin; unit < units.end; ++unit) discard(unit);
  write_bare(to, piece_around(units.begin).begin);
}

void OobMap::unmap_root(UnitRange units) {
  for (std::uint32_t unit = units.begin; unit < units.end; ++unit) discard(unit);
  for (std::uint32_t piece = units.begin; piece < units.end; piece = piece_around(piece).end)
    set_carrier(piece, 0);
}

OobMap::Moved OobMap::evacuate(MappedBlock& victim, UnitRange units,
                               const std::function<MappedBlock&()>& next) {
  const auto in_victim = [&](Pointer page) {
    return page != 0 && page_of(page).block == victim.frame.first_block;
  };
  std::vector<std::pair<Pointer, std::uint32_t>> valid;
  std::set<std::uint32_t> logical_blocks;
  for (std::uint32_t unit = units.begin; unit < units.end; ++unit) {
    if (!in_victim(entry(unit))) continue;
    valid.emplace_back(entry(unit), unit);
    logical_blocks.insert(unit / block_pages_);
  }
  std::ranges::sort(valid);
  for (const auto& [from, unit] : valid) {
    invalidate(from);
    const Pointer to = entry(unit) = append(next());
    order_.plan_copy(Cause::merge, unit, page_of(from), page_of(to),
                     carry(piece_around(unit).begin, to));
  }
  for (std::uint32_t piece = units.begin; piece < units.end; piece = piece_around(piece).end) {
    if (pieces_.at(piece).bare_carrier && in_victim(carrier(piece))) write_bare(next(), piece);
  }
  if (victim.valid != 0) {
    throw Fault(fmt::format("broken map: it does not agree with the valid pages of block {}",
                            victim.frame.first_block));
  }
  return {static_cast<std::uint32_t>(valid.size()),
          static_cast<std::uint32_t>(logical_blocks.size())};
}

void OobMap::persist(Archive& archive, const std::deque<MappedBlock*>& blocks) {
  archive.table(roots_);
  for (MappedBlock* block : blocks) note_block(*block);
  roots_.for_each([&](std::uint32_t /*root*/, Pointer page) {
    archive.require(is_in_use(page), "the map is in a page that is not programmed");
  });
}

std::span<const std::uint32_t> OobMap::adopt(Hold& hold, std::uint32_t unit, BlockPage page) {
  const std::uint32_t piece = piece_around(unit).begin;
  hold.add(piece);
  if (directory_in_flash_ && table(Level::directory, piece).state == State::absent)
    make_blank(Level::directory, table(Level::directory, piece));
  if (pieces_.at(piece).state == State::absent) make_blank(Level::piece, pieces_.at(piece));
  entry(unit) = enter(page);
  return carry(piece, entry(unit));
}

}  // namespace ssdtlm
