// One greedy choice over all streams cleans each at the same utilization, which undoes the gain of
// separating them. Hot blocks must be left to empty, and cold ones cleaned while still fairly full.
//
// A stream whose victims have age T and utilization u = e^-x takes T w / (1 - u) pages and programs
// w / (1 - u), at w writes in a unit of time. One more page thus saves x u / (T (1 - u - x u))
// programs, and the sum over the streams is least when that is the same for all.

#include "firmware/space/gc/by_stream.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace ssdtlm {
namespace {

class ByStream final : public VictimPolicy {
 public:
  ByStream(FirmwareContext& context, const BlockTable& blocks, const VictimPolicyFactory& policy,
           std::uint32_t streams)
      : context_(context), blocks_(blocks) {
    for (std::uint32_t stream = 0; stream < streams; ++stream)
      streams_.push_back({policy.make(context, blocks)});
  }

  void add(std::uint32_t block) override {
    ++stream_of(block).candidates;
    stream_of(block).sum_of_fill_times += blocks_[block].filled_at;
    stream_of(block).policy->add(block);
  }
  void invalidated(std::uint32_t block) override { stream_of(block).policy->invalidated(block); }
  void remove(std::uint32_t block) override {
    --stream_of(block).candidates;
    stream_of(block).sum_of_fill_times -= blocks_[block].filled_at;
    stream_of(block).policy->remove(block);
  }

  // If no proposal gains a page the oldest goes, so that those behind it get their turn.
  std::uint32_t choose(std::uint64_t& examined) override {
    std::uint32_t victim = 0;
    std::pair best{-1.0, 0.0};
    for (Candidates& stream : streams_) {
      if (stream.candidates == 0) continue;
      const std::uint32_t block = stream.policy->choose(examined);
      const auto age = static_cast<double>(context_.host_writes - blocks_[block].filled_at + 1);
      // The mean age stands for T: the proposal's own is low just when it has emptied by chance.
      const auto mean_fill_time = stream.sum_of_fill_times / stream.candidates;
      const auto mean_age = static_cast<double>(context_.host_writes + 1 - mean_fill_time);
      const std::pair merit{mean_age * pages_for_a_program(blocks_[block]), age};
      if (merit <= best) continue;
      best = merit;
      victim = block;
    }
    return victim;
  }

  void persist(Archive& archive) override {
    for (Candidates& stream : streams_)
      archive(stream.candidates, stream.sum_of_fill_times, *stream.policy);
  }

 private:
  struct Candidates {
    std::unique_ptr<VictimPolicy> policy;
    std::uint32_t candidates = 0;
    std::uint64_t sum_of_fill_times = 0;
  };

  Candidates& stream_of(std::uint32_t block) { return streams_[blocks_[block].stream]; }

  /// The inverse of the saving above, for T = 1.
  [[nodiscard]] double pages_for_a_program(const BlockInfo& block) const {
    const Geometry& geometry = context_.geometry;
    const std::uint64_t pages = divide_up(block.valid, geometry.slots_per_page);
    if (pages == 0) return std::numeric_limits<double>::infinity();
    if (pages == geometry.pages_per_block) return 0;
    const double u = static_cast<double>(pages) / geometry.pages_per_block;
    return (1 - u) / (-u * std::log(u)) - 1;
  }

  const FirmwareContext& context_;
  const BlockTable& blocks_;
  std::vector<Candidates> streams_;
};

}  // namespace

VictimPolicyFactory by_stream(const VictimPolicyFactory& policy, std::uint32_t streams) {
  return {policy.name, policy.description,
          [&policy, streams](FirmwareContext& context, const BlockTable& blocks) {
            return std::make_unique<ByStream>(context, blocks, policy, streams);
          }};
}

}  // namespace ssdtlm
