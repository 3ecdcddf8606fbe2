// Replacement blocks (Ban): a page keeps its offset in every block. An update takes the first block
// of its chain in which that page can still be programmed, and a chain at its limit is folded.

#include <algorithm>

#include "firmware/log_block/log_block_ftl.hpp"

namespace ssdtlm {
namespace {

const CountSetting block_chain_limit{
    {.key = "block.replacement_blocks",
     .initial = "4",
     .min = "1",
     .max = "65536",
     .description = "`block`: the replacement blocks that a data block can have, K."}};

class ReplacementBlockFtl final : public LogBlockFtl {
 public:
  explicit ReplacementBlockFtl(FirmwareContext& context)
      : LogBlockFtl(context, {.log_maps_in_ram = false}),
        limit_(context.settings.get32(block_chain_limit)) {}

 private:
  void update(PageWrite& write) override {
    const auto& chain = map_[write.block].own_logs;
    const auto found = std::ranges::find_if(chain, [&](const MappedBlock* link) {
      ++logs_.examined;
      return map_.writable(*link, write.offset);
    });
    MappedBlock* block = found != chain.end() ? *found : &extend_chain(write.block);
    map_.write({block, write.offset}, std::move(write.slot));
    merges_.switch_if_complete(*block);
  }

  MappedBlock& extend_chain(std::uint32_t block) {
    const auto& chain = map_[block].own_logs;
    if (chain.size() == limit_) merges_.reclaim(*chain.front());
    if (logs_.exhausted()) merges_.reclaim(*logs_.best(longest_chain_first_));
    return logs_.open_for(block);
  }

  std::uint32_t limit_;
  LogRanking& longest_chain_first_ = logs_.add_ranking(
      LogKind::dedicated,
      [this](const MappedBlock& link) { return limit_ - map_[link.owner].own_logs.size(); });
};

const Registration<FtlFactory> block_scheme{{"block",
                                             "A block map with chains of replacement blocks.",
                                             FtlFactory::construct<ReplacementBlockFtl>}};

}  // namespace
}  // namespace ssdtlm
