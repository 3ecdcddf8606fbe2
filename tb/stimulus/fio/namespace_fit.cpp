#include "tb/stimulus/fio/namespace_fit.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t most_fio_zones = 1U << 20U;
constexpr std::uint64_t most_fio_placement_ids = 128;

/// The first job on a file decides its zones for all.
using FirstJobs = std::map<std::string, std::shared_ptr<const FioJob>>;

void take_zones_of_namespace(FioJob& job, const FioFile& file, const ZoneLayout& zones) {
  const std::uint64_t size = std::uint64_t{zones.zone_sectors} * sector_size;
  job.refuse_if(!file.is_device, "filename directory nrfiles zonemode",
                "the namespace is zoned, and holds no files; name a device, such as /dev/nvme0n1");
  job.refuse_if(job.zonesize != 0 && job.zonesize != size, "zonesize",
                fmt::format("the namespace's zones have {} bytes (zns.zone_size)", size));
  job.refuse_if(job.does[HostOp::write] && job.uses_page_cache(), "direct buffered zonemode",
                "writes to a zoned device need direct=1");
  job.refuse_if(job.max_open_zones > zones.most_open && !job.ignore_zone_limits, "max_open_zones",
                fmt::format("the namespace allows {} (zns.max_open)", zones.most_open));
  job.zonesize = size;
  job.zonecapacity = std::uint64_t{zones.capacity_sectors} * sector_size;
}

void share_zones(FioJob& job, const FioJob& first) {
  job.refuse_if(job.zonesize != 0 && job.zonesize != first.zonesize, "zonesize",
                fmt::format("job {} has given the file zones of {} bytes", quote(first.name),
                            first.zonesize));
  job.refuse_if(job.max_open_zones != 0 && job.max_open_zones != first.max_open_zones,
                "max_open_zones",
                fmt::format("it holds for all jobs on a device, and is {} for job {}",
                            first.max_open_zones, quote(first.name)));
  job.zonesize = first.zonesize;
  job.zonecapacity = first.zonecapacity;
  job.max_open_zones = first.max_open_zones;
}

void check_zone_options(const FioJob& job) {
  job.refuse_if(job.zonesize == 0, "zonemode",
                "the namespace has no zones (zns.namespaces), and fio needs a zonesize to emulate "
                "them");
  job.refuse_if(job.zonesize % sector_size != 0, "zonesize", "it needs a multiple of 512");
  job.refuse_if(job.zonecapacity % sector_size != 0 || job.zonecapacity > job.zonesize,
                "zonecapacity", "it needs a multiple of 512, up to zonesize");
  job.refuse_if(job.zoneskip.bytes % job.zonesize != 0, "zoneskip",
                fmt::format("it needs a multiple of the zones' {} bytes", job.zonesize));
  constexpr std::string_view sizes = "bssplit bsrange blocksize_range bs blocksize zonemode";
  job.refuse_if(job.bs_is_seq_rand, "bs_is_seq_rand", "it is not played with zonemode=zbd");
  const FioSizes& trims = job.sizes[HostOp::trim];
  job.refuse_if(
      job.does[HostOp::trim] && (trims.least != job.zonesize || trims.most != job.zonesize), sizes,
      fmt::format("a trim resets a zone, so its size must be {} bytes", job.zonesize));
  job.refuse_if(job.does[HostOp::trim] &&
                    (trims.alignment % job.zonesize != 0 ||
                     static_cast<std::uint64_t>(std::abs(job.skip)) % job.zonesize != 0),
                "ba blockalign rw readwrite", "a trim must begin where a zone does");
  if (!job.does[HostOp::write]) return;
  const FioSizes& writes = job.sizes[HostOp::write];
  job.refuse_if(writes.least > job.zonecapacity || writes.most > job.zonesize, sizes,
                fmt::format("a zone holds only {} bytes", job.zonecapacity));
  job.refuse_if(job.job_max_open_zones != 0 && job.max_open_zones == 0, "job_max_open_zones",
                "it needs max_open_zones");
}

void settle_zones(FioJob& job, const FioThreadPlan& thread, const ZoneLayout& zones,
                  const FirstJobs& first_jobs) {
  if (thread.zoned) take_zones_of_namespace(job, thread.files.front(), zones);
  bool is_first = true;
  for (const FioFile& file : thread.files) {
    if (!first_jobs.contains(file.name)) continue;
    share_zones(job, *first_jobs.at(file.name));
    is_first = false;
  }
  if (is_first && thread.zoned && job.max_open_zones == 0 && !job.ignore_zone_limits)
    job.max_open_zones = zones.most_open;
  if (job.zonecapacity == 0) job.zonecapacity = job.zonesize;
  check_zone_options(job);
}

void turn_zones_into_bytes(FioJob& job) {
  for (const auto& [names, amount] : {std::pair{"size", &job.size},
                                      {"io_size io_limit", &job.io_size},
                                      {"offset fileoffset", &job.offset},
                                      {"offset_increment", &job.offset_increment},
                                      {"zoneskip", &job.zoneskip}}) {
    if (amount->zones == 0) continue;
    job.refuse_if(job.zonesize == 0, names, "zones as a unit need a zonemode");
    job.refuse_if(amount->zones > largest_fio_count / job.zonesize, names,
                  "it is above 2^54 bytes");
    *amount = {.bytes = amount->zones * job.zonesize};
  }
}

