#pragma once

#include <cstdint>
#include <vector>

#include "firmware/log_block/block_map.hpp"

namespace ssdtlm {

/// The log blocks in use: those that any logical block can share, and those dedicated to one.
class LogPool {
 public:
  using Logs = std::vector<MappedBlock*>;

  LogPool(FirmwareContext& context, BlockMap& map, std::uint32_t capacity)
      : map_(map),
        capacity_(capacity),
        in_use_(context.signals.declare({"firmware.log.blocks_in_use"})) {}

  [[nodiscard]] std::uint32_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t size() const { return shared_.size() + dedicated_.size(); }
  [[nodiscard]] bool exhausted() const { return size() >= capacity_; }

  /// Oldest first.
  [[nodiscard]] const Logs& shared() const { return shared_; }
  [[nodiscard]] const Logs& dedicated() const { return dedicated_; }

  MappedBlock& open_shared() { return enlist(shared_, BlockUse::shared_log); }

  MappedBlock& open_for(std::uint32_t owner) {
    MappedBlock& log = enlist(dedicated_, BlockUse::dedicated_log);
    log.owner = owner;
    map_[owner].own_logs.push_back(&log);
    return log;
  }

  /// The block is a log no longer. The caller releases it, or makes it a data block.
  void close(MappedBlock& log) {
    if (log.owner != MappedBlock::none) std::erase(map_[log.owner].own_logs, &log);
    std::erase(log.owner == MappedBlock::none ? shared_ : dedicated_, &log);
    in_use_.set(size());
  }

  void release(MappedBlock& log) {
    close(log);
    map_.release(log);
  }

  /// The log with the lowest `rank` among those that are `eligible`, the oldest if several have it.
  template <class Eligible, class Rank>
  MappedBlock* best(const Logs& logs, Eligible eligible, Rank rank) {
    MappedBlock* found = nullptr;
    for (MappedBlock* log : logs) {
      if (eligible(*log) && (found == nullptr || rank(*log) < rank(*found))) found = log;
    }
    examined += logs.size();
    return found;
  }

  template <class Eligible>
  MappedBlock* oldest(const Logs& logs, Eligible eligible) {
    for (MappedBlock* log : logs) {
      ++examined;
      if (eligible(*log)) return log;
    }
    return nullptr;
  }

  /// A log with room that holds pages of the logical block already.
  MappedBlock* associated_with_room(std::uint32_t block) {
    for (const LogShare& share : map_[block].shares) {
      if (map_.has_room(*share.log)) return share.log;
    }
    return nullptr;
  }

  /// Blocks looked at in searches, and not yet paid for.
  std::uint64_t examined = 0;

  void persist(Archive& archive) {
    for (Logs* logs : {&shared_, &dedicated_})
      archive.list(*logs, [&](MappedBlock*& log) { map_.persist_block(archive, log); });
    in_use_.set(size());
  }

 private:
  MappedBlock& enlist(Logs& logs, BlockUse use) {
    logs.push_back(&map_.allocate(use));
    in_use_.set(size());
    return *logs.back();
  }

  BlockMap& map_;
  std::uint32_t capacity_;
  Logs shared_;
  Logs dedicated_;
  Signal in_use_;
};

inline bool any_log(const MappedBlock& /*log*/) { return true; }

/// The number of data blocks that reclaiming a log would merge.
inline std::size_t associativity(const MappedBlock& log) { return log.associates.size(); }

}  // namespace ssdtlm
