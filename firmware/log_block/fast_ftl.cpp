#include "firmware/log_block/fast_ftl.hpp"

namespace ssdtlm {

void FastFtl::update(PageWrite& write) {
  if (const auto& own = map_[write.block].own_logs; !own.empty()) {
    MappedBlock& sequential = *own.front();
    if (write.offset == sequential.top && map_.has_room(sequential)) {
      append(sequential, write);
      return;
    }
    merges_.merge(write.block);
  }
  if (!begins_sequence(write)) {
    append(random_log(write), write);
    return;
  }
  if (logs_.dedicated().size() == sequential_logs_) merges_.reclaim(*logs_.dedicated().front());
  append(logs_.open_for(write.block), write);
}

MappedBlock& FastFtl::random_log(const PageWrite& write) {
  const LogPool::Logs& random = logs_.shared();
  if (limit_ == unlimited) {
    if (!random.empty() && map_.has_room(*random.back())) return *random.back();
  } else {
    if (MappedBlock* log = logs_.associated_with_room(write.block)) return *log;
    if (MappedBlock* log = logs_.head(open_to_more_)) return *log;
  }
  return random_logs_exhausted() ? replace(*random.front()) : logs_.open_shared();
}

MappedBlock& FastFtl::replace(MappedBlock& victim) {
  merges_.reclaim(victim);
  return logs_.open_shared();
}

}  // namespace ssdtlm
