#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "hw/base/util/units.hpp"
#include "tb/files/output_set.hpp"
#include "tb/observe/waveform/wave_layout.hpp"

namespace ssdtlm {

struct WaveChange {
  Time at;
  std::uint64_t value;
  std::uint32_t variable;
};

/// A waveform file that is being streamed.
class WaveWriter {
 public:
  virtual ~WaveWriter() = default;

  /// Takes changes in order of time, and all those of one instant in one call. The first instant
  /// has a value for every variable.
  virtual void write(std::span<const WaveChange> changes) = 0;
  virtual void commit(Time end, OutputSet& set) = 0;
};

// The layout must outlast the writer. Both throw an InputError if the file cannot be written.
std::unique_ptr<WaveWriter> open_vcd(const std::filesystem::path& path, const WaveLayout& layout);
std::unique_ptr<WaveWriter> open_fst(const std::filesystem::path& path, const WaveLayout& layout);

}  // namespace ssdtlm
