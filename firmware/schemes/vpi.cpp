// VPI-FTL (Forouhar and Safaei, 2020): VBP-FAST with a limit on associativity, a utilization filter
// and the reuse of merged blocks (§III.A), and with the random logs before the data in their set
// blocks (§III.C). The smaller blocks of §III.B are geometry.

#include <algorithm>
#include <cmath>

#include "firmware/log_block/vbp_ftl.hpp"
#include "hw/base/settings/former_value.hpp"

namespace ssdtlm {
namespace {

const FlagSetting vpi_limit_and_filter{
    {.key = "vpi.limit_and_filter",
     .initial = "true",
     .description = "`vpi`, part A: limit a log's associativity, filter its merges, and reuse "
                    "merged blocks."}};
const CountSetting vpi_associativity{
    {.key = "vpi.associativity",
     .initial = "auto",
     .min = "1",
     .max = "65536",
     .word = "auto",
     .description = "`vpi`: the data blocks that can have pages in one log block. `auto` lets "
                    "the logs that can be open at once serve each data block four times over, up "
                    "to the pages of a block."}};
const NumberSetting vpi_threshold{
    {.key = "vpi.utilization_threshold",
     .initial = "0.5",
     .min = "0",
     .max = "1",
     .description = "`vpi`: a data block with less than this share of its pages written is not "
                    "merged; its pages in the victim move to another log."}};
const NumberSetting vpi_filter_share{
    {.key = "vpi.filter_share",
     .initial = "0.125",
     .min = "0",
     .max = "0.5",
     .description = "`vpi`: the share of a new log that spared pages may take. They move again "
                    "with every victim, and the host has only the rest."}};
const Registration<FormerValue> vpi_filter_took_half{{"vpi.filter_share", "0.5"}};
const NumberSetting vpi_reused_share{
    {.key = "vpi.reused_share",
     .initial = "0.0625",
     .min = "0",
     .max = "1",
     .description = "`vpi`: merged data blocks whose unused pages can still be programmed serve as "
                    "further logs, up to this share of the logs. Each needs a log's RAM."}};
const Registration<FormerValue> vpi_without_reuse{{"vpi.reused_share", "0"}};
const FlagSetting vpi_logs_first{
    {.key = "vpi.logs_first",
     .initial = "true",
     .description = "`vpi`, part C: random logs lie before the data of their set block, and those "
                    "that are open at once in different set blocks."}};
const FlagSetting vpi_erase_unused{
    {.key = "vpi.erase_unused_for_logs",
     .initial = "false",
     .description = "`vpi`: to put a log very first, erase even a set block with virtual blocks "
                    "that were never used. Without it, a log can follow full ones."}};

LogPlacement log_placement(const Settings& settings) {
  if (!settings.get(vpi_logs_first)) return LogPlacement::anywhere;
  return settings.get(vpi_erase_unused) ? LogPlacement::very_first : LogPlacement::before_data;
}

/// A log that was a data block before has not written the pages below its first.
bool is_reused(const MappedBlock* log) { return log->written != log->top; }

class VpiFtl final : public VbpFtl {
 public:
  explicit VpiFtl(FirmwareContext& context)
      : VbpFtl(context, log_placement(context.settings)),
        blocks_reused_(context.statistics.counter(
            "vpi.blocks_reused", "Merged data blocks whose unused pages went on as a log.")),
        pages_reused_(context.statistics.counter("vpi.pages_reused",
                                                 "The host's pages that were written to them.")) {
    const Settings& settings = context.settings;
    const std::uint32_t open_logs = settings.get(vpi_logs_first) ? logs_that_can_be_open() : 0;
    set_blocks().keep_logs_open(open_logs);
    if (!settings.get(vpi_limit_and_filter)) return;
    limit_ = settings.get32(vpi_associativity);
    if (limit_ == 0) limit_ = limit_that_lets_logs_fill(open_logs);
    context.statistics.constant("log.associativity.limit", "The limit of `vpi`.", limit_);
    least_written_ = settings.get(vpi_threshold) * map_.block_pages();
    most_spared_pages_ =
        static_cast<std::uint32_t>(settings.get(vpi_filter_share) * map_.block_pages());
    reuse_merged_blocks(settings.get(vpi_reused_share));
  }

