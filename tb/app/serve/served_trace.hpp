#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <filesystem>
#include <optional>
#include <string_view>

#include "hw/base/namespaces.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/observe/host_request.hpp"
#include "tb/stimulus/trace/write/trace_writer.hpp"

namespace ssdtlm {

/// The requests that a drive has served, as a native trace in the order of their arrival. Each
/// namespace is a device. If it cannot be written it is given up, and the drive serves on.
class ServedTrace {
 public:
  /// Throws an InputError if the folder has a file of its name that is no such trace.
  ServedTrace(const std::filesystem::path& folder, const Namespaces& namespaces);

  /// Ids count from zero, in the order of arrival.
  void add(const Completion& completion);
  void commit(OutputSet& set);
  /// Why it has been given up, if it has.
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }

 private:
  struct Entry {
    bool completed = false;
    std::optional<TraceRecord> record;  ///< Empty if the drive has refused the request.
  };

  void write_first();
  void write(std::string_view text);
  /// While handling the error.
  void give_up(const std::exception& error);

  const Namespaces& namespaces_;
  std::filesystem::path path_;
  std::optional<AtomicFile> file_;
  std::exception_ptr failure_;
  TraceWriter writer_;
  std::deque<Entry> unwritten_;
  std::uint64_t first_id_ = 0;
  std::optional<TraceTime> start_;
};

}  // namespace ssdtlm
