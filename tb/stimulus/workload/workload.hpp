#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "hw/base/host_op.hpp"
#include "hw/base/placement.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// The longest read or write: 1 GiB. A trim may be longer.
inline constexpr std::uint32_t max_request_sectors = 1U << 21U;

/// One host request, in the drive's address space. A flush has no sectors.
struct Request {
  Time arrival{};  ///< Never decreases, and is zero for the first. A closed loop ignores it.
  std::uint64_t sector = 0;
  std::uint32_t sectors = 0;
  HostOp op = HostOp::read;
  bool fua = false;
  Placement placement;
};

/// The sectors from `begin` up to `end`.
struct SectorSpan {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// What a workload needs to know of the drive that it addresses. All in bytes.
struct DriveShape {
  std::uint64_t capacity = 0;
  std::uint64_t block_size = 0;
  std::uint64_t page_size = 0;
  std::uint64_t mapping_unit = 0;
  std::uint64_t translation_reach = 0;  ///< The addresses that one translation page maps.
  Rate link{};                          ///< No load moves its data faster.
  std::uint32_t shrink =
      1;  ///< The sizes and durations in the settings are so many times too large.
  /// Of the drive; or of one namespace, in which they begin at sector 0 and which has none if it is
  /// conventional.
  ZoneLayout zones;
  FdpLayout fdp;
};

/// A size of the load on that drive: whole pages if it is shrunk, and zero only for zero.
inline std::uint64_t shrunk(std::uint64_t bytes, const DriveShape& drive) {
  if (drive.shrink == 1 || bytes == 0) return bytes;
  return std::max<std::uint64_t>(bytes / drive.shrink / drive.page_size, 1) * drive.page_size;
}

/// Ends the generators of a run for which the user has given no length.
struct OpenEnd {
  std::uint64_t most_requests = 0;  ///< Zero leaves that to the size of the requests.
  bool reached = false;
};

/// A stream of requests, each of which lies within the drive.
class RequestSource {
 public:
  virtual ~RequestSource() = default;

  /// False at the end of the stream. The host calls it well ahead of the request's turn.
  virtual bool next(Request& request) = 0;
  /// Ends a stream by the state of the drive. The host asks once it has issued the request before.
  virtual bool satisfied() { return false; }

  /// The requests that a closed loop keeps outstanding; zero if each comes at its arrival time.
  [[nodiscard]] virtual std::uint32_t queue_depth() const = 0;

  /// How long a closed loop goes on making requests, if it has not run out by then; zero for ever.
  [[nodiscard]] virtual Time duration() const { return {}; }
};

/// The load that a run measures.
class Workload : public RequestSource {
 public:
  /// Starts the same stream again.
  virtual void rewind() = 0;
  /// Starts a further stream of the same kind, with other random numbers if it has any.
  virtual void go_on() { rewind(); }

  /// The length of the stream; at most that, if a time ends it.
  [[nodiscard]] virtual std::uint64_t requests() const = 0;

  /// For a stream whose end depends on the drive's speed: all the sectors that it may address.
  /// Empty if going through the stream is the quicker way to find them.
  [[nodiscard]] virtual SectorSpan reach() const { return {}; }

  /// Whether it is known to write otherwise than uniformly at random over what is filled.
  [[nodiscard]] virtual bool writes_unevenly() const { return false; }

  /// For the summary: what the load is, and how it was read or changed. One sentence a line.
  [[nodiscard]] virtual std::vector<std::string> description() const = 0;

  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }

  /// Fills in the `trace` field of the results, which is otherwise null.
  virtual void describe_trace(nlohmann::ordered_json& /*trace*/) const {}
};

}  // namespace ssdtlm