  void persist(Archive& archive) override {
    VbpFtl::persist(archive);
    extra_logs_ = static_cast<std::uint32_t>(std::ranges::count_if(logs_.shared(), is_reused));
  }

 private:
  /// What open logs, and likewise reused blocks, may take of the room for dead virtual blocks.
  /// Garbage collection copies in inverse proportion to the rest.
  [[nodiscard]] std::uint32_t blocks_to_lend() const { return blocks_left_over() / 8; }

  /// An open log holds back the rest of its set block. The first may do so wherever garbage
  /// collection can make one more set block blank.
  [[nodiscard]] std::uint32_t logs_that_can_be_open() const {
    const std::uint32_t held_back = big_page() - 1;
    if (held_back == 0) return logs_.capacity();
    if (blocks_left_over() < 2 * held_back) return 0;
    return std::max(blocks_to_lend() / held_back, 1U);
  }

  /// Random writes fill the logs only if every data block can have an open one. Four times that
  /// fills them in a quarter of their life, as the oldest is reclaimed whether it is full or not.
  [[nodiscard]] std::uint32_t limit_that_lets_logs_fill(std::uint32_t open_logs) const {
    const std::uint32_t logs = std::clamp(open_logs, 1U, logs_.capacity() - sequential_logs_);
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(
        divide_up(std::uint64_t{4} * data_blocks_, logs), map_.block_pages()));
  }

  /// The end of §III.A. A physical block is not reused: it would put a big page on one plane.
  void reuse_merged_blocks(double share) {
    const auto most =
        std::min(static_cast<std::uint32_t>(std::ceil(share * logs_.capacity())), blocks_to_lend());
    context_.claim_ram(std::uint64_t{most} * (1 + map_.block_pages()) * sizeof(std::uint32_t));
    merges_.reuses = [this, most](const MappedBlock& merged) {
      if (extra_logs_ >= most || merged.frame.width != big_page() ||
          !map_.has_room(merged, big_page()))
        return false;
      ++extra_logs_;
      ++blocks_reused_;
      return true;
    };
  }

  MappedBlock& random_log(const PageWrite& write) override {
    MappedBlock& log = VbpFtl::random_log(write);
    pages_reused_ += is_reused(&log) ? 1 : 0;
    return log;
  }

  /// Fig. 4, for the oldest log and the reused blocks that are older still. The least used log is
  /// the one opened in their place, and it keeps half of its associations for the host.
  MappedBlock& replace(MappedBlock& /*oldest*/) override {
    const auto spare = [this](const LogicalBlock& block) {
      return (block.data == nullptr ? 0 : block.data->written) < least_written_;
    };
    Scratch<MappedBlock*> victims;
    for (MappedBlock* log : logs_.shared()) {
      victims.push_back(log);
      // If not all can be spared, those with the fewest pages to move save the most merges.
      std::ranges::stable_sort(log->associates, {}, [&](std::uint32_t block) {
        return spare(map_[block]) ? map_[block].pages_in(*log) : 0;
      });
      if (!is_reused(log)) break;
    }
    extra_logs_ -= static_cast<std::uint32_t>(victims.size() - 1);
    return merges_.reclaim_sparing(victims.all(), limit_ / 2, most_spared_pages_, spare);
  }

  double least_written_ = 0;
  std::uint32_t most_spared_pages_ = 0;
  std::uint64_t& blocks_reused_;
  std::uint64_t& pages_reused_;
};

const Registration<FtlFactory> vpi_scheme{
    {"vpi", "VPI-FTL: VBP-FAST with limited, filtered merges and logs first in their set blocks.",
     FtlFactory::construct<VpiFtl>}};

}  // namespace
}  // namespace ssdtlm
