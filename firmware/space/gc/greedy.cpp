// Greedy garbage collection: the victim is the block with the fewest valid slots. Blocks are kept
// in one list for each count, so that the choice needs no scan of the plane.

#include "firmware/core/index_lists.hpp"
#include "firmware/space/gc/victim_policy.hpp"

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

  void persist(Archive& archive) override { archive(by_valid_); }

 private:
  const BlockTable& blocks_;
  IndexLists by_valid_;
};

const Registration<VictimPolicyFactory> greedy_policy{
    {"greedy", "The block with the fewest valid slots.", VictimPolicyFactory::construct<Greedy>}};

}  // namespace
}  // namespace ssdtlm
