// BLog: the updates of a data block stay together. A log serves at most L data blocks, and a data
// block uses at most U logs. A reduced-order merge takes one data block out of a log, so that the
// log's free pages can serve another without an erase of the log.

#include <algorithm>

#include "firmware/log_block/log_block_ftl.hpp"

namespace ssdtlm {
namespace {

const CountSetting blog_blocks_per_log{
    {.key = "blog.blocks_per_log",
     .initial = "4",
     .min = "1",
     .max = "65536",
     .description = "`blog`: the data blocks that can have pages in one log block, L."}};
const CountSetting blog_logs_per_block{
    {.key = "blog.logs_per_block",
     .initial = "2",
     .min = "1",
     .max = "65536",
     .description = "`blog`: the log blocks in which one data block can have pages, U."}};

class BlogFtl final : public LogBlockFtl {
 public:
  explicit BlogFtl(FirmwareContext& context)
      : LogBlockFtl(context, {}),
        blocks_per_log_(context.settings.get32(blog_blocks_per_log)),
        logs_per_block_(context.settings.get32(blog_logs_per_block)),
        reduced_(context.statistics.counter("blog.reduced_order_merges",
                                            "Merges that opened a log to another data block.")) {}

 private:
  void update(PageWrite& write) override {
    MappedBlock* log = logs_.associated_with_room(write.block);
    if (log == nullptr) {
      if (map_[write.block].shares.size() == logs_per_block_) merges_.merge(write.block);
      log = &another_log();
    }
    append(*log, write);
  }

  MappedBlock& another_log() {
    if (!logs_.exhausted()) return logs_.open_shared();
    MappedBlock& cheapest = *logs_.best(by_associativity_);
    if (!cheapest.full() || cheapest.valid != 0) {
      if (MappedBlock* log = logs_.best(open_to_more_)) return *log;
      MappedBlock& roomiest = *logs_.best(by_pages_used_);
      if (!roomiest.full()) return reduce_order(roomiest);
    }
    merges_.reclaim(cheapest);
    return logs_.open_shared();
  }

  /// Merges the data block that has the most invalid pages to release.
  MappedBlock& reduce_order(MappedBlock& log) {
    merges_.merge(std::ranges::max(log.associates, {}, [this](std::uint32_t block) {
      return map_[block].data == nullptr ? 0 : map_[block].data->outdated;
    }));
    ++reduced_;
    return log;
  }

  std::uint32_t blocks_per_log_;
  std::uint32_t logs_per_block_;
  std::uint64_t& reduced_;
  LogRanking& by_associativity_ = logs_.add_ranking(LogKind::shared, associativity);
  LogRanking& by_pages_used_ = logs_.add_ranking(LogKind::shared, &MappedBlock::top);
  LogRanking& open_to_more_ = logs_.add_ranking(LogKind::shared, [this](const MappedBlock& log) {
    return rank_if(!log.full() && associativity(log) < blocks_per_log_, associativity(log));
  });
};

const Registration<FtlFactory> blog_scheme{
    {"blog", "Logs shared by a few data blocks each, with reduced-order merges.",
     FtlFactory::construct<BlogFtl>}};

}  // namespace
}  // namespace ssdtlm
