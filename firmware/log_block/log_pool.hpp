#pragma once

#include <cstdint>
#include <deque>

#include "firmware/log_block/block_map.hpp"
#include "firmware/log_block/log_ranking.hpp"

namespace ssdtlm {

/// The log blocks in use: those that any logical block can share, and those dedicated to one.
class LogPool {
 public:
  using Logs = std::deque<MappedBlock*>;

  LogPool(FirmwareContext& context, BlockMap& map, std::uint32_t capacity);

  [[nodiscard]] std::uint32_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t size() const { return shared_.size() + dedicated_.size(); }
  [[nodiscard]] bool exhausted() const { return size() >= capacity_; }

  /// Oldest first.
  [[nodiscard]] const Logs& shared() const { return shared_; }
  [[nodiscard]] const Logs& dedicated() const { return dedicated_; }

  MappedBlock& open_shared() { return enlist(shared_, map_.allocate(BlockUse::shared_log)); }
  /// The unused pages of a data block that has been merged become a shared log.
  void reuse(MappedBlock& merged) {
    map_.turn_into_log(merged);
    enlist(shared_, merged);
  }
  MappedBlock& open_for(std::uint32_t owner);

  /// The block is a log no longer. The caller releases it, or makes it a data block.
  void close(MappedBlock& log);
  void release(MappedBlock& log) {
    close(log);
    map_.release(log);
  }

  /// Only while the scheme is being built. A rank may depend on the log itself, and on how many
  /// logs its owner has.
  LogRanking& add_ranking(LogKind kind, LogRanking::RankOf rank_of) {
    return rankings_.emplace_back(kind, std::move(rank_of));
  }
  /// The first of a ranking, or null. The firmware pays for a scan of all logs of that kind.
  MappedBlock* best(LogRanking& ranking);
  /// The same where the firmware keeps the ranked logs in a list, and so need not scan.
  MappedBlock* head(LogRanking& ranking);
  std::uint64_t sum_of_ranks(const LogRanking& ranking);

  /// A log with room that holds pages of the logical block already.
  MappedBlock* associated_with_room(std::uint32_t block);

  /// Blocks looked at in searches, and not yet paid for.
  std::uint64_t examined = 0;

  void persist(Archive& archive);

 private:
  Logs& logs_of(LogKind kind) { return kind == LogKind::shared ? shared_ : dedicated_; }
  MappedBlock& enlist(Logs& logs, MappedBlock& log);
  void note_change_of_siblings(std::uint32_t owner);
  void update_rankings();

  BlockMap& map_;
  std::uint32_t capacity_;
  Logs shared_;
  Logs dedicated_;
  std::deque<LogRanking> rankings_;
  Signal in_use_;
};

/// The number of data blocks that reclaiming a log would merge.
inline std::size_t associativity(const MappedBlock& log) { return log.associates.size(); }

}  // namespace ssdtlm
