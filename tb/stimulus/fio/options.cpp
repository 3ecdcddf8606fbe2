#include "tb/stimulus/fio/options.hpp"

#include <functional>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/fio/other_options.hpp"

namespace ssdtlm {
namespace {

using FioSetter = std::function<void(FioJob&, const FioValue&)>;
using FioValueRef = const FioValue&;

constexpr Time fio_second = std::chrono::seconds(1);
constexpr Time fio_microsecond = std::chrono::microseconds(1);
constexpr std::uint64_t most_fio_files = 4096;
/// fio parts a list at the first of these that it holds.
constexpr std::string_view list_separators = ",:-";

std::uint64_t count_within(FioValueRef value, std::uint64_t least, std::uint64_t most) {
  const std::uint64_t count = value.count();
  if (count < least || count > most)
    throw InputError(fmt::format("{} is not from {} to {}", count, least, most));
  return count;
}

std::uint64_t request_bytes(FioValueRef value) {
  return count_within(value, 1, std::uint64_t{1} << 40U);
}

/// Names with colons between them. A backslash keeps a colon within a name.
std::vector<std::string> names_in(FioValueRef value) {
  std::vector<std::string> names;
  const std::string text = boost::replace_all_copy(std::string(value.text()), "\\:", "\n");
  for (const std::string_view name : split(text, ':')) {
    if (!name.empty()) names.push_back(boost::replace_all_copy(std::string(name), "\n", ":"));
  }
  return names;
}

/// As in fio, they are added to those of the global section.
void add_filenames(FioJob& job, FioValueRef value) {
  for (std::string& name : names_in(value)) job.filenames.push_back(std::move(name));
  if (job.filenames.size() > most_fio_files)
    throw InputError(fmt::format("a job has at most {} files", most_fio_files));
}

void set_rw(FioJob& job, FioValueRef value) {
  const auto [pattern, step] = value.halves(':');
  job.rw = pattern.one_of(
      "read write trim rw readwrite trimwrite randread randwrite randtrim randrw randtrimwrite");
  job.random = job.rw.starts_with("rand");
  for (const HostOp op : fio_directions) {
    job.does[op] = job.rw.find(name_of(op)) != std::string::npos ||
                   (op != HostOp::trim && job.rw.ends_with("rw"));
  }
  job.run_length = job.random && !step.empty() ? count_within(step, 1, UINT32_MAX) : 1;
  job.skip = job.random || step.empty() ? 0 : step.signed_count();
}

void set_range(FioSizes& sizes, FioValueRef value) {
  const std::vector<FioValue> ends = value.parts("-:");
  if (ends.size() != 2) throw InputError(quote(value.text()) + " is no range, such as 4k-64k");
  std::tie(sizes.least, sizes.most) = std::minmax({request_bytes(ends[0]), request_bytes(ends[1])});
}

/// Sizes without a percentage share what is left, in whole percents.
void set_split(FioSizes& sizes, FioValueRef value) {
  sizes.split.clear();
  std::uint64_t given = 0;
  for (FioValueRef part : value.require_parts(":", 64)) {
    if (part.empty()) break;
    const auto [bytes, percent] = part.halves('/');
    sizes.split.push_back({request_bytes(bytes), percent.empty() ? 0 : percent.percentage()});
    given += sizes.split.back().percent;
  }
  if (sizes.split.empty()) throw InputError("it needs a size");
  const auto open =
      static_cast<std::uint64_t>(std::ranges::count(sizes.split, 0, &FioSizes::Share::percent));
  if (given > 100 && open != 0) throw InputError("its percentages add up to more than 100");
  for (FioSizes::Share& share : sizes.split) {
    if (share.percent == 0) share.percent = (100 - given) / open;
  }
  std::ranges::stable_sort(sizes.split, {}, &FioSizes::Share::percent);
  const auto [least, most] = std::ranges::minmax(sizes.split, {}, &FioSizes::Share::bytes);
  sizes.least = least.bytes;
  sizes.most = most.bytes;
}

void set_skew(FioDistribution& distribution, const std::string& name, FioValueRef value) {
  using Kind = FioDistribution::Kind;
  const auto [shape, centre] = value.halves(':');
  distribution.kind = name == "zipf" ? Kind::zipf : name == "pareto" ? Kind::pareto : Kind::normal;
  const double usual = name == "zipf" ? 1.1 : name == "pareto" ? 0.2 : 0;
  const double given = distribution.shape = shape.empty() ? usual : shape.number();
  if (name == "zipf" && (given == 1 || given > 100))
    throw InputError("theta is up to 100, and not 1");
  if (name == "pareto" && (given == 0 || given >= 1)) throw InputError("h lies between 0 and 1");
  if (name == "normal" && given >= 100) throw InputError("the deviation is below 100");
  if (!centre.empty() && distribution.centre.emplace(centre.number()) > 1)
    throw InputError("the centre is from 0 to 1");
}

void set_distribution(FioJob& job, FioValueRef value) {
  const auto halves = value.halves(':');
  const std::string name = halves[0].one_of("random zipf pareto normal zoned zoned_abs sequence");
  FioDistribution& distribution = job.distribution = {};
  if (name == "sequence") {
    distribution.kind = FioDistribution::Kind::sequence;
    for (FioValueRef block : halves[1].parts(","))
      distribution.sequence.push_back(count_within(block, 0, UINT32_MAX));
  } else if (name.starts_with("zoned")) {
    distribution.kind = FioDistribution::Kind::zoned;
    Zones::ReadSize bytes;
    if (name == "zoned_abs")
      bytes = [&](std::string_view size) { return value.like(size).count(); };
    halves[1].by_direction(",", [&](HostOp op, FioValueRef zones) {
      distribution.zones[op] = Zones(zones.text(), bytes);
    });
  } else if (name != "random") {
    set_skew(distribution, name, halves[1]);
  }
}

void set_steady_goal(FioJob& job, FioValueRef value) {
  const auto [criterion, limit] = value.halves(':');
  const std::string name = criterion.one_of("iops iops_slope bw bw_slope lat lat_slope");
  FioSteadyGoal& goal = job.steadystate;
  goal = {name.substr(0, name.find('_')), name.ends_with("slope"), limit.text().ends_with('%')};
  if (goal.relative || goal.figure == "iops") {
    goal.limit = limit.halves('%')[0].number();
  } else {
    goal.limit = goal.figure == "bw" ? static_cast<double>(limit.count())
                                     : to_ns(limit.time(fio_microsecond));
  }
}

void set_engine(FioJob& job, FioValueRef value) {
  constexpr std::string_view engines =
      "sync psync vsync pvsync pvsync2 mmap splice libaio posixaio windowsaio solarisaio io_uring "
      "io_uring_cmd sg libblkio xnvme null";
  job.ioengine = value.word() == "aio" ? "libaio" : value.word();
  if (std::ranges::count(split(engines, ' '), job.ioengine) == 0) {
    throw InputError(fmt::format("{} is none of the engines for a file or block device: {}",
                                 quote(value.text()), engines));
  }
}

/// "0,2-4", which fio sorts.
void set_placement_ids(FioJob& job, FioValueRef value) {
  constexpr std::size_t most = 128;
  job.plids.clear();
  for (FioValueRef part : value.require_parts(",", most)) {
    const std::vector<FioValue> ends = part.require_parts("-", 2);
    const std::uint64_t first = count_within(ends.front(), 0, UINT16_MAX);
    const std::uint64_t last = count_within(ends.back(), first, UINT16_MAX);
    if (job.plids.size() + last - first >= most)
      throw InputError(fmt::format("fio takes at most {}", most));
    for (std::uint64_t index = first; index <= last; ++index) job.plids.push_back(index);
  }
  std::ranges::sort(job.plids);
}

// The setters of plain options, by the type of their member.

FioSetter setter(bool FioJob::*member) {
  return [=](FioJob& job, FioValueRef value) { job.*member = value.flag(); };
}
FioSetter setter(std::string FioJob::*member) {
  return [=](FioJob& job, FioValueRef value) { job.*member = value.text(); };
}
FioSetter setter(FioAmount FioJob::*member) {
  return [=](FioJob& job, FioValueRef value) { job.*member = value.amount(); };
}
FioSetter setter(std::optional<std::uint64_t> FioJob::*member) {
  return [=](FioJob& job, FioValueRef value) { job.*member = value.count(); };
}
FioSetter setter(std::uint64_t FioJob::*member, std::uint64_t least = 0,
                 std::uint64_t most = UINT64_MAX) {
  return [=](FioJob& job, FioValueRef value) { job.*member = count_within(value, least, most); };
}
FioSetter share_setter(double FioJob::*member) {
  return [=](FioJob& job, FioValueRef value) {
    job.*member = value.number();
    if (job.*member > 1) throw InputError("it is from 0 to 1");
  };
}
FioSetter setter(Time FioJob::*member, Time unit) {
  return [=](FioJob& job, FioValueRef value) { job.*member = value.time(unit); };
}
FioSetter setter(std::string FioJob::*member, std::string_view choices) {
  return [=](FioJob& job, FioValueRef value) { job.*member = value.one_of(choices); };
}
/// True for all of the choices but the first `false_ones`.
FioSetter setter(bool FioJob::*member, std::string_view choices, std::ptrdiff_t false_ones = 1) {
  return [=](FioJob& job, FioValueRef value) {
    const std::vector<std::string_view> words = split(choices, ' ');
    job.*member = std::ranges::find(words, value.one_of(choices)) - words.begin() >= false_ones;
  };
}
template <class Value, class Take>
FioSetter for_directions(PerDirection<Value> FioJob::*member, Take take,
                         std::string_view separators = list_separators) {
  return [=](FioJob& job, FioValueRef value) {
    value.by_direction(separators,
                       [&](HostOp op, FioValueRef part) { take((job.*member)[op], part); });
  };
}
FioSetter setter(PerDirection<std::uint64_t> FioJob::*member) {
  return for_directions(member,
                        [](std::uint64_t& count, FioValueRef part) { count = part.count(); });
}

/// By names with blanks between them: an option, and its aliases.
using FioSetters = std::vector<std::pair<std::string_view, FioSetter>>;

FioSetters options_of_threads_and_files() {
  return {
      {"name", setter(&FioJob::name)},
      {"numjobs", setter(&FioJob::numjobs, 1)},
      {"stonewall wait_for_previous", setter(&FioJob::stonewall)},
      {"new_group", setter(&FioJob::new_group)},
      {"wait_for", setter(&FioJob::wait_for)},
      {"startdelay",
       [](FioJob& job, FioValueRef value) {
         const std::vector<FioValue> ends = value.require_parts(list_separators, 2);
         job.startdelay = {ends.front().time(fio_second), ends.back().time(fio_second)};
         std::ranges::sort(job.startdelay);
       }},
      {"exitall", setter(&FioJob::exitall)},
      {"exitall_on_error", setter(&FioJob::exitall_on_error)},
      {"exit_what", setter(&FioJob::exit_what, "group stonewall all")},

      {"filename", add_filenames},
      {"directory", [](FioJob& job, FioValueRef value) { job.directories = names_in(value); }},
      {"filename_format", setter(&FioJob::filename_format)},
      {"filetype", setter(&FioJob::on_device, "none file block char", 2)},
      {"nrfiles nr_files", setter(&FioJob::nrfiles, 1, most_fio_files)},
      {"openfiles", setter(&FioJob::openfiles)},
      {"file_service_type",
       [](FioJob& job, FioValueRef value) {
         const auto [service, turn] = value.halves(':');
         job.file_service = service.one_of("roundrobin sequential random");
         job.file_turn = turn.empty() ? 1 : count_within(turn, 1, UINT32_MAX);
       }},
      {"size", setter(&FioJob::size)},
      {"io_size io_limit", setter(&FioJob::io_size)},
      {"offset fileoffset", setter(&FioJob::offset)},
      {"offset_increment", setter(&FioJob::offset_increment)},
      {"offset_align", setter(&FioJob::offset_align)},
      {"filesize",
       [](FioJob& job, FioValueRef value) {
         const std::vector<FioValue> ends = value.require_parts(list_separators, 2);
         job.filesize = {ends.front().count(), ends.back().count()};
         std::ranges::sort(job.filesize);
       }},
      {"create_only", setter(&FioJob::create_only)},
  };
}

FioSetters options_of_requests() {
  return {
      {"rw readwrite", set_rw},
      {"rw_sequencer", setter(&FioJob::identical_runs, "sequential identical")},
      {"rwmixread", [](FioJob& job, FioValueRef value) { job.rwmixread = value.percentage(); }},
      {"rwmixwrite",
       [](FioJob& job, FioValueRef value) { job.rwmixread = 100 - value.percentage(); }},
      {"bs blocksize",
       for_directions(&FioJob::sizes, [](FioSizes& sizes,
                                         FioValueRef part) { sizes.plain = request_bytes(part); })},
      {"ba blockalign", for_directions(&FioJob::sizes,
                                       [](FioSizes& sizes, FioValueRef part) {
                                         sizes.alignment = request_bytes(part);
                                       })},
      {"bsrange blocksize_range", for_directions(&FioJob::sizes, set_range, ",")},
      {"bssplit", for_directions(&FioJob::sizes, set_split, ",")},
      {"bs_unaligned blocksize_unaligned", setter(&FioJob::bs_unaligned)},
      {"bs_is_seq_rand", setter(&FioJob::bs_is_seq_rand)},
      {"percentage_random", for_directions(&FioJob::percentage_random,
                                           [](std::uint64_t& percent, FioValueRef part) {
                                             percent = part.percentage();
                                           })},
      {"random_distribution", set_distribution},
      {"random_sequence_stride", setter(&FioJob::random_sequence_stride)},
      {"random_generator", setter(&FioJob::lfsr, "tausworthe tausworthe64 lfsr", 2)},
      {"norandommap", setter(&FioJob::norandommap)},
      {"softrandommap", setter(&FioJob::softrandommap)},
      {"randrepeat allrandrepeat", setter(&FioJob::randrepeat)},
      {"randseed", setter(&FioJob::randseed)},
  };
}

FioSetters options_of_zones_and_placement() {
  constexpr std::uint64_t most_open_zones = 4096;
  return {
      {"zonemode", setter(&FioJob::zonemode, "none strided zbd")},
      {"zonesize", setter(&FioJob::zonesize)},
      {"zonerange", setter(&FioJob::zonerange)},
      {"zoneskip",
       [](FioJob& job, FioValueRef value) {
         job.zoneskip = value.amount();
         if (job.zoneskip.percent != 0) throw InputError("it takes no percentage");
       }},
      {"zonecapacity", setter(&FioJob::zonecapacity)},
      {"max_open_zones", setter(&FioJob::max_open_zones, 0, most_open_zones)},
      {"job_max_open_zones", setter(&FioJob::job_max_open_zones, 0, most_open_zones)},
      {"ignore_zone_limits", setter(&FioJob::ignore_zone_limits)},
      {"read_beyond_wp", setter(&FioJob::read_beyond_wp)},
      {"write_zone_remainder", setter(&FioJob::write_zone_remainder)},
      {"write_mode", setter(&FioJob::appends, "write zone_append")},
      {"zone_reset_threshold", share_setter(&FioJob::zone_reset_threshold)},
      {"zone_reset_frequency", share_setter(&FioJob::zone_reset_frequency)},

      {"fdp", setter(&FioJob::fdp)},
      {"dataplacement data_placement",
       [](FioJob& job, FioValueRef value) {
         job.dataplacement = value.one_of("none fdp streams");
         if (job.dataplacement == "streams")
           throw InputError("the drive has no streams; fdp is played");
       }},
      {"plid_select fdp_pli_select", setter(&FioJob::plid_select, "roundrobin random scheme")},
      {"plids fdp_pli", set_placement_ids},
      {"dp_scheme", setter(&FioJob::dp_scheme)},
  };
}

FioSetters options_of_flushes_and_verify() {
  return {
      {"direct", setter(&FioJob::direct)},
      {"buffered", [](FioJob& job, FioValueRef value) { job.direct = !value.flag(); }},
      {"sync", setter(&FioJob::sync, "none 0 sync 1 dsync", 2)},
      {"writefua", setter(&FioJob::writefua)},
      {"fsync", setter(&FioJob::fsync)},
      {"fdatasync", setter(&FioJob::fdatasync)},
      {"end_fsync", setter(&FioJob::end_fsync)},
      {"end_syncfs", setter(&FioJob::end_syncfs)},
      {"fsync_on_close", setter(&FioJob::fsync_on_close)},
      {"verify",
       [](FioJob& job, FioValueRef value) {
         job.verify =
             value.one_of(
                 "0 md5 crc64 crc32 crc32c-intel crc32c crc16 crc7 sha1 sha256 sha512 sha3-224 "
                 "sha3-256 sha3-384 sha3-512 xxhash meta pattern pattern_hdr null") != "0";
         job.names_verify = true;
       }},
      {"verify_pattern",
       [](FioJob& job, FioValueRef /*value*/) { job.verify |= !job.names_verify; }},
      {"do_verify", setter(&FioJob::do_verify)},
      {"verify_only", setter(&FioJob::verify_only)},
      {"verify_backlog", setter(&FioJob::verify_backlog)},
      {"verify_backlog_batch", setter(&FioJob::verify_backlog_batch)},
  };
}

FioSetters options_of_time_and_report() {
  return {
      {"loops", setter(&FioJob::loops, 0, UINT32_MAX)},
      {"number_ios", setter(&FioJob::number_ios)},
      {"runtime timeout", setter(&FioJob::runtime, fio_second)},
      {"ramp_time", setter(&FioJob::ramp_time, fio_second)},
      {"time_based", setter(&FioJob::time_based)},
      {"steadystate ss", set_steady_goal},
      {"steadystate_duration ss_dur", setter(&FioJob::ss_duration, fio_second)},
      {"steadystate_ramp_time ss_ramp", setter(&FioJob::ss_ramp_time, fio_second)},
      {"steadystate_check_interval ss_interval", setter(&FioJob::ss_interval, fio_second)},

      {"ioengine", set_engine},
      {"iodepth", setter(&FioJob::iodepth, 1, 65'536)},
      {"iodepth_low", setter(&FioJob::iodepth_low)},
      {"iodepth_batch_complete_min iodepth_batch_complete",
       setter(&FioJob::iodepth_batch_complete)},
      {"io_submit_mode", setter(&FioJob::offload, "inline offload")},
      {"serialize_overlap", setter(&FioJob::serialize_overlap)},
      {"rate", setter(&FioJob::rate)},
      {"rate_iops", setter(&FioJob::rate_iops)},
      {"rate_min ratemin", setter(&FioJob::rate_min)},
      {"rate_iops_min", setter(&FioJob::rate_iops_min)},
      {"rate_process", setter(&FioJob::poisson, "linear poisson")},
      {"rate_cycle ratecycle", setter(&FioJob::rate_cycle_ms, 0, UINT32_MAX)},
      {"rate_ignore_thinktime", setter(&FioJob::rate_ignore_thinktime)},
      {"thinktime", setter(&FioJob::thinktime, fio_microsecond)},
      {"thinktime_iotime", setter(&FioJob::thinktime_iotime, fio_second)},
      {"thinktime_blocks", setter(&FioJob::thinktime_blocks)},
      {"thinktime_blocks_type", setter(&FioJob::thinks_after_issue, "complete issue")},
      {"flow", setter(&FioJob::flow, 0, 1000)},
      {"flow_id", setter(&FioJob::flow_id)},
      {"flow_sleep", setter(&FioJob::flow_sleep_us, 0, UINT32_MAX)},
      {"max_latency",
       for_directions(&FioJob::max_latency,
                      [](Time& time, FioValueRef part) { time = part.time(fio_microsecond); })},
      {"latency_target", setter(&FioJob::latency_target, fio_microsecond)},
      {"latency_window", setter(&FioJob::latency_window, fio_microsecond)},
      {"latency_percentile",
       [](FioJob& job, FioValueRef value) { job.latency_percentile = value.number(); }},
      {"latency_run", setter(&FioJob::latency_run)},

      {"group_reporting", setter(&FioJob::group_reporting)},
      {"stats", setter(&FioJob::stats)},
      {"unified_rw_reporting", setter(&FioJob::unified_rw_reporting, "none mixed both 0 1 2")},
      {"percentile_list",
       [](FioJob& job, FioValueRef value) {
         job.percentile_list.clear();
         for (FioValueRef part : value.require_parts(":", 20)) {
           if (job.percentile_list.emplace_back(part.number()) > 100)
             throw InputError("it is above 100");
         }
       }},
  };
}

void apply_fio_line(const FioLine& line, FioJob& job, std::uint64_t kb_base) {
  static const std::map<std::string_view, FioSetter> setters = [] {
    std::map<std::string_view, FioSetter> by_name;
    for (const FioSetters& group :
         {options_of_threads_and_files(), options_of_requests(), options_of_zones_and_placement(),
          options_of_flushes_and_verify(), options_of_time_and_report()}) {
      for (const auto& [names, set] : group) {
        for (const std::string_view name : split(names, ' ')) by_name.emplace(name, set);
      }
    }
    return by_name;
  }();
  const FioValue value(line.value, kb_base);
  job.places[line.option] = line.place;
  if (setters.contains(line.option)) return setters.at(line.option)(job, value);
  // The one option of an engine that names what is addressed.
  if (line.option == "libblkio_path") job.on_device = true;
  std::vector<std::string> played;
  played.reserve(setters.size());
  for (const auto& [name, set] : setters) played.emplace_back(name);
  pass_over_fio_option(line.option, value, std::move(played));
}

}  // namespace

void apply_fio_section(const FioSection& section, FioJob& job, std::uint64_t& kb_base) {
  // `kb_base` holds for the whole of its section.
  for (const bool base : {true, false}) {
    for (const FioLine& line : section.lines) {
      if ((line.option == "kb_base") != base) continue;
      try {
        if (base) kb_base = FioValue(line.value).one_of("1024 1000") == "1000" ? 1000 : 1024;
        if (!base) apply_fio_line(line, job, kb_base);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}: {}", line.place, quote(line.option), error.what()));
      }
    }
  }
}

}  // namespace ssdtlm
