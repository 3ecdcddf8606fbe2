#include "tb/stimulus/fio/job.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t longest_fio_trim = std::uint64_t{1} << 40U;

void refuse_job_if(bool wrong, std::string_view why) {
  if (wrong) throw InputError(std::string(why));
}

/// Some engines pass commands straight to the drive.
bool is_direct(const FioJob& job) {
  return job.direct || job.ioengine == "io_uring_cmd" || job.ioengine == "sg" ||
         job.ioengine == "xnvme";
}

/// Only the page cache takes parts of a sector.
void require_whole_sectors(const FioJob& job, HostOp op) {
  const FioSizes& sizes = job.sizes[op];
  const auto require = [&](const char* option, std::uint64_t bytes) {
    if (bytes % sector_size == 0) return;
    throw InputError(fmt::format("{}: fio reads it as {} bytes, and {} needs a multiple of 512",
                                 option, bytes, op == HostOp::trim ? "a trim" : "direct I/O"));
  };
  require("bs", sizes.least);
  require("bs", sizes.most);
  require("blockalign", sizes.alignment);
  require("offset", job.offset.bytes);
  require("offset_increment", job.offset_increment.bytes);
  require("offset_align", job.offset_align);
  require("rw", static_cast<std::uint64_t>(std::abs(job.skip)));
  require("zonerange", job.zonerange);
  require("zoneskip", job.zoneskip.bytes);
  for (const FioSizes::Share& share : sizes.split)
    require("bssplit", job.bs_unaligned ? share.bytes : 0);
  refuse_job_if(job.bs_unaligned && sizes.split.empty() && sizes.least != sizes.most,
                "bs_unaligned: direct I/O and trims need whole sectors");
}

void settle_sizes(FioJob& job) {
  for (const HostOp op : fio_directions) {
    FioSizes& sizes = job.sizes[op];
    if (sizes.least == 0) sizes.least = sizes.most = sizes.plain;
    if (sizes.alignment == 0 || !job.random) sizes.alignment = sizes.least;
    job.norandommap |= sizes.alignment != sizes.least;
    // With `bs_is_seq_rand`, each direction takes the sizes of reads and of writes.
    const bool used = job.bs_is_seq_rand ? op != HostOp::trim : job.does[op];
    if (!used) continue;
    const bool trims = op == HostOp::trim && !job.trims_then_writes();
    refuse_job_if(
        sizes.most > (trims ? longest_fio_trim : std::uint64_t{max_request_sectors} * sector_size),
        "bs: a read or write has at most 1 GiB, and a trim 1 TiB");
    if (is_direct(job) || job.is_zbd() || job.does[HostOp::trim]) require_whole_sectors(job, op);
  }
  job.norandommap |= job.distribution.kind != FioDistribution::Kind::uniform;
}

void settle_strides(FioJob& job) {
  if (job.is_zbd()) {
    job.zonerange = 0;
    job.norandommap |= job.write_zone_remainder;
    return;
  }
  refuse_job_if(job.zonemode == "none" && job.zonesize != 0,
                "zonesize: it needs zonemode=strided or zbd");
  refuse_job_if(job.zonemode == "strided" && job.zonesize == 0,
                "zonemode=strided: it needs a zonesize");
  if (job.openfiles > 1) job.zonesize = 0;
  if (job.zonerange == 0 || job.zonesize == 0) job.zonerange = job.zonesize;
}

}  // namespace

bool FioJob::is_paced() const {
  // Trims go with their writes, and a mix turns to whichever direction is not ahead of its rate.
  if (trims_then_writes()) return bytes_per_second(HostOp::write) != 0;
  return std::ranges::all_of(fio_directions,
                             [&](HostOp op) { return !sends(op) || bytes_per_second(op) != 0; });
}

bool FioJob::is_synchronous() const {
  return ioengine.find("sync") != std::string::npos || ioengine == "mmap" || ioengine == "splice" ||
         (ioengine == "null" && iodepth == 1) || (ioengine == "sg" && (direct || sync));
}

bool FioJob::waits_for_trims() const { return !offload && ioengine.ends_with("aio"); }

bool FioJob::uses_page_cache() const {
  return !is_direct(*this) && ioengine != "null" && (does[HostOp::read] || does[HostOp::write]);
}

void FioJob::refuse_if(bool wrong, std::string_view options, std::string_view why) const {
  if (!wrong) return;
  for (const std::string_view option : split(options, ' ')) {
    const auto place = places.find(option);
    if (place == places.end()) continue;
    throw InputError(
        fmt::format("{}: {}: in job {}, {}", place->second, quote(option), quote(name), why));
  }
  throw InputError(fmt::format("job {}: {}", quote(name), why));
}

void FioJob::settle() {
  if (!filenames.empty()) nrfiles = filenames.size();
  refuse_job_if(openfiles != 0 && openfiles < nrfiles,
                "openfiles: fewer than all files are not played");
  refuse_job_if(fsync_on_close && nrfiles > 1, "fsync_on_close: it is played for one file only");
  refuse_job_if(verify_only && does[HostOp::write],
                "verify_only: it is played for jobs that only read");
  refuse_job_if(fdp && dataplacement == "none", "fdp=1 and dataplacement=none exclude each other");
  fdp |= dataplacement == "fdp";
  settle_strides(*this);
  settle_sizes(*this);
  const auto any = [](const PerDirection<std::uint64_t>& rates) {
    return std::ranges::max(rates) != 0;
  };
  refuse_job_if(any(rate) && any(rate_iops), "rate and rate_iops exclude each other");
  refuse_job_if(any(rate_min) && any(rate_iops_min),
                "rate_min and rate_iops_min exclude each other");
  if (runtime == Time{}) time_based = false;
  if (randseed) randrepeat = false;
  if (iodepth_low == 0 || iodepth_low > iodepth) iodepth_low = iodepth;
  if (loops == 0) loops = 1;
  if (ss_duration == Time{}) steadystate = {};
  refuse_job_if(!steadystate.figure.empty() &&
                    (ss_interval < std::chrono::seconds(1) || ss_duration <= ss_interval ||
                     ss_duration % ss_interval != Time{}),
                "steadystate_duration: it is a multiple of the interval, which is at least 1 s");
  refuse_job_if(latency_target != Time{} && latency_window == Time{},
                "latency_target: it needs a latency_window");
}

}  // namespace ssdtlm
