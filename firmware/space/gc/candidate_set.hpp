#pragma once

#include <cstdint>
#include <vector>

#include "firmware/space/gc/victim_policy.hpp"

namespace ssdtlm {

/// The base of a policy that scans or samples the candidates: it keeps them in one dense list.
class CandidateSet : public VictimPolicy {
 public:
  void add(std::uint32_t block) override {
    if (block >= places_.size()) places_.resize(block + 1);
    places_[block] = static_cast<std::uint32_t>(candidates_.size());
    candidates_.push_back(block);
  }

  void remove(std::uint32_t block) override {
    candidates_[places_[block]] = candidates_.back();
    places_[candidates_.back()] = places_[block];
    candidates_.pop_back();
  }

  void persist(Archive& archive) override {
    std::vector<std::uint32_t> blocks = candidates_;
    archive(blocks);
    if (!archive.restoring()) return;
    for (const std::uint32_t block : blocks) CandidateSet::add(block);
  }

 protected:
  [[nodiscard]] const std::vector<std::uint32_t>& candidates() const { return candidates_; }
  /// In that list. `remove` gives the block's place to the last one.
  [[nodiscard]] std::uint32_t place_of(std::uint32_t block) const { return places_[block]; }

 private:
  std::vector<std::uint32_t> candidates_;
  std::vector<std::uint32_t> places_;
};

}  // namespace ssdtlm
