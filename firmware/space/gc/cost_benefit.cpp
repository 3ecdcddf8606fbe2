// Cost-benefit garbage collection: the victim has the greatest age * (1 - u) / 2u, where u is the
// share of its pages that must be read and programmed. A cold block is thus taken at a higher
// utilization than a hot one, which will soon be emptier. Age is in host writes since it was
// filled.
//
// The firmware pays for a scan of the candidates, which ends early at an empty block and keeps the
// first of equals. The simulator finds the same victim among the oldest blocks of each u.

#include <set>

#include "firmware/space/gc/candidate_set.hpp"

namespace ssdtlm {
namespace {

class CostBenefit final : public CandidateSet {
 public:
  CostBenefit(FirmwareContext& context, const BlockTable& blocks)
      : context_(context), blocks_(blocks) {}

  void add(std::uint32_t block) override {
    CandidateSet::add(block);
    list(block);
  }

  void invalidated(std::uint32_t block) override {
    if (pages_to_copy(block) == entries_[block]->pages) return;
    relist(block);
  }

  void remove(std::uint32_t block) override {
    const std::uint32_t last = candidates().back();
    CandidateSet::remove(block);
    index_.erase(entries_[block]);
    if (last != block) relist(last);
  }

  std::uint32_t choose(std::uint64_t& examined) override {
    if (const Entry& emptiest = *index_.begin(); emptiest.pages == 0) {
      examined += emptiest.place + 1;
      return candidates()[emptiest.place];
    }
    examined += candidates().size();
    // If no block gains a page, all score zero and the first wins.
    std::uint32_t place = 0;
    double best = 0;
    for (auto oldest = index_.begin(); oldest != index_.end();
         oldest = index_.lower_bound({oldest->pages + 1})) {
      const double score = score_of(*oldest);
      if (score < best || (score == best && oldest->place > place)) continue;
      best = score;
      place = oldest->place;
    }
    return candidates()[place];
  }

  void persist(Archive& archive) override {
    CandidateSet::persist(archive);
    if (!archive.restoring()) return;
    for (const std::uint32_t block : candidates()) {
      archive.require(block < blocks_.size(), "a candidate does not exist");
      list(block);
    }
  }

 private:
  struct Entry {
    std::uint64_t pages = 0;      ///< To copy.
    std::uint64_t filled_at = 0;  ///< Zero for an empty block, whose age does not matter.
    std::uint32_t place = 0;

    auto operator<=>(const Entry&) const = default;
  };

  [[nodiscard]] std::uint64_t pages_to_copy(std::uint32_t block) const {
    return divide_up(blocks_[block].valid, context_.geometry.slots_per_page);
  }

  [[nodiscard]] Entry entry_for(std::uint32_t block) const {
    const std::uint64_t pages = pages_to_copy(block);
    return {pages, pages == 0 ? 0 : blocks_[block].filled_at, place_of(block)};
  }

  // Even the youngest block that gains a page must beat the oldest that gains none.
  [[nodiscard]] double score_of(const Entry& entry) const {
    const std::uint64_t age = context_.host_writes - entry.filled_at + 1;
    return static_cast<double>(age * (context_.geometry.pages_per_block - entry.pages)) /
           static_cast<double>(entry.pages);
  }

  void list(std::uint32_t block) {
    if (block >= entries_.size()) entries_.resize(block + 1);
    entries_[block] = index_.insert(entry_for(block)).first;
  }

  void relist(std::uint32_t block) {
    auto node = index_.extract(entries_[block]);
    node.value() = entry_for(block);
    entries_[block] = index_.insert(std::move(node)).position;
  }

  const FirmwareContext& context_;
  const BlockTable& blocks_;
  std::set<Entry> index_;
  std::vector<std::set<Entry>::iterator> entries_;  ///< By block.
};

const Registration<VictimPolicyFactory> cost_benefit_policy{
    {"cost-benefit", "The block with the most age times space gained for each page copied.",
     VictimPolicyFactory::construct<CostBenefit>}};

}  // namespace
}  // namespace ssdtlm
