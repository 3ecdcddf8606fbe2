#include "firmware/buffer/write_buffer.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "firmware/buffer/flusher.hpp"
#include "firmware/zones/zone_plan.hpp"

namespace ssdtlm {
namespace {

const SizeSetting buffer_size{
    {.key = "buffer.size",
     .initial = "auto",
     .plain = "0B",
     .min = "0B",
     .max = "1TiB",
     .word = "auto",
     .word_value = std::numeric_limits<std::uint64_t>::max(),
     .description = "The write-back buffer: a write completes once it is there. `0B` is none. "
                    "`auto` is 16 pages a plane, but at most 8192 pages, 1/256 of the flash and a "
                    "quarter of `ftl.ram`; it is none under `last`, or if that leaves less than a "
                    "page a die."}};
const FlagSetting whole_commands{
    {.key = "buffer.whole_commands",
     .initial = "true",
     .plain = "false",
     .description = "Writes that wait for room enter the buffer one command after another, which "
                    "keeps sequential data together. Otherwise they take turns unit by unit."}};
const auto buffer_lookup_cycles =
    cycle_setting("buffer_lookup", "60", "Finding or entering one mapping unit in the buffer.");

/// The dispatcher keeps commands on one unit apart. The flusher is kept apart from them here: the
/// scheme is called for a buffered unit only while its entry is pinned, or after it has gone.
class WriteBuffer final : public Ftl {
 public:
  WriteBuffer(FirmwareContext& context, std::unique_ptr<Ftl> scheme, std::uint32_t capacity,
              std::uint64_t& absorbed_bytes)
      : scheme_(std::move(scheme)),
        entries_(context.units, context.geometry.sectors_per_slot()),
        flusher_(context, entries_, *scheme_, capacity),
        whole_commands_(context.settings.get(whole_commands)),
        lookup_(context.cost(buffer_lookup_cycles)),
        absorbed_bytes_(absorbed_bytes),
        units_read_(context.statistics.counter("buffer.units_read",
                                               "Mapping units that reads looked for in it.")),
        read_hits_(context.statistics.counter("buffer.read_hits",
                                              "Those that it served without the scheme.")) {
    context.cache_hints.lookup.emplace_back([this](LogicalUnit unit) { entries_.prefetch(unit); });
    context.statistics.derived("buffer.read_hit_ratio", "Their share.",
                               [this](Time) { return Statistics::ratio(read_hits_, units_read_); });
  }

  void read(Task& task, std::span<Piece> pieces) override {
    look_up(task, pieces.size());
    units_read_ += pieces.size();
    while (const Piece* piece = first_to_wait_for(pieces)) {
      flusher_.wait_until_settled(task, piece->unit);
    }
    Scratch<Piece> misses;
    for (Piece& piece : pieces) {
      BufferEntry* entry = entries_.find(piece.unit);
      if (entry != nullptr && covers(*entry, piece)) {
        piece.data = entry->data.slice(piece.first, piece.sectors);
        ++read_hits_;
        continue;
      }
      if (entry != nullptr) flusher_.pin(*entry);
      misses.push_back(piece);
    }
    if (!misses.empty()) read_misses(task, misses.all(), pieces);
  }

  void write(Task& task, std::span<Piece> pieces) override {
    store(task, pieces, false);
    flusher_.kick();
  }

  void write_through(Task& task, std::span<Piece> pieces) override {
    store(task, pieces, true);
    flusher_.kick();
    for (const Piece& piece : pieces) flusher_.wait_until_settled(task, piece.unit);
    scheme_->flush(task);
  }

  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    const std::vector<LogicalUnit> buffered = entries_.within(first, units);
    look_up(task, buffered.size() + 1);
    for (const LogicalUnit unit : buffered) {
      BufferEntry& entry = *entries_.find(unit);
      if (entry.dirty != 0) absorbed_bytes_ += std::uint64_t{entry.held} * sector_size;
      flusher_.discard(entry);
    }
    for (const LogicalUnit unit : buffered) flusher_.wait_until_settled(task, unit);
    scheme_->trim(task, first, units);
  }

  void flush(Task& task) override {
    flusher_.flush(task);
    scheme_->flush(task);
  }

  void go_cold(Task& task) override { scheme_->go_cold(task); }
  [[nodiscard]] bool can_compute(const StateOrder& order) const override {
    return scheme_->can_compute(order);
  }
  void compute() override { scheme_->compute(); }
  [[nodiscard]] bool merges_blocks() const override { return scheme_->merges_blocks(); }

  [[nodiscard]] bool can_recover() const override { return scheme_->can_recover(); }
  void recover(Task& task) override { scheme_->recover(task); }

  /// The buffer itself is empty after a flush.
  void persist(Archive& archive) override { scheme_->persist(archive); }

