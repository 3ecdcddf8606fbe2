#pragma once

#include <cstdint>

#include "firmware/log_block/log_block_ftl.hpp"

namespace ssdtlm {

/// FAST, and the places at which its descendants differ. A write at offset 0 begins a sequential
/// log, which its block keeps while it goes on in order. All other updates share the random logs,
/// which are reclaimed oldest first.
class FastFtl : public LogBlockFtl {
 public:
  static constexpr std::uint32_t unlimited = ~std::uint32_t{0};

  /// A random log takes pages of at most `limit` logical blocks.
  explicit FastFtl(FirmwareContext& context, std::uint32_t limit = unlimited,
                   const LogLayout& layout = {.least_logs = 2})
      : LogBlockFtl(context, layout), limit_(limit) {}

 protected:
  void update(PageWrite& write) override;

  [[nodiscard]] virtual bool begins_sequence(const PageWrite& write) const {
    return write.offset == 0;
  }
  /// A random log with room for the page.
  virtual MappedBlock& random_log(const PageWrite& write);
  /// Reclaims the victim, and opens a log in its place.
  virtual MappedBlock& replace(MappedBlock& victim);

  [[nodiscard]] bool random_logs_exhausted() const {
    return logs_.shared().size() + sequential_logs_ >= logs_.capacity() + extra_logs_;
  }

  std::uint32_t limit_;
  std::uint32_t sequential_logs_ = 1;
  std::uint32_t extra_logs_ = 0;  ///< Random logs that do not count against the capacity.

 private:
  /// The random logs that can take a page of one more logical block.
  LogRanking& open_to_more_ = logs_.add_ranking(LogKind::shared, [this](const MappedBlock& log) {
    return rank_if(associativity(log) < limit_ && map_.has_room(log));
  });
};

}  // namespace ssdtlm
