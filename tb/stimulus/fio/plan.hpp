#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tb/stimulus/fio/job.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// What a thread addresses of one file or device. All in bytes.
struct FioFile {
  std::string name;
  std::uint64_t base = 0;    ///< Where the file begins in its namespace.
  std::uint64_t length = 0;  ///< Of the file, when the thread is set up.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  ///< From `offset` on.
  bool is_device = false;
};

/// One of the `numjobs` threads of a job.
struct FioThreadPlan {
  std::shared_ptr<const FioJob> job;
  std::size_t job_number = 0;
  std::uint64_t clone = 0;
  std::size_t group = 0;  ///< A stonewall or `new_group` begins the next.
  Random random;
  Time startdelay{};
  std::uint16_t name_space = 1;
  bool zoned = false;       ///< Its namespace is; otherwise `zonemode=zbd` emulates zones.
  bool needs_data = false;  ///< It reads or resets zones that no job before it writes.
  std::vector<FioFile> files;
  std::uint64_t size = 0;  ///< The bytes of a pass.

  [[nodiscard]] std::string name() const;
  /// The bytes of a loop.
  [[nodiscard]] std::uint64_t limit() const {
    return job->io_size.bytes != 0 ? job->io_size.bytes : size;
  }
};

/// The drive as a job file finds it.
struct FioTarget {
  std::vector<DriveShape> namespaces;
  std::uint64_t seed = 0;
  std::uint32_t shrink = 1;  ///< Divides the sizes and lengths of the jobs.
};

struct FioPlan {
  std::vector<FioLine> global_lines;
  std::vector<FioThreadPlan> threads;  ///< In the order of the file.
};

/// Throws an InputError that names the file, and the line or the job.
FioPlan plan_fio_file(const std::string& path, const ReadText& read, const FioTarget& target);

}  // namespace ssdtlm
