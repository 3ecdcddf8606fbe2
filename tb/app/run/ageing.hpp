#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tb/app/run/load.hpp"
#include "tb/drive/drive_model.hpp"

namespace ssdtlm {

/// One write at a time, so that the layout in flash follows from the order of the writes alone.
class SerialWrites : public RequestSource {
 public:
  [[nodiscard]] std::uint32_t queue_depth() const final { return 1; }

 protected:
  static bool write(Request& request, std::uint64_t sector, std::uint64_t sectors) {
    request = {
        .sector = sector, .sectors = static_cast<std::uint32_t>(sectors), .op = HostOp::write};
    return true;
  }
};

/// The programs or erases so far, less the map's: translation pages are rewritten within blocks of
/// their own, and would end the ageing early.
class DataCount {
 public:
  DataCount(const DriveModel& drive, const std::string& operations)
      : all_(&drive.statistics().count("flash." + operations + ".total")),
        of_map_(&drive.statistics().count("flash." + operations + ".map")) {}

  std::uint64_t operator()() const { return *all_ - *of_map_; }

 private:
  const std::uint64_t* all_;
  const std::uint64_t* of_map_;
};

/// Tells when writes have aged a drive enough: write amplification over the last half of them is
/// what it was over the quarter before. Windows that grow with the ageing show a slow drift too.
class DriftWatch {
 public:
  /// It takes at least so many times the physical pages.
  DriftWatch(const DriveModel& drive, std::size_t least_passes);

  /// To be called after each write.
  bool operator()();

 private:
  struct Mark {
    std::uint64_t programs;
    std::uint64_t written;  ///< Pages' worth, by the host.
  };

  [[nodiscard]] double amplification(std::size_t from, std::size_t to) const;

  const Geometry& geometry_;
  std::size_t least_marks_;
  DataCount programs_;
  DataCount erases_;
  const std::uint64_t& bytes_written_;
  std::uint64_t written_at_start_ = 0;
  std::vector<Mark> marks_;  ///< From the first erase on, at each half of the physical pages.
};

/// The writes, trims and flushes of a load, with its flows merged in proportion to their lengths.
/// With a drive it goes through them again and again until that has settled, and otherwise once.
/// The load is rewound when this is destroyed.
std::unique_ptr<RequestSource> changes_of(Load& load, const DriveModel* until_settled);

}  // namespace ssdtlm
