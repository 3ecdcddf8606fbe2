#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "tb/files/atomic_file.hpp"
#include "tb/observe/waveform/window.hpp"

namespace ssdtlm {

/// Streams the JSON Trace Event Format, in which a group of tracks is a process and a track is a
/// thread. Its times are whole nanoseconds, as Perfetto's are.
class TraceEvents {
 public:
  using Group = std::uint32_t;
  using Track = std::uint32_t;

  /// Where an arrow touches a slice.
  struct Hop {
    Track track;
    Time from;
  };

  TraceEvents(const std::filesystem::path& path, Window window);

  // Viewers list them in the order of these calls.
  Group add_group(std::string_view name);
  Track add_track(Group group, std::string_view name);

  /// The slices of a track must not overlap. Each is cut to the window. `arguments` are the members
  /// of a JSON object.
  void slice(Track track, std::string_view name, Time from, Time to, std::string_view arguments);
  /// Whether such a slice is long enough, within the window, to hold the end of an arrow.
  [[nodiscard]] bool holds_arrow(Time from, Time to) const;
  /// Draws arrows from each hop to the next.
  void flow(std::uint64_t id, std::span<const Hop> hops);

  void commit(OutputSet& set);

 private:
  [[nodiscard]] std::uint64_t nanosecond(Time at) const;
  void name(std::string_view kind, Group group, std::uint32_t number, std::string_view name);

  AtomicFile file_;
  Window window_;
  /// Groups and tracks share one series of numbers, since a thread with its process's number is
  /// taken for the main one. Zero is the kernel's.
  std::vector<Group> group_of_{0};
  fmt::memory_buffer text_;
};

}  // namespace ssdtlm
