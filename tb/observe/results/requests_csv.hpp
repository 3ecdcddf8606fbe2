#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "tb/files/atomic_file.hpp"
#include "tb/observe/host_request.hpp"

namespace ssdtlm {

/// Streams a row for each request, with its latency stages, in order of id.
class RequestsCsv final : public CompletionListener {
 public:
  explicit RequestsCsv(const std::filesystem::path& path);

  /// The signature. A user's own file may have the same name.
  static bool begins_as_one(std::string_view start);

  void completed(const Completion& completion) override;

  /// Requests that never completed have no row.
  void commit(OutputSet& set);

 private:
  AtomicFile file_;
  std::uint64_t next_id_ = 0;
  /// From `next_id_` on: nothing for those still under way, and no text for the warm-up's.
  std::deque<std::optional<std::string>> early_rows_;
};

}  // namespace ssdtlm
