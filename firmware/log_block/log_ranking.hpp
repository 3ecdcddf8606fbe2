#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "firmware/core/tournament.hpp"
#include "firmware/log_block/block_pool.hpp"

namespace ssdtlm {

enum class LogKind : std::uint8_t { shared, dedicated };

/// The logs of one kind in the order of a scheme's search, so that the simulator need not scan
/// them. The LogPool keeps it up to date.
class LogRanking {
 public:
  /// The lowest rank comes first, and of equal ones the oldest log. One without is passed over.
  using Rank = std::optional<std::uint64_t>;
  using RankOf = std::function<Rank(const MappedBlock&)>;

  LogRanking(LogKind kind, RankOf rank_of) : kind_(kind), rank_of_(std::move(rank_of)) {}

  [[nodiscard]] LogKind kind() const { return kind_; }
  [[nodiscard]] std::uint64_t sum() const { return sum_; }

  /// Ranks the block anew. It may be a log no longer.
  void update(MappedBlock& block) {
    const std::optional<Key> key = key_for(block);
    sum_ += key.value_or(Key{}).first - order_.key_of(block.id).value_or(Key{}).first;
    order_.set(block.id, key);
    if (block.id >= blocks_.size()) blocks_.resize(block.id + 1);
    blocks_[block.id] = &block;
  }

  /// Null if no log has a rank. A log may lose its rank without noting a change, as a virtual block
  /// loses its room when a later one is written, so the winner is checked.
  MappedBlock* first() {
    while (const std::optional<std::uint32_t> id = order_.winner()) {
      if (key_for(*blocks_[*id]) == order_.key_of(*id)) return blocks_[*id];
      update(*blocks_[*id]);
    }
    return nullptr;
  }

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;  ///< The rank, and when it was opened.

  [[nodiscard]] std::optional<Key> key_for(const MappedBlock& block) const {
    const LogKind kind = block.owner == MappedBlock::none ? LogKind::shared : LogKind::dedicated;
    const Rank rank = block.is_log && kind == kind_ ? rank_of_(block) : std::nullopt;
    return rank ? std::optional(Key{*rank, block.opened}) : std::nullopt;
  }

  LogKind kind_;
  RankOf rank_of_;
  Tournament<Key> order_;
  std::vector<MappedBlock*> blocks_;  ///< By id.
  std::uint64_t sum_ = 0;
};

inline LogRanking::Rank rank_if(bool eligible, std::uint64_t rank = 0) {
  return eligible ? LogRanking::Rank(rank) : std::nullopt;
}

}  // namespace ssdtlm
