#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>

#include "hw/base/namespaces.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/observe/host_request.hpp"
#include "tb/stimulus/trace/write/trace_writer.hpp"

namespace ssdtlm {

/// The requests that a drive has served, as a native trace in the order of their arrival. Each
/// namespace is a device.
class ServedTrace {
 public:
  /// Throws an InputError if the folder has a file of its name that is no such trace.
  ServedTrace(const std::filesystem::path& folder, const Namespaces& namespaces);

  /// Ids count from zero, in the order of arrival.
  void add(const Completion& completion);
  void commit(OutputSet& set);

 private:
  struct Entry {
    bool completed = false;
    std::optional<TraceRecord> record;  ///< Empty if the drive has refused the request.
  };

  void write_first();

  const Namespaces& namespaces_;
  AtomicFile file_;
  TraceWriter writer_;
  std::deque<Entry> unwritten_;
  std::uint64_t first_id_ = 0;
  std::optional<TraceTime> start_;
};

}  // namespace ssdtlm
