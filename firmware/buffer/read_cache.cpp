// Like the segments of a disk's cache, it holds only what lies ahead of a sequential stream, and
// gives it only to that stream. To keep what was read would turn a test of random reads on a small
// drive into a test of the cache.

#include "firmware/buffer/read_cache.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "firmware/buffer/read_ahead.hpp"
#include "firmware/buffer/run_detector.hpp"
#include "firmware/hal/scratch.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t automatic_read_cache = std::numeric_limits<std::uint64_t>::max();

const SizeSetting read_cache_size{
    {.key = "read_cache.size",
     .initial = "auto",
     .plain = "0B",
     .min = "0B",
     .max = "1TiB",
     .word = "auto",
     .word_value = automatic_read_cache,
     .description = "The read cache, which holds what is read ahead of sequential reads. `0B` is "
                    "none. `auto` is two pages a plane, or two word lines under one-shot programs, "
                    "but at most 8MiB, 1MiB in SRAM, and 1/2048 "
                    "of the flash; it is none under `ftl.ram`, or if that leaves less than eight "
                    "pages."}};
const CountSetting read_cache_streams{
    {.key = "read_cache.streams",
     .initial = "8",
     .min = "1",
     .max = "64",
     .description = "Sequential streams that are read ahead at once."}};
const CountSetting read_cache_trigger{
    {.key = "read_cache.trigger",
     .initial = "3",
     .min = "2",
     .max = "1024",
     .description = "So many adjacent reads make a stream. While streams end too early to repay "
                    "their read-ahead, it takes up to eight times as many."}};
const auto read_cache_cycles =
    cycle_setting("read_cache", "60", "Serving one mapping unit from the read cache.");

/// What one thread reads ahead, unless a page is larger.
constexpr std::uint32_t read_chunk_bytes = 64U << 10U;

std::uint64_t usual_read_cache_size(const FirmwareContext& context, const Settings& settings) {
  // A budget is for comparing schemes, which are to have all of it.
  if (!settings.holds("ftl.ram", "unlimited")) return 0;
  const Geometry& flash = context.flash;
  // A stream's half then reaches all planes, even if it was written a word line at a time.
  const std::uint64_t pages_per_plane = std::uint64_t{2} * context.word_line;
  constexpr std::uint64_t flash_per_cache = 2048;
  constexpr std::uint64_t least_pages = 8;
  const std::uint64_t most_bytes = settings.holds("memory.buffers", "sram") ? 1U << 20U : 8U << 20U;
  const std::uint64_t pages =
      std::min({pages_per_plane * flash.planes, most_bytes / flash.page_size,
                flash.pages() / flash_per_cache});
  return pages < least_pages ? 0 : pages * flash.page_size;
}

class ReadCache final : public Ftl {
 public:
  ReadCache(FirmwareContext& context, std::unique_ptr<Ftl> below, RangeLocks& locks,
            std::uint32_t capacity)
      : below_(std::move(below)),
        idle_(context.idle),
        ahead_(context, *below_, locks, capacity),
        units_(context.units),
        unit_sectors_(context.geometry.sectors_per_slot()),
        page_units_(context.geometry.slots_per_page),
        chunk_units_(std::max(
            page_units_, std::min(read_chunk_bytes / context.geometry.slot_size, capacity / 4))),
        most_streams_(context.settings.get(read_cache_streams)),
        least_trigger_(context.settings.get(read_cache_trigger)),
        trigger_(least_trigger_),
        serve_(context.cost(read_cache_cycles)),
        streams_signal_(context.signals.declare({"firmware.read_cache.streams"})),
        streams_found_(context.statistics.counter("read_cache.streams",
                                                  "Sequential streams that it began to follow.")),
        hits_(
            context.statistics.counter("read_cache.hits", "Mapping units that it gave to reads.")),
        invalidated_(context.statistics.counter(
            "read_cache.invalidated", "Those that a write or trim made stale before their use.")) {}

  void read(Task& task, std::span<Piece> pieces) override {
    const bool for_host = task.request() != no_request && !idle_.suspended() && !pieces.empty();
    if (ReadStream* stream = for_host ? follow(pieces) : nullptr)
      return serve(task, *stream, pieces);
    below_->read(task, pieces);
  }

