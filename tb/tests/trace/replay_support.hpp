#pragma once

#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/stimulus/trace/replay/trace_workload.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {

using TraceOptions = std::vector<std::pair<std::string, std::string>>;

/// A drive with pages of 8 sectors, blocks of 512 and, by default, extents of 8192.
inline DriveShape drive_of(std::uint64_t capacity) {
  return {capacity, 256U << 10U, 4096, 4096, 4U << 20U};
}

/// All that a workload gave and said.
struct Replay {
  std::vector<Request> requests;
  std::string notes;
  std::string warnings;

  /// "write 8+2 @1500 fua; ...", with sectors and nanoseconds.
  [[nodiscard]] std::string text() const {
    std::vector<std::string> parts;
    for (const Request& r : requests) {
      parts.push_back(fmt::format("{} {}+{} @{}{}", name_of(r.op), r.sector, r.sectors,
                                  r.arrival.count() / 1000, r.fua ? " fua" : ""));
    }
    return join(parts, "; ");
  }
};

inline Replay replay_file(const std::string& path, const TraceOptions& options = {},
                          std::uint64_t capacity = 1ULL << 40U) {
  Settings settings;
  settings.set("trace.file", path);
  for (const auto& [key, value] : options) settings.set("trace." + key, value);
  const auto workload = make_trace_workload(settings, drive_of(capacity));
  Replay replay{{}, join(workload->description(), "\n"), join(workload->warnings(), "\n")};
  for (Request request; workload->next(request);) replay.requests.push_back(request);
  EXPECT_EQ(replay.requests.size(), workload->requests());
  return replay;
}

inline Replay replay_text(const std::string& text, const TraceOptions& options = {},
                          std::uint64_t capacity = 1ULL << 40U) {
  return replay_file(Sandbox().write("t.trace", text), options, capacity);
}

/// The message with which a trace is refused.
inline std::string refusal_of(const std::string& text, const TraceOptions& options = {},
                              std::uint64_t capacity = 1ULL << 40U) {
  try {
    return "accepted: " + replay_text(text, options, capacity).text().substr(0, 200);
  } catch (const InputError& error) {
    return error.what();
  }
}

inline testing::AssertionResult mentions(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
}

}  // namespace ssdtlm::test
