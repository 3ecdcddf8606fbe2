#include "firmware/superblocks/bad_block_table.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "hw/base/nand_limits.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

/// In the spare area of a table. No record of a scheme has it.
constexpr std::uint32_t bad_block_table_address = ~std::uint32_t{0};

}  // namespace

BadBlockTable::Shape::Shape(const Settings& settings, const Geometry& geometry)
    : pool(most_grown_bad_blocks_per_plane(settings, geometry)),
      program_unit(pages_per_program(settings, geometry)) {
  if (pool != 0) ++pool;
  const std::uint32_t hidden = factory_bad_blocks_per_plane(settings, geometry) + pool;
  if (hidden >= geometry.blocks_per_plane) {
    throw InputError(
        fmt::format("geometry.blocks_per_plane: the bad blocks, their stand-ins and their table "
                    "take {} blocks of a plane, and leave none for superblocks",
                    hidden));
  }
  shown = geometry.blocks_per_plane - hidden;
  if (pool * sizeof(std::uint32_t) > geometry.page_size) {
    throw InputError(
        fmt::format("nand.grown_bad_blocks: with superblocks, a plane's table of {} stand-ins must "
                    "fit in a page",
                    pool - 1));
  }
  if (pool != 0 && geometry.pages_per_block < 2 * program_unit) {
    throw InputError(
        "geometry.pages_per_block: with superblocks that can fail, a block must take two programs, "
        "for the bad-block table");
  }
}

BadBlockTable::Outcome BadBlockTable::run(FlashBatch& batch) {
  batch.run();
  Outcome worst = Outcome::done;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    if (batch[index].die_failed) return Outcome::die_failed;
    if (batch[index].failed) worst = Outcome::block_failed;
  }
  return worst;
}

BadBlockTable::BadBlockTable(const Environment& physical, const Shape& shape, Hal& hal,
                             PlaneId plane, const std::vector<std::uint32_t>& marked)
    : geometry_(physical.geometry),
      shape_(shape),
      hal_(hal),
      plane_(plane),
      uses_(shape.pool, unused),
      retired_(physical.statistics.counter(
          "bad_blocks.retired", "Blocks that were emptied and given up after a failure.")) {
  for (std::uint32_t block = 0; physical_.size() + pool_.size() < shape.shown + shape.pool;
       ++block) {
    if (!std::ranges::binary_search(marked, block))
      (physical_.size() < shape.shown ? physical_ : pool_).push_back(block);
  }
}

bool BadBlockTable::holds_table(const FlashOp& read) {
  if (read.failed) return false;  // The block is in SLC mode.
  const Spare& spare = read.slots.front().spare;
  return spare.kind == SlotKind::record && spare.address == bad_block_table_address;
}

void BadBlockTable::read_log(Task& task, std::uint32_t index) {
  std::optional<PageAddress> newest;
  PageAddress page = pool_block(index);
  for (; page.page < geometry_.pages_per_block; page.page += shape_.program_unit) {
    FlashBatch batch(hal_, task);
    FlashOp& read = batch.add(FlashCommand::read, Cause::bad_block, page);
    read.first_sector = read.sectors = 0;
    batch.run();
    const Spare& spare = read.slots.front().spare;
    if (spare.kind == SlotKind::erased) break;
    if (!holds_table(read) || spare.sequence <= version_) continue;
    version_ = spare.sequence;
    newest = page;
  }
  if (!newest) return;
  log_ = index;
  log_pages_ = page.page;
  read_table(task, *newest);
}

void BadBlockTable::read_table(Task& task, PageAddress page) {
  FlashBatch batch(hal_, task);
  FlashOp& read = batch.add(FlashCommand::read, Cause::bad_block, page);
  read.first_sector = 0;
  read.sectors = geometry_.sectors_per_page();
  if (run(batch) != Outcome::done) return;
  std::span<std::byte> rest = std::as_writable_bytes(std::span(uses_));
  for (const Slot& slot : read.slots) {
    const std::size_t length = std::min<std::size_t>(rest.size(), geometry_.slot_size);
    slot.data.read_bytes(0, rest.first(length));
    rest = rest.subspan(length);
  }
  follow_uses();
}

