#pragma once

#include <cstdint>
#include <string>

#include "tb/app/run/process_memory.hpp"

namespace ssdtlm {

/// Throws an InputError with an estimate if preconditioning cannot fill so many mapping units.
void require_memory_for(std::uint64_t units, bool checked);

/// Follows the memory of one activity, to end it with an estimate before the system ends the
/// process without one.
class MemoryWatch {
 public:
  explicit MemoryWatch(ProcessMemory at_start) : at_start_(at_start), last_(at_start) {}

  /// Whether the process has grown since the last look, and has nearly used up its memory.
  bool runs_out(ProcessMemory now);

  /// What is used, and what all `requests` would take. Zero is an unknown number of them.
  [[nodiscard]] std::string estimate(ProcessMemory now, std::uint64_t done,
                                     std::uint64_t requests) const;

 private:
  ProcessMemory at_start_;
  ProcessMemory last_;
};

}  // namespace ssdtlm
