#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tb/stimulus/fio/job_file.hpp"
#include "tb/stimulus/fio/value.hpp"
#include "tb/stimulus/workload/zones.hpp"

namespace ssdtlm {

/// The sizes of one direction's requests.
struct FioSizes {
  struct Share {
    std::uint64_t bytes;
    std::uint64_t percent;
  };

  std::uint64_t plain = 4096;  ///< `bs`, which a range or a split overrides.
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  std::uint64_t alignment = 0;
  std::vector<Share> split;  ///< The commonest last.
};

struct FioDistribution {
  enum class Kind : std::uint8_t { uniform, zipf, pareto, normal, zoned, sequence };

  Kind kind = Kind::uniform;
  double shape = 0;
  std::optional<double> centre;
  PerDirection<Zones> zones;
  std::vector<std::uint64_t> sequence;
};

struct FioSteadyGoal {
  std::string figure;  ///< "iops", "bw" or "lat"; empty for no goal.
  bool slope = false;
  bool relative = false;
  double limit = 0;  ///< A percentage, or in requests or bytes a second, or in nanoseconds.
};

/// A line of `dp_scheme`: the placement identifier of the writes from `begin` up to `end`.
struct FioSchemeEntry {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t index = 0;
};

/// A job with the global options that stand above it, under fio's names and with its defaults.
struct FioJob {
  using Range = std::array<std::uint64_t, 2>;

  std::string section;
  std::string name;
  std::vector<FioLine> own_lines;
  std::map<std::string, std::string, std::less<>> places;  ///< Where each option was last given.

  // Its threads, and when they run.
  std::uint64_t numjobs = 1;
  bool stonewall = false;
  bool new_group = false;
  std::string wait_for;
  std::array<Time, 2> startdelay{};
  bool exitall = false;
  bool exitall_on_error = false;
  std::string exit_what = "group";

  // Their files.
  std::vector<std::string> filenames;
  std::vector<std::string> directories;
  std::string filename_format = "$jobname.$jobnum.$filenum";
  bool on_device = false;
  std::uint64_t nrfiles = 1;
  std::uint64_t openfiles = 0;
  std::string file_service = "roundrobin";
  std::uint64_t file_turn = 1;
  FioAmount size, io_size, offset, offset_increment;
  std::uint64_t offset_align = 0;
  Range filesize{};
  bool create_only = false;

  // Operations and addresses.
  std::string rw = "read";
  bool random = false;
  PerDirection<bool> does{true, false, false};
  std::int64_t skip = 0;         ///< After each sequential request: "write:4k".
  std::uint64_t run_length = 1;  ///< Requests at each random address: "randread:8".
  bool identical_runs = false;
  std::uint64_t rwmixread = 50;
  PerDirection<FioSizes> sizes;
  bool bs_unaligned = false;
  bool bs_is_seq_rand = false;
  PerDirection<std::uint64_t> percentage_random{100, 100, 100};
  FioDistribution distribution;
  bool random_sequence_stride = false;
  bool norandommap = false;
  bool softrandommap = false;
  bool lfsr = false;
  bool randrepeat = true;
  std::optional<std::uint64_t> randseed;
  std::string zonemode;
  std::uint64_t zonesize = 0, zonerange = 0;
  FioAmount zoneskip;

  // With `zonemode=zbd`. The planning fills in what the namespace or an earlier job decides.
  std::uint64_t zonecapacity = 0;
  std::uint64_t max_open_zones = 0, job_max_open_zones = 0;
  bool ignore_zone_limits = false;
  bool read_beyond_wp = false;
  bool write_zone_remainder = false;
  bool appends = false;  ///< `write_mode=zone_append`
  double zone_reset_threshold = 0, zone_reset_frequency = 0;

  // Data placement.
  bool fdp = false;
  std::string dataplacement;
  std::string plid_select = "roundrobin";
  std::vector<std::uint64_t> plids;
  std::string dp_scheme;
  std::vector<FioSchemeEntry> scheme;
  std::uint32_t reclaim_groups = 1;

