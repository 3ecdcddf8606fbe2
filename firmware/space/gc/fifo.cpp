// First-in, first-out garbage collection: the plane is cleaned like a circular log.

#include "firmware/core/index_lists.hpp"
#include "firmware/space/gc/victim_policy.hpp"

namespace ssdtlm {
namespace {

class OldestBlock final : public VictimPolicy {
 public:
  void add(std::uint32_t block) override { by_age_.append(0, block); }
  void remove(std::uint32_t block) override { by_age_.remove(block); }

  std::uint32_t choose(std::uint64_t& examined) override {
    ++examined;
    return by_age_.front(0);
  }

  [[nodiscard]] VictimOrder order() const override { return VictimOrder::oldest; }
  void persist(Archive& archive) override { archive(by_age_); }

 private:
  IndexLists by_age_{1};
};

const Registration<VictimPolicyFactory> fifo_policy{{"fifo",
                                                     "The block that was filled longest ago.",
                                                     VictimPolicyFactory::construct<OldestBlock>}};

}  // namespace
}  // namespace ssdtlm
