// D-choices garbage collection: the victim is the emptiest of d candidates drawn at random. It
// needs no sorted lists, is `random` for d = 1, and approaches `greedy` as d grows.

#include "firmware/space/gc/candidate_set.hpp"

namespace ssdtlm {
namespace {

const CountSetting gc_choices{
    {.key = "gc.choices",
     .initial = "8",
     .min = "1",
     .max = "65536",
     .description = "The blocks that `d-choices` draws for each victim."}};

class BestOfDraws final : public CandidateSet {
 public:
  BestOfDraws(FirmwareContext& context, const BlockTable& blocks, std::uint32_t draws)
      : blocks_(blocks), random_(context.random.stream("gc victims")), draws_(draws) {}

  std::uint32_t choose(std::uint64_t& examined) override {
    examined += draws_;
    std::uint32_t victim = draw();
    for (std::uint32_t drawn = 1; drawn < draws_; ++drawn) {
      const std::uint32_t rival = draw();
      if (blocks_[rival].valid < blocks_[victim].valid) victim = rival;
    }
    return victim;
  }

 private:
  std::uint32_t draw() { return candidates()[random_.below(candidates().size())]; }

  const BlockTable& blocks_;
  Random& random_;
  std::uint32_t draws_;
};

const Registration<VictimPolicyFactory> d_choices_policy{
    {"d-choices", "The emptiest of gc.choices blocks drawn at random.",
     [](FirmwareContext& context, const BlockTable& blocks) {
       return std::make_unique<BestOfDraws>(context, blocks, context.settings.get32(gc_choices));
     }}};

const Registration<VictimPolicyFactory> random_policy{
    {"random", "Any full block.", [](FirmwareContext& context, const BlockTable& blocks) {
       return std::make_unique<BestOfDraws>(context, blocks, 1);
     }}};

}  // namespace
}  // namespace ssdtlm