  // Flushes and reading back.
  bool direct = false;
  bool sync = false;
  bool writefua = false;
  std::uint64_t fsync = 0, fdatasync = 0;
  bool end_fsync = false, end_syncfs = false, fsync_on_close = false;
  bool verify = false;
  bool names_verify = false;
  bool do_verify = true;
  bool verify_only = false;
  std::uint64_t verify_backlog = 0, verify_backlog_batch = 0;

  // Length.
  std::uint64_t loops = 1;
  std::uint64_t number_ios = 0;
  Time runtime{}, ramp_time{};
  bool time_based = false;
  FioSteadyGoal steadystate;
  Time ss_duration{}, ss_ramp_time{};
  Time ss_interval = std::chrono::seconds(1);

  // Pace.
  std::string ioengine = "psync";
  std::uint64_t iodepth = 1, iodepth_low = 0, iodepth_batch_complete = 1;
  bool offload = false;
  bool serialize_overlap = false;
  PerDirection<std::uint64_t> rate{}, rate_iops{}, rate_min{}, rate_iops_min{};
  bool poisson = false;
  std::uint64_t rate_cycle_ms = 1000;
  bool rate_ignore_thinktime = false;
  Time thinktime{}, thinktime_iotime{};
  std::optional<std::uint64_t> thinktime_blocks;
  bool thinks_after_issue = false;
  std::uint64_t flow = 0, flow_id = 0, flow_sleep_us = 0;
  PerDirection<Time> max_latency{};
  Time latency_target{}, latency_window{};
  double latency_percentile = 100;
  bool latency_run = false;

  // fio's report.
  bool group_reporting = false;
  bool stats = true;
  std::string unified_rw_reporting = "none";
  std::vector<double> percentile_list{1,  5,  10, 20, 30,   40,   50,    60,   70,
                                      80, 90, 95, 99, 99.5, 99.9, 99.95, 99.99};

  [[nodiscard]] bool is_zbd() const { return zonemode == "zbd"; }
  [[nodiscard]] bool has_strides() const { return zonerange != 0; }
  [[nodiscard]] bool mixes() const { return does[HostOp::read] && does[HostOp::write]; }
  [[nodiscard]] bool trims_then_writes() const { return does[HostOp::trim] && does[HostOp::write]; }
  /// Whether that direction's share is above zero.
  [[nodiscard]] bool sends(HostOp op) const {
    return does[op] && !(mixes() && rwmixread == (op == HostOp::read ? 0 : 100));
  }
  [[nodiscard]] std::uint64_t smallest_size() const {
    return std::ranges::min(sizes, {}, &FioSizes::least).least;
  }
  [[nodiscard]] std::uint64_t largest_size() const {
    return std::ranges::max(sizes, {}, &FioSizes::most).most;
  }
  /// Zero without a limit. fio counts `rate_iops` in the smallest requests.
  [[nodiscard]] Wide bytes_per_second(HostOp op) const {
    return rate[op] != 0 ? rate[op] : Wide{rate_iops[op]} * sizes[op].least;
  }
  /// Whether a rate limits all that it sends.
  [[nodiscard]] bool is_paced() const;
  /// Whether the thread waits in the engine for each request.
  [[nodiscard]] bool is_synchronous() const;
  /// Whether it does so at least for a trim.
  [[nodiscard]] bool waits_for_trims() const;
  [[nodiscard]] bool uses_page_cache() const;
  [[nodiscard]] std::uint32_t depth() const {
    return is_synchronous() && !offload ? 1 : static_cast<std::uint32_t>(iodepth);
  }

  /// Derives the options that follow from others. Throws an InputError for those that cannot go
  /// together.
  void settle();
  /// Throws an InputError with the line of the first of these blank-separated `options` that the
  /// job has.
  void refuse_if(bool wrong, std::string_view options, std::string_view why) const;
};

}  // namespace ssdtlm
