#include "tb/stimulus/fio/other_options.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

/// A name that ends in a star stands for all that begin so.
constexpr std::string_view harmless_fio_options =
    // The host's processes, processors and memory.
    "thread threads nice cpumask cpus_allowed* numa_* mem iomem mem_align iomem_align lockmem "
    "hugepage-size uid gid cgroup cgroup_nodelete comm clocksource gtod_* thinktime_spin "
    "gpu_dev_id "
    // The data, which the drive does not compress or compare.
    "zero_buffers refill_buffers scramble_buffers buffer_* dedupe_* verify_interval verify_offset "
    "verify_pattern_interval verify_fatal verify_dump verify_async* verify_state_save "
    "verify_header_seed "
    "verify_write_sequence verifysort* trim_verify_zero "
    // The file system and the page cache.
    "fallocate fadvise_hint invalidate overwrite create_serialize create_fsync create_on_open "
    "allow_file_create allow_mounted_write unlink unlink_each_loop unique_filename sync_file_range "
    "write_barrier uncached thp atomic "
    // A file without a size fills the drive anyway.
    "fill_device fill_fs "
    // How an engine hands requests over. With no time spent in the host, a batch leaves at once.
    "iodepth_batch iodepth_batch_submit iodepth_batch_complete_max hipri* fixedbufs registerfiles "
    "sqthread_poll* nonvectored force_async nowait userspace_reap libaio_vectored cmd_type cdb_len "
    "libblkio_* xnvme_* apptag* pi_act pi_chk "
    // Priorities act in the host's scheduler, and hints in drives that have streams.
    "prio prioclass priohint cmdprio* write_hint "
    // They act only beside an option that is refused.
    "replay_* read_iolog_chunked merge_blktrace_* spr_* trim_backlog* flow_watermark "
    // fio's errors, logs and report.
    "recover_zbd_write_error continue_on_error ignore_error error_dump description write_bw_log "
    "write_lat_log write_iolog "
    "write_iops_log write_hist_log per_job_logs log_* bwavgtime iopsavgtime clat_percentiles "
    "lat_percentiles slat_percentiles block_error_percentiles significant_figures disk_util "
    "disable_* unit_base job_start_clock_id";

struct RefusedFioOptions {
  std::string_view names;
  std::string_view idle_values;  ///< With which they do nothing.
  std::string_view why;
};

constexpr auto refused_fio_options = std::to_array<RefusedFioOptions>({
    {"read_iolog", "", "give the log to --trace"},
    {"sprandom", "0", "precondition.mode=steady ages the drive"},
    {"ramp_size", "0", "ramp_time is"},
    {"exec_prerun exec_postrun profile", "", "ssdtlm runs no other program"},
    {"pre_read file_append opendir lockfile", "0 none", "there is no file system or page cache"},
    {"ioscheduler cgroup_weight", "0 none noop", "there is no scheduler in the host"},
    {"thinkcycles", "0", "give the time as thinktime"},
    {"stream_id", "0", "the drive has no streams"},
    {"md_per_io_size", "0", "the drive's sectors have no metadata"},
    {"num_range", "1", "a trim has one range"},
    {"readfua deac sg_write_mode verify_mode read_mode verify_bytchk "
     "libblkio_write_zeroes_on_trim",
     "0 write read", "the drive has no such command"},
    {"experimental_verify verify_state_load verify_policy trim_percentage", "0 completed",
     "only the plain kinds of verify are"},
});

bool lists_option(std::string_view names, std::string_view option) {
  return std::ranges::any_of(split(names, ' '), [&](std::string_view name) {
    return name.ends_with('*') ? option.starts_with(name.substr(0, name.size() - 1))
                               : option == name;
  });
}

}  // namespace

void pass_over_fio_option(const std::string& option, const FioValue& value,
                          std::vector<std::string> played) {
  for (const auto& [names, idle_values, why] : refused_fio_options) {
    if (!lists_option(names, option)) continue;
    if (!value.empty() && lists_option(idle_values, value.word())) return;
    throw InputError(fmt::format("it is not played; {}", why));
  }
  if (lists_option(harmless_fio_options, option)) return;
  for (const std::string_view name : split(harmless_fio_options, ' ')) played.emplace_back(name);
  throw InputError(fmt::format("fio has no such option for a block device; did you mean {}?",
                               quote(nearest(option, played))));
}

}  // namespace ssdtlm
