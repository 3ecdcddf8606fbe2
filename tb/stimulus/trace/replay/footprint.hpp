#pragma once

#include <cstdint>
#include <vector>

namespace ssdtlm {

/// Neighbouring sectors of one device.
struct SectorRun {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t requests = 0;  ///< Those that begin in it.
  std::uint32_t device = 0;
};

/// The sectors that a trace touches. Its memory follows their scatter, not the trace's length.
class Footprint {
 public:
  /// It is kept in whole aligned grains of this many sectors.
  explicit Footprint(std::uint64_t grain) : grain_(grain) {}

  void add(SectorRun run);

  /// By device and address, with a gap between any two.
  const std::vector<SectorRun>& runs();

  std::uint64_t sectors();

  /// The same in grains that are a multiple of this one's.
  Footprint coarsened(std::uint64_t grain);

 private:
  std::uint64_t grain_;
  std::vector<SectorRun> runs_;
  std::size_t merged_ = 0;
};

/// Sectors as bytes, or the greatest number if there are more.
std::uint64_t saturated_bytes(std::uint64_t sectors);

}  // namespace ssdtlm
