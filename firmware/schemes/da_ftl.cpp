// DA-FTL: FAST in which the victim's associativity changes before its merge. The worth of merging
// a data block is the invalid pages that its erase releases, less the unused ones that it wastes.
// Blocks not worth it leave the victim, and blocks of other logs that are well worth it join.

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "firmware/log_block/fast_ftl.hpp"

namespace ssdtlm {
namespace {

const NumberSetting da_leave_below{
    {.key = "da_ftl.leave_below",
     .initial = "0",
     .min = "-1",
     .max = "1",
     .description = "`da-ftl`: a data block leaves the victim if its invalid pages less its unused "
                    "ones are below this share of a block."}};
const NumberSetting da_join_from{
    {.key = "da_ftl.join_from",
     .initial = "0.5",
     .min = "0",
     .max = "2",
     .description = "`da-ftl`: from this share on, a data block of another log joins the merge."}};

class DaFtl final : public FastFtl {
 public:
  explicit DaFtl(FirmwareContext& context)
      : FastFtl(context),
        leave_below_(context.settings.get(da_leave_below)),
        join_from_(context.settings.get(da_join_from)),
        is_watched_(data_blocks_),
        joined_(context.statistics.counter("da_ftl.blocks_joined",
                                           "Data blocks of other logs merged with a victim.")) {}

  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    for (std::uint32_t unit = raw(first); unit < raw(first) + units; ++unit)
      watch(unit / map_.block_pages());
    FastFtl::trim(task, first, units);
  }

  void persist(Archive& archive) override {
    FastFtl::persist(archive);
    for (const MappedBlock* log : logs_.shared()) {
      for (const std::uint32_t block : log->associates) watch(block);
    }
  }

 private:
  void place(PageWrite& write) override {
    FastFtl::place(write);
    watch(write.block);
  }

  /// Only a write or a trim can make a block worth joining.
  void watch(std::uint32_t block) {
    if (is_watched_.at(block)) return;
    is_watched_[block] = true;
    watched_.push_back(block);
  }

  [[nodiscard]] static double worth(const LogicalBlock& block) {
    if (block.data == nullptr) return 0;
    const MappedBlock& data = *block.data;
    const double unused = data.pages() - data.written;
    return (data.outdated - unused) / data.pages();
  }

  MappedBlock& replace(MappedBlock& victim) override {
    const bool merging = victim.valid != 0;
    MappedBlock& next = merges_.reclaim_sparing(
        std::array{&victim}, unlimited, victim.pages() / 2,
        [this](const LogicalBlock& block) { return worth(block) < leave_below_; });
    if (merging) merge_joiners(next);
    return next;
  }

  /// The firmware pays for a scan of all other logs' blocks, and merges in the order of that scan.
  void merge_joiners(const MappedBlock& next) {
    logs_.examined += logs_.sum_of_ranks(by_associativity_) - associativity(next);
    std::erase_if(watched_, [this](std::uint32_t block) {
      is_watched_[block] = !map_[block].shares.empty() && worth(map_[block]) >= join_from_;
      return !is_watched_[block];
    });
    std::vector<std::tuple<std::uint64_t, std::ptrdiff_t, std::uint32_t>> joiners;
    for (const std::uint32_t block : watched_) {
      for (const auto& [log, pages] : map_[block].shares) {
        if (log == &next || log->owner != MappedBlock::none) continue;
        const auto place = std::ranges::find(log->associates, block) - log->associates.begin();
        joiners.emplace_back(log->opened, place, block);
      }
    }
    std::ranges::sort(joiners);
    for (const auto& [opened, place, block] : joiners) {
      if (map_[block].shares.empty()) continue;  // It was in two logs.
      merges_.merge(block);
      ++joined_;
    }
  }

  double leave_below_;
  double join_from_;
  std::vector<bool> is_watched_;
  std::vector<std::uint32_t> watched_;
  std::uint64_t& joined_;
  LogRanking& by_associativity_ = logs_.add_ranking(LogKind::shared, associativity);
};

const Registration<FtlFactory> da_ftl_scheme{
    {"da-ftl", "FAST that merges the data blocks worth merging, whichever log they are in.",
     FtlFactory::construct<DaFtl>}};

}  // namespace
}  // namespace ssdtlm