// A block that has been replaced stays so, so a newer version overrides all of an older one.
void BadBlockTable::follow_uses() {
  for (std::uint32_t index = 0; index < shape_.pool; ++index) {
    if (uses_[index] < shape_.shown) physical_[uses_[index]] = pool_[index];
  }
}

void BadBlockTable::retire(std::uint32_t index) {
  uses_[index] = gone_bad;
  ++retired_;
}

// Even one that reads as erased may have been cut off in the middle of a program.
std::optional<std::uint32_t> BadBlockTable::take_erased(Task& task) {
  for (std::uint32_t index = 0; index < shape_.pool; ++index) {
    if (uses_[index] != unused || index == log_) continue;
    FlashBatch batch(hal_, task);
    batch.add(FlashCommand::erase, Cause::bad_block, pool_block(index));
    const Outcome outcome = run(batch);
    if (outcome == Outcome::done) return index;
    if (outcome == Outcome::die_failed) return std::nullopt;
    retire(index);
  }
  throw Fault(fmt::format("more blocks have failed beside {} than nand.grown_bad_blocks allows",
                          geometry_.block_name(pool_block(0))));
}

BadBlockTable::Outcome BadBlockTable::program_table(Task& task, PageAddress first) {
  std::vector<std::byte> bytes(geometry_.page_size);
  std::memcpy(bytes.data(), uses_.data(), uses_.size() * sizeof(std::uint32_t));
  FlashBatch batch(hal_, task);
  for (PageAddress page = first; batch.size() < shape_.program_unit; ++page.page) {
    batch.add(FlashCommand::program, Cause::bad_block, page)
        .slots.assign(geometry_.slots_per_page, {.spare = {.kind = SlotKind::padding}});
  }
  ++version_;
  std::span<const std::byte> rest = bytes;
  for (Slot& slot : batch[0].slots) {
    slot = {Data::from_bytes(rest.first(geometry_.slot_size)),
            {.address = bad_block_table_address, .kind = SlotKind::record, .sequence = version_}};
    rest = rest.subspan(geometry_.slot_size);
  }
  return run(batch);
}

// The old log is left alone until a new one holds a version.
bool BadBlockTable::save(Task& task) {
  while (true) {
    const bool has_room =
        log_ != no_log && uses_[log_] == unused && log_pages_ < geometry_.pages_per_block;
    const std::optional<std::uint32_t> index = has_room ? log_ : take_erased(task);
    if (!index) return false;
    const std::uint32_t page = has_room ? log_pages_ : 0;
    const Outcome outcome = program_table(task, {plane_, pool_[*index], page});
    if (outcome == Outcome::block_failed) {
      retire(*index);
      continue;
    }
    log_ = *index;
    log_pages_ = page + shape_.program_unit;
    return outcome == Outcome::done;
  }
}

bool BadBlockTable::replace(Task& task, std::uint32_t block,
                            const std::function<Outcome(PageAddress)>& fill) {
  if (log_pages_ == geometry_.pages_per_block && !save(task)) return false;
  while (const std::optional<std::uint32_t> stand_in = take_erased(task)) {
    const Outcome outcome = fill(pool_block(*stand_in));
    if (outcome == Outcome::die_failed) break;
    if (outcome == Outcome::block_failed) {
      retire(*stand_in);
      continue;
    }
    std::ranges::replace(uses_, block, gone_bad);
    uses_[*stand_in] = block;
    if (!save(task)) break;
    follow_uses();
    ++retired_;
    return true;
  }
  return false;
}

void BadBlockTable::persist(Archive& archive) {
  archive(uses_, version_, log_, log_pages_);
  archive.require(uses_.size() == shape_.pool && (log_ == no_log || log_ < shape_.pool) &&
                      log_pages_ <= geometry_.pages_per_block,
                  "a plane has other stand-ins");
  follow_uses();
}

}  // namespace ssdtlm