  void write(Task& task, std::span<Piece> pieces) override {
    invalidate(pieces);
    below_->write(task, pieces);
  }
  void write_through(Task& task, std::span<Piece> pieces) override {
    invalidate(pieces);
    below_->write_through(task, pieces);
  }
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    invalidate(raw(first), raw(first) + units);
    below_->trim(task, first, units);
  }
  void flush(Task& task) override { below_->flush(task); }

  void go_cold(Task& task) override {
    retire_streams([](const ReadStream&) { return true; });
    detector_ = {};
    trigger_ = least_trigger_;
    below_->go_cold(task);
  }
  [[nodiscard]] bool merges_blocks() const override { return below_->merges_blocks(); }
  [[nodiscard]] bool can_compute(const StateOrder& order) const override {
    return below_->can_compute(order);
  }
  void compute() override { below_->compute(); }
  [[nodiscard]] bool can_recover() const override { return below_->can_recover(); }
  void recover(Task& task) override { below_->recover(task); }
  void persist(Archive& archive) override { below_->persist(archive); }

 private:
  struct ReadStream {
    ReadRun run;
    Fifo<ReadChunk*> chunks;  ///< Ascending.
    std::uint32_t ahead = 0;  ///< The first unit beyond them.
    std::uint64_t hits = 0;
  };
  struct Hit {
    Piece* piece;
    ReadChunk* chunk;
  };

  [[nodiscard]] std::uint64_t sector_of(const Piece& piece) const {
    return std::uint64_t{raw(piece.unit)} * unit_sectors_ + piece.first;
  }
  [[nodiscard]] std::uint32_t next_unit(const ReadStream& stream) const {
    return static_cast<std::uint32_t>(stream.run.end / unit_sectors_);
  }
  /// Whether it has been silent for far longer than ever before.
  [[nodiscard]] bool seems_ended(const ReadStream& stream) const {
    constexpr std::uint64_t patience = 64;
    return reads_ - stream.run.last_read > patience + 4 * stream.run.longest_gap;
  }

  /// The stream that this read continues or begins; null if there is none.
  ReadStream* follow(std::span<const Piece> pieces) {
    const std::uint64_t begin = sector_of(pieces.front());
    const std::uint64_t end = sector_of(pieces.back()) + pieces.back().sectors;
    ++reads_;
    for (ReadStream& stream : streams_) {
      if (stream.run.end != begin) continue;
      stream.run.extend(end, reads_);
      return &stream;
    }
    ReadRun& run = detector_.note(begin, end, reads_);
    if (run.reads < trigger_) return nullptr;
    if (streams_.size() == most_streams_)
      retire_streams([this](const ReadStream& stream) { return seems_ended(stream); });
    if (streams_.size() == most_streams_) return nullptr;
    ++streams_found_;
    streams_signal_.set(streams_.size() + 1);
    return &streams_.emplace_back(ReadStream{.run = std::exchange(run, {})});
  }

  /// Other reads change the streams while this one blocks, so it first takes its chunks.
  void serve(Task& task, ReadStream& stream, std::span<Piece> pieces) {
    Scratch<Hit> hits;
    Scratch<Piece> misses;
    auto chunk = stream.chunks.begin();
    for (Piece& piece : pieces) {
      while (chunk != stream.chunks.end() && (*chunk)->end <= raw(piece.unit)) ++chunk;
      if (chunk == stream.chunks.end() || !(*chunk)->holds(raw(piece.unit))) {
        misses.push_back(piece);
        continue;
      }
      ++(*chunk)->users;
      hits.push_back({&piece, *chunk});
    }
    stream.hits += hits.size();
    hits_ += hits.size();
    while (!stream.chunks.empty() && stream.chunks.front()->end <= next_unit(stream))
      ahead_.release(*stream.chunks.pop());
    if (idle_.more_commands_may_come()) read_ahead(stream);

    task.spend(serve_, hits.size());
    if (!misses.empty()) below_->read(task, misses.all());
    for (Piece& miss : misses) pieces[raw(miss.unit) - raw(pieces.front().unit)] = std::move(miss);
    for (const auto& [piece, from] : hits) {
      ahead_.await(task, *from);
      const Piece& whole = from->pieces[raw(piece->unit) - from->first];
      piece->data = whole.data.slice(piece->first, piece->sectors);
      piece->unmapped = whole.unmapped;
      ahead_.release(*from);
    }
  }

  /// Half of what the stream has read, which bounds the waste at its end, up to its share.
  [[nodiscard]] std::uint32_t window_of(const ReadStream& stream) const {
    const auto live = std::ranges::count_if(
        streams_, [this](const ReadStream& each) { return !seems_ended(each); });
    const std::uint64_t share = ahead_.capacity() / std::max<std::uint64_t>(2, live);
    const std::uint64_t half = (stream.run.end - stream.run.begin) / unit_sectors_ / 2;
    return static_cast<std::uint32_t>(std::max<std::uint64_t>(1, std::min(half, share)));
  }

  /// In whole pages, and in chunks of at least half the window, so that a page is sensed once.
  void read_ahead(ReadStream& stream) {
    const std::uint32_t window = window_of(stream);
    const auto limit = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        units_, divide_up(std::uint64_t{next_unit(stream)} + window, page_units_) * page_units_));
    stream.ahead = std::max(stream.ahead, next_unit(stream));
    while (stream.ahead < limit) {
      const std::uint32_t most = chunk_units_ - (stream.ahead + chunk_units_) % page_units_;
      const std::uint32_t units = std::min(most, limit - stream.ahead);
      if (limit != units_ && units < std::min(most, window / 2)) return;
      if (!make_room(units)) return;
      stream.chunks.push(&ahead_.start(stream.ahead, stream.ahead + units));
      stream.ahead += units;
    }
  }

  /// A stream that seems to have ended loses its chunks, and keeps its place until that is needed.
  bool make_room(std::uint32_t units) {
    for (ReadStream& stream : streams_) {
      if (ahead_.has_room(units)) return true;
      if (seems_ended(stream)) drop_chunks(stream);
    }
    return ahead_.has_room(units);
  }

  /// Whether the stream has repaid its read-ahead decides how soon the next ones begin.
  void drop_chunks(ReadStream& stream) {
    if (stream.chunks.empty()) return;
    constexpr std::uint64_t most_caution = 8;
    const bool repaid = stream.hits >= stream.ahead - next_unit(stream);
    trigger_ = std::clamp(repaid ? trigger_ - 1 : trigger_ + 1, least_trigger_,
                          most_caution * least_trigger_);
    while (!stream.chunks.empty()) ahead_.release(*stream.chunks.pop());
    stream.ahead = 0;
  }

  template <class Predicate>
  void retire_streams(Predicate ended) {
    for (ReadStream& stream : streams_) {
      if (ended(stream)) drop_chunks(stream);
    }
    std::erase_if(streams_, ended);
    streams_signal_.set(streams_.size());
  }

  void invalidate(std::span<const Piece> pieces) {
    if (!pieces.empty()) invalidate(raw(pieces.front().unit), raw(pieces.back().unit) + 1);
  }

  void invalidate(std::uint32_t first, std::uint32_t end) {
    for (const ReadStream& stream : streams_) {
      if (first >= stream.ahead || end <= next_unit(stream)) continue;
      for (ReadChunk* chunk : stream.chunks) {
        for (auto unit = std::max(first, chunk->first); unit < std::min(end, chunk->end); ++unit) {
          if (!chunk->holds(unit)) continue;
          chunk->pieces[unit - chunk->first] = {};
          ++invalidated_;
        }
      }
    }
  }

  std::unique_ptr<Ftl> below_;
  const IdleWatch& idle_;
  ReadAhead ahead_;
  std::uint32_t units_;
  std::uint32_t unit_sectors_;
  std::uint32_t page_units_;
  std::uint32_t chunk_units_;
  std::size_t most_streams_;
  std::uint64_t least_trigger_;
  std::uint64_t trigger_;
  std::uint64_t reads_ = 0;
  std::vector<ReadStream> streams_;
  RunDetector detector_;
  Cost serve_;
  Signal streams_signal_;
  std::uint64_t& streams_found_;
  std::uint64_t& hits_;
  std::uint64_t& invalidated_;
};

}  // namespace

std::unique_ptr<Ftl> with_read_cache(FirmwareContext& context, std::unique_ptr<Ftl> below,
                                     RangeLocks& locks) {
  const Settings settings = context.settings.unwatched();  // Preconditioning reads nothing ahead.
  const Geometry& flash = context.flash;
  std::uint64_t bytes = settings.get(read_cache_size);
  if (bytes == automatic_read_cache) bytes = usual_read_cache_size(context, settings);
  if (bytes == 0) return below;
  if (bytes < std::uint64_t{2} * flash.page_size) {
    throw InputError(fmt::format("read_cache.size: {}B cannot hold two pages of {}B; 0B is none",
                                 bytes, flash.page_size));
  }
  const std::uint64_t units = std::min<std::uint64_t>(bytes / flash.slot_size, ~0U);
  context.statistics.constant("read_cache.size_bytes", "The read cache.", units * flash.slot_size);
  return std::make_unique<ReadCache>(context, std::move(below), locks,
                                     static_cast<std::uint32_t>(units));
}

}  // namespace ssdtlm
