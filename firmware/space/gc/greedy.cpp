// Greedy garbage collection: the victim is the block with the fewest valid slots. Blocks are kept
// in one list for each count, so that the choice needs no scan of the plane. Superblocks are fewer
// than those lists would be, and are scanned.

#include <algorithm>

#include "firmware/core/index_lists.hpp"
#include "firmware/space/gc/candidate_set.hpp"

namespace ssdtlm {
namespace {

class Greedy final : public VictimPolicy {
 public:
  Greedy(FirmwareContext& context, const BlockTable& blocks)
      : blocks_(blocks), by_valid_(context.geometry.slots_per_block() + 1) {}

  void add(std::uint32_t block) override { by_valid_.append(blocks_[block].valid, block); }
  void remove(std::uint32_t block) override { by_valid_.remove(block); }

  void invalidated(std::uint32_t block) override {
    remove(block);
    add(block);
  }

  std::uint32_t choose(std::uint64_t& examined) override {
    std::uint32_t valid = 0;
    while (by_valid_.empty(valid)) ++valid;
    examined += valid + 1;
    return by_valid_.front(valid);
  }

  [[nodiscard]] VictimOrder order() const override { return VictimOrder::fewest_valid; }
  void persist(Archive& archive) override { archive(by_valid_); }

 private:
  const BlockTable& blocks_;
  IndexLists by_valid_;
};

class GreedyScan final : public CandidateSet {
 public:
  explicit GreedyScan(const BlockTable& blocks) : blocks_(blocks) {}

  std::uint32_t choose(std::uint64_t& examined) override {
    examined += candidates().size();
    return std::ranges::min(candidates(), {}, [this](std::uint32_t block) {
      return std::pair(blocks_[block].valid, blocks_[block].filled_at);
    });
  }

  [[nodiscard]] VictimOrder order() const override { return VictimOrder::fewest_valid; }

 private:
  const BlockTable& blocks_;
};

const Registration<VictimPolicyFactory> greedy_policy{
    {"greedy", "The block with the fewest valid slots.",
     [](FirmwareContext& context, const BlockTable& blocks) -> std::unique_ptr<VictimPolicy> {
       if (context.superblocks != nullptr) return std::make_unique<GreedyScan>(blocks);
       return std::make_unique<Greedy>(context, blocks);
     }}};

}  // namespace
}  // namespace ssdtlm