 private:
  void look_up(Task& task, std::size_t units) const {
    task.spend(lookup_, units);
    task.look_up(units);
  }

  [[nodiscard]] bool covers(const BufferEntry& entry, const Piece& piece) const {
    return entries_.overlap(entry, piece) == piece.sectors;
  }

  /// A piece that needs the scheme while its unit is leaving. A read pins nothing until there is
  /// none, so that two reads cannot wait for each other's units.
  const Piece* first_to_wait_for(std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) {
      const BufferEntry* entry = entries_.find(piece.unit);
      if (entry != nullptr && flusher_.leaving(*entry) && !covers(*entry, piece)) return &piece;
    }
    return nullptr;
  }

  void read_misses(Task& task, std::span<Piece> misses, std::span<Piece> pieces) {
    scheme_->read(task, misses);
    auto piece = pieces.begin();
    for (Piece& miss : misses) {
      if (BufferEntry* entry = entries_.find(miss.unit)) {
        entries_.lay_over(*entry, miss);
        miss.unmapped = false;
        flusher_.unpin(*entry);
      }
      while (piece->unit != miss.unit) ++piece;
      *piece = std::move(miss);
    }
    flusher_.kick();
  }

  /// Unit by unit, so that a write larger than the buffer flows through it.
  void store(Task& task, std::span<Piece> pieces, bool forced) {
    look_up(task, pieces.size());
    entrance_.pass(task, Stage::buffer_wait, "an earlier write to enter the buffer",
                   [this] { return !entering_; });
    entering_ = whole_commands_;
    for (const Piece& piece : pieces) {
      BufferEntry* entry = entries_.find(piece.unit);
      const bool replaces = entry != nullptr && entry->dirty != 0;
      if (!replaces) {
        flusher_.wait_for_room(task);
        entry = entries_.find(piece.unit);
        if (entry == nullptr) entry = &entries_.insert(piece.unit);
      }
      const std::uint32_t overlap = entries_.store(*entry, piece);
      if (replaces) absorbed_bytes_ += std::uint64_t{overlap} * sector_size;
      flusher_.written(*entry, piece.placement);
      if (forced) flusher_.force(*entry);
    }
    entering_ = false;
    entrance_.signal();
  }

  std::unique_ptr<Ftl> scheme_;
  BufferEntries entries_;
  Flusher flusher_;
  bool whole_commands_;
  Turnstile entrance_;
  bool entering_ = false;  ///< A command is storing its units, and the others wait for it.
  Cost lookup_;
  std::uint64_t& absorbed_bytes_;
  std::uint64_t& units_read_;
  std::uint64_t& read_hits_;
};

}  // namespace

std::uint64_t usual_buffer_size(const Geometry& geometry, std::uint64_t ram_budget) {
  // Four times what `buffer.write_depth` has in flight, which then fits above the high watermark.
  constexpr std::uint64_t pages_per_plane = 16;
  constexpr std::uint64_t most_pages = 8192;
  // So that a small drive does not live in its buffer.
  constexpr std::uint64_t flash_per_buffer = 256;
  std::uint64_t pages = std::min(
      {pages_per_plane * geometry.planes, most_pages, geometry.pages() / flash_per_buffer});
  if (ram_budget != 0) pages = std::min(pages, ram_budget / 4 / geometry.page_size);
  return pages < std::min<std::uint64_t>(geometry.dies, most_pages) ? 0
                                                                    : pages * geometry.page_size;
}

std::unique_ptr<Ftl> with_write_buffer(FirmwareContext& context, std::unique_ptr<Ftl> scheme) {
  const Geometry& geometry = context.geometry;
  const std::uint64_t asked = context.settings.get(buffer_size);
  if (asked != 0 && asked < geometry.page_size) {
    throw InputError(fmt::format("buffer.size: {}B cannot hold one page of {}B; 0B is no buffer",
                                 asked, geometry.page_size));
  }
  const std::uint64_t bytes =
      conventional_share(context.settings, asked) + context.scheme_buffer_bytes;
  const std::uint64_t units =
      bytes < geometry.page_size ? 0 : std::min<std::uint64_t>(bytes / geometry.slot_size, ~0U);
  context.buffer_bytes = units * geometry.slot_size;
  context.statistics.constant("buffer.size_bytes",
                              "buffer.size, and any RAM that the scheme adds to it.",
                              context.buffer_bytes);
  std::uint64_t& absorbed_bytes = context.statistics.counter(
      "buffer.absorbed_bytes", "Written bytes that were overwritten or trimmed in the buffer.");
  if (units == 0) return scheme;
  return std::make_unique<WriteBuffer>(context, std::move(scheme),
                                       static_cast<std::uint32_t>(units), absorbed_bytes);
}

}  // namespace ssdtlm