void settle_placement_ids(FioJob& job, const FdpLayout& fdp) {
  constexpr std::string_view switches = "fdp dataplacement data_placement";
  job.refuse_if(fdp.handles == 0, switches, "the namespace has no placement handles (fdp.handles)");
  job.refuse_if(job.ioengine != "io_uring_cmd" && job.ioengine != "xnvme", switches,
                "fio places data only with ioengine=io_uring_cmd or xnvme");
  const std::uint64_t count = std::uint64_t{fdp.handles} * fdp.groups;
  const auto require_known = [&](std::string_view options, std::uint64_t index) {
    job.refuse_if(index >= count, options,
                  fmt::format("there is no placement identifier {}: the namespace has {} handle(s) "
                              "in {} reclaim group(s), which make 0 to {}",
                              index, fdp.handles, fdp.groups, count - 1));
  };
  for (const std::uint64_t index : job.plids) require_known("plids fdp_pli", index);
  for (const FioSchemeEntry& entry : job.scheme) require_known("dp_scheme", entry.index);
  job.reclaim_groups = fdp.groups;
  if (!job.plids.empty()) return;
  job.plids.resize(std::min(count, most_fio_placement_ids));
  std::iota(job.plids.begin(), job.plids.end(), 0);
}

void narrow_to_zones(const FioJob& job, FioFile& file) {
  // Only a job that reads in order may begin within a zone.
  const bool reads_in_order = !job.random && !job.does[HostOp::write] && !job.does[HostOp::trim];
  const std::uint64_t end = (file.offset + file.size) / job.zonesize * job.zonesize;
  if (!reads_in_order) file.offset = divide_up(file.offset, job.zonesize) * job.zonesize;
  job.refuse_if(end <= file.offset, "size filesize offset fileoffset zonesize zonemode",
                fmt::format("its addresses hold no whole zone of {} bytes", job.zonesize));
  job.refuse_if(end / job.zonesize > most_fio_zones, "zonesize zonemode",
                fmt::format("a file has at most {} zones", most_fio_zones));
  file.size = end - file.offset;
}

/// Whether `holds` for a file of the thread and the same file of another thread that writes zones.
template <class Holds>
bool meets_writer(const FioThreadPlan& thread, const FioThreadPlan& other, Holds holds) {
  if (!other.job->is_zbd() || !other.job->does[HostOp::write]) return false;
  return std::ranges::any_of(other.files, [&](const FioFile& written) {
    return written.name == thread.files.front().name && holds(thread.files.front(), written);
  });
}

}  // namespace

void fit_jobs_to_namespaces(std::vector<FioThreadPlan>& threads, const FioTarget& target) {
  FirstJobs first_jobs;
  for (FioThreadPlan& thread : threads) {
    const DriveShape& space = target.namespaces.at(thread.name_space - 1);
    const auto job = std::make_shared<FioJob>(*thread.job);
    thread.zoned = space.zones.namespaces != 0;
    job->refuse_if(
        thread.zoned && !job->is_zbd() && (job->sends(HostOp::write) || job->does[HostOp::trim]),
        "zonemode rw readwrite",
        "the namespace is zoned, so its writes and trims need zonemode=zbd, or else "
        "host_log.enabled=true");
    if (job->is_zbd()) {
      settle_zones(*job, thread, space.zones, first_jobs);
      for (const FioFile& file : thread.files) first_jobs.try_emplace(file.name, job);
    }
    job->refuse_if(
        job->appends && !(thread.zoned && job->is_zbd() && job->ioengine == "io_uring_cmd"),
        "write_mode", "appends need a zoned namespace, zonemode=zbd and ioengine=io_uring_cmd");
    turn_zones_into_bytes(*job);
    if (job->fdp) settle_placement_ids(*job, space.fdp);
    thread.job = job;
  }
}

void fit_files_to_zones(std::vector<FioThreadPlan>& threads) {
  const auto overlap = [](const FioFile& one, const FioFile& other) {
    return one.offset < other.offset + other.size && other.offset < one.offset + one.size;
  };
  const auto differ = [](const FioFile& one, const FioFile& other) {
    return one.offset != other.offset || one.size != other.size;
  };
  for (auto thread = threads.begin(); thread != threads.end(); ++thread) {
    const FioJob& job = *thread->job;
    if (!job.is_zbd()) continue;
    for (FioFile& file : thread->files) narrow_to_zones(job, file);
    thread->needs_data = thread->zoned && !job.sends(HostOp::write);
    for (auto earlier = threads.begin(); earlier != thread; ++earlier) {
      const bool awaited = earlier->job->name == job.wait_for ||
                           std::any_of(earlier + 1, thread + 1, [&](const FioThreadPlan& between) {
                             return between.job->stonewall && between.clone == 0;
                           });
      if (awaited && meets_writer(*thread, *earlier, overlap)) thread->needs_data = false;
      job.refuse_if(job.does[HostOp::write] && job.zone_reset_threshold != 0 &&
                        earlier->job->zone_reset_threshold != 0 &&
                        meets_writer(*thread, *earlier, differ),
                    "zone_reset_threshold", "all threads that have it must write the same zones");
    }
  }
}

}  // namespace ssdtlm
