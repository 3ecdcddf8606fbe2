#pragma once

#include <cstdint>
#include <vector>

#include "tb/observe/host_request.hpp"

namespace ssdtlm {

class Archive;

/// What has been written to a zone since its reset, as runs of consecutive stamps. Its size follows
/// the writes and not the zone. Sectors count from the zone's start, and hold zeros past its end.
class ZoneContents {
 public:
  [[nodiscard]] std::uint32_t sectors() const { return runs_.empty() ? 0 : runs_.back().end; }

  /// A `stamp` of zero stands for zeros.
  void append(std::uint32_t sectors, std::uint64_t stamp);
  void append(const HostCommand& write);
  /// Keeps so many sectors, and no more than it has.
  void truncate(std::uint32_t kept);

  [[nodiscard]] std::uint64_t stamp_of(std::uint32_t sector) const;
  void expect(std::uint32_t first, std::uint32_t count, std::vector<Expectation>& expected) const;

  void persist(Archive& archive);

 private:
  struct Run {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint64_t stamp = 0;

    [[nodiscard]] std::uint64_t stamp_of(std::uint32_t sector) const {
      return stamp == 0 ? 0 : stamp + (sector - begin);
    }
  };

  /// Of a sector that it has.
  [[nodiscard]] std::size_t run_of(std::uint32_t sector) const;

  std::vector<Run> runs_;
};

}  // namespace ssdtlm
