#include "firmware/log_block/log_pool.hpp"

#include <algorithm>

namespace ssdtlm {
namespace {

LogPool::Logs::iterator find_log(LogPool::Logs& logs, const MappedBlock& log) {
  return std::ranges::lower_bound(logs, log.opened, {}, &MappedBlock::opened);
}

}  // namespace

LogPool::LogPool(FirmwareContext& context, BlockMap& map, std::uint32_t capacity)
    : map_(map),
      capacity_(capacity),
      in_use_(context.signals.declare({"firmware.log.blocks_in_use"})) {}

MappedBlock& LogPool::enlist(Logs& logs, MappedBlock& log) {
  logs.push_back(&log);
  log.note_change();
  in_use_.set(size());
  return log;
}

MappedBlock& LogPool::open_for(std::uint32_t owner) {
  MappedBlock& log = enlist(dedicated_, map_.allocate(BlockUse::dedicated_log));
  log.owner = owner;
  map_[owner].own_logs.push_back(&log);
  note_change_of_siblings(owner);
  return log;
}

void LogPool::close(MappedBlock& log) {
  log.note_change();
  if (log.owner != MappedBlock::none) {
    std::erase(map_[log.owner].own_logs, &log);
    note_change_of_siblings(log.owner);
  }
  Logs& logs = log.owner == MappedBlock::none ? shared_ : dedicated_;
  logs.erase(find_log(logs, log));
  in_use_.set(size());
}

void LogPool::note_change_of_siblings(std::uint32_t owner) {
  for (MappedBlock* log : map_[owner].own_logs) log->note_change();
}

void LogPool::update_rankings() {
  map_.take_changes([this](MappedBlock& block) {
    for (LogRanking& ranking : rankings_) ranking.update(block);
  });
}

MappedBlock* LogPool::best(LogRanking& ranking) {
  update_rankings();
  examined += logs_of(ranking.kind()).size();
  return ranking.first();
}

MappedBlock* LogPool::head(LogRanking& ranking) {
  update_rankings();
  return ranking.first();
}

std::uint64_t LogPool::sum_of_ranks(const LogRanking& ranking) {
  update_rankings();
  return ranking.sum();
}

MappedBlock* LogPool::associated_with_room(std::uint32_t block) {
  for (const LogShare& share : map_[block].shares) {
    if (map_.has_room(*share.log)) return share.log;
  }
  return nullptr;
}

void LogPool::persist(Archive& archive) {
  for (Logs* logs : {&shared_, &dedicated_}) {
    archive.list(*logs, [&](MappedBlock*& log) {
      map_.persist_block(archive, log);
      archive.require(log != nullptr, "a log does not exist");
      log->note_change();
    });
  }
  in_use_.set(size());
}

}  // namespace ssdtlm
