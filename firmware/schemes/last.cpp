// LAST: FAST with several sequential logs, which only large requests begin, and with the random
// logs parted into hot and cold. Hot logs tend to die before they are needed, and cost no merge.

#include <algorithm>

#include "firmware/core/scheme_defaults.hpp"
#include "firmware/log_block/fast_ftl.hpp"

namespace ssdtlm {
namespace {

const SizeSetting last_sequential_above{
    {.key = "last.sequential_above",
     .initial = "4KiB",
     .max = "64MiB",
     .description = "`last`: only a write longer than this begins a sequential log."}};
const NumberSetting last_sequential_share{
    {.key = "last.sequential_share",
     .initial = "0.125",
     .min = "0",
     .max = "1",
     .description = "`last`: the share of the logs that is sequential. At least one is, and at "
                    "least two are random."}};
const NumberSetting last_hot_interval{
    {.key = "last.hot_interval",
     .initial = "0.5",
     .min = "0",
     .max = "1000",
     .description = "`last`: a page is hot if it is updated again within this many times the "
                    "random logs' pages, counted in pages that the host writes."}};

class LastFtl final : public FastFtl {
 public:
  explicit LastFtl(FirmwareContext& context)
      : FastFtl(context, unlimited, {.least_logs = 3}),
        sequential_above_(context.settings.get(last_sequential_above)),
        written_at_(context.units),
        hot_writes_(context.statistics.counter("last.hot_writes", "Pages written to hot logs.")),
        dead_victims_(
            context.statistics.counter("last.dead_victims", "Hot logs that needed no merge.")) {
    const double sequential = context.settings.get(last_sequential_share) * logs_.capacity();
    sequential_logs_ = std::clamp(static_cast<std::uint32_t>(sequential), 1U, logs_.capacity() - 2);
    const std::uint64_t random_pages =
        std::uint64_t{logs_.capacity() - sequential_logs_} * map_.block_pages();
    hot_interval_ = static_cast<std::uint64_t>(context.settings.get(last_hot_interval) *
                                               static_cast<double>(random_pages));
    context.claim_ram(random_pages * sizeof(std::uint32_t));
    context.statistics.warn([&context] {
      const auto buffer = std::get<std::uint64_t>(context.settings.value("buffer.size"));
      return buffer + context.scheme_buffer_bytes == 0
                 ? ""
                 : "Behind a write-back buffer `last` sees the sizes of the buffer's writes, not "
                   "of the host's, and may begin no sequential log. See last.sequential_above.";
    });
  }

  void persist(Archive& archive) override {
    FastFtl::persist(archive);
    archive.section("last");
    archive.table(written_at_);
    map_.persist_block(archive, open_hot_);
    map_.persist_block(archive, open_cold_);
  }

 private:
  [[nodiscard]] bool begins_sequence(const PageWrite& write) const override {
    return write.offset == 0 && write.request_bytes > sequential_above_;
  }

  /// Only the pages in random logs have their time of writing in RAM.
  bool is_hot(const Spare& page) {
    const MappedBlock* old = map_.locate(page.address).block;
    const std::uint64_t before = std::exchange(written_at_.at(page.address), page.sequence);
    return old != nullptr && old->is_log && page.sequence - before <= hot_interval_;
  }

  MappedBlock& random_log(const PageWrite& write) override {
    const bool hot = is_hot(write.slot.spare);
    hot_writes_ += hot ? 1 : 0;
    MappedBlock*& open = hot ? open_hot_ : open_cold_;
    if (open == nullptr) {
      open = random_logs_exhausted() ? &replace(victim()) : &logs_.open_shared();
      open->hot = hot;
    }
    const bool fills_it = open->top + 1 == open->pages();
    return fills_it ? *std::exchange(open, nullptr) : *open;
  }

  /// A dead hot log; else the oldest hot one if they are the greater part; else the cheapest.
  MappedBlock& victim() {
    MappedBlock* hot = logs_.best(full_hot_logs_);
    if (hot != nullptr && hot->valid == 0) {
      ++dead_victims_;
      return *hot;
    }
    MappedBlock* cold = logs_.best(full_cold_logs_);
    const bool mostly_hot = 2 * logs_.sum_of_ranks(one_if_hot_) > logs_.shared().size();
    return cold == nullptr || (mostly_hot && hot != nullptr) ? *hot : *cold;
  }

  std::uint64_t sequential_above_;
  std::uint64_t hot_interval_ = 0;
  AddressTable<std::uint64_t> written_at_;
  MappedBlock* open_hot_ = nullptr;
  MappedBlock* open_cold_ = nullptr;
  std::uint64_t& hot_writes_;
  std::uint64_t& dead_victims_;
  LogRanking& full_hot_logs_ = logs_.add_ranking(LogKind::shared, [](const MappedBlock& log) {
    return rank_if(log.full() && log.hot, log.valid == 0 ? 0 : 1);
  });
  LogRanking& full_cold_logs_ = logs_.add_ranking(LogKind::shared, [](const MappedBlock& log) {
    return rank_if(log.full() && !log.hot, associativity(log));
  });
  LogRanking& one_if_hot_ = logs_.add_ranking(LogKind::shared, &MappedBlock::hot);
};

// It tells sequential writes by their size, which a buffer would hide.
const Registration<SchemeDefaults> last_without_buffer{{"last", [](Settings& settings) {
                                                          if (settings.holds("buffer.size", "auto"))
                                                            settings.set("buffer.size", "0B");
                                                        }}};

const Registration<FtlFactory> last_scheme{
    {"last", "FAST with several sequential logs, and hot and cold random ones.",
     FtlFactory::construct<LastFtl>}};

}  // namespace
}  // namespace ssdtlm
