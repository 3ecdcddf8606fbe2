#include "tb/stimulus/workload/fio_job.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/stimulus/workload/fio_file.hpp"
#include "tb/stimulus/workload/size_mix.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t most_clones = 256;

/// One of the `numjobs` threads of a job, or all of them as one, on its way into `workload.*`.
class FioThread {
 public:
  FioThread(FioJob& job, std::uint64_t clone, std::uint64_t folded, std::uint64_t capacity)
      : job_(&job), folded_(folded) {
    translate_pattern();
    translate_sizes();
    if (random_) translate_addresses();
    const auto whole_sectors = [](std::uint64_t bytes) { return bytes - bytes % sector_size; };
    const std::uint64_t increment = job.amount("offset_increment", capacity).value_or(0);
    offset = whole_sectors(job.amount("offset", capacity).value_or(0) + clone * increment);
    size = whole_sectors(job.amount("size", capacity).value_or(0));
    // As in fio, a thread that names no file has one of its own.
    file = job.text("filename").value_or(size == 0 ? "" : fmt::format("{}.{}", job.name, clone));
    translate_pace();
    translate_length(capacity);
    if (size == 0) return;
    // Threads that are played as one cover what all of them would.
    const std::uint64_t others = (folded - 1) * (job.text("filename") ? increment : size);
    size += whole_sectors(std::min(others, ~size));
    values["span"] = fmt::format("{}B", size);
  }

  std::map<std::string, std::string> values;  ///< By key, without "workload.".
  std::string file;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

 private:
  void give(const std::string& key, double value) { values[key] = fmt::format("{}", value); }

  double percentage(const std::string& option, std::string_view value) {
    const std::uint64_t percent = job_->to_amount(option, value, 100);
    if (percent > 100) throw InputError(fmt::format("{}: {} is above 100", option, percent));
    return static_cast<double>(percent) / 100;
  }

  /// The part of "reads,writes,trims" for reads or writes. The last part given holds for the rest.
  std::string part_for(const std::string& option, bool writes) {
    const std::string value = job_->text(option).value_or("");
    const auto parts = split(value, ',');
    return parts.empty() ? "" : std::string(trim(writes && parts.size() > 1 ? parts[1] : parts[0]));
  }

  void translate_pattern() {
    std::string pattern = job_->text("rw").value_or("read");
    if (const std::size_t colon = pattern.find(':'); colon != std::string::npos) {
      pattern.resize(colon);
      job_->give_back("rw");
    }
    if (pattern == "readwrite") pattern = "rw";
    if (pattern == "trim" || pattern == "randtrim") {
      pattern.replace(pattern.size() - 4, 4, "write");
      trims_ = true;
    }
    const std::vector<std::string> known{"read",     "write",     "trim",     "rw",
                                         "randread", "randwrite", "randtrim", "randrw"};
    if (std::ranges::count(known, pattern) == 0)
      throw InputError("rw: " + unknown_choice(pattern, known));
    values["pattern"] = pattern;
    random_ = pattern.starts_with("rand");
    reads_ = pattern.ends_with("read") ? 1 : 0;
    const auto read_mix = job_->text("rwmixread");
    const auto write_mix = job_->text("rwmixwrite");
    if (pattern.ends_with("rw")) {
      reads_ = write_mix ? 1 - percentage("rwmixwrite", *write_mix)
                         : percentage("rwmixread", read_mix.value_or("50"));
      give("read_fraction", reads_);
    }
    if (trims_) give("trim_fraction", 1);
    if (const std::uint64_t period = job_->amount("fsync").value_or(0); period != 0 && !trims_) {
      flushes_each_ = (1 - reads_) / static_cast<double>(period);
      give("flush_fraction", flushes_each_ / (1 + flushes_each_));
    }
    if (job_->flag("sync") && job_->text("sync") != "none") give("fua_fraction", 1);
  }

  std::string request_bytes(const std::string& option, std::string_view value) {
    const std::uint64_t bytes = job_->to_amount(option, value);
    if (bytes % sector_size != 0) {
      throw InputError(fmt::format("{}: fio reads {} as {} bytes, which is no multiple of 512",
                                   option, quote(value), bytes));
    }
    return fmt::format("{}B", bytes);
  }

  std::string split_sizes(const std::string& given) {
    std::vector<std::pair<std::string, std::optional<double>>> shares;
    double left = 1;
    double open = 0;
    for (const std::string_view part : split(given, ':')) {
      const std::size_t slash = std::min(part.find('/'), part.size());
      shares.emplace_back(request_bytes("bssplit", part.substr(0, slash)), std::nullopt);
      if (slash + 1 >= part.size()) {
        ++open;
      } else {
        left -= shares.back().second.emplace(percentage("bssplit", part.substr(slash + 1)));
      }
    }
    if (left < -1e-9) throw InputError("bssplit: its percentages add up to more than 100");
    std::vector<std::string> sizes;
    sizes.reserve(shares.size());
    for (const auto& [bytes, share] : shares) {
      sizes.push_back(fmt::format("{}:{}", bytes, share ? *share : std::max(left, 0.0) / open));
    }
    return join(sizes, ",");
  }

  std::string sizes_for(bool writes) {
    const std::string plain = part_for("bs", writes);
    const std::string range = part_for("bsrange", writes);
    if (const std::string mix = part_for("bssplit", writes); !mix.empty()) return split_sizes(mix);
    if (range.empty()) return request_bytes("bs", plain.empty() ? "4096" : plain);
    const std::size_t dash = range.find_first_of("-:");
    return request_bytes("bsrange", range.substr(0, dash)) + '-' +
           request_bytes("bsrange", range.substr(dash + 1));
  }

  void translate_sizes() {
    const SizeMix read_sizes("bs", values["sizes"] = sizes_for(false));
    const SizeMix write_sizes("bs", values["write_sizes"] = sizes_for(true));
    mean_bytes_ = sector_size * (reads_ * read_sizes.mean() + (1 - reads_) * write_sizes.mean());
  }

  void translate_addresses() {
    if (const std::string align = part_for("blockalign", reads_ == 0); !align.empty()) {
      values["alignment"] = request_bytes("blockalign", align);
    }
    for (const bool writes : {false, true}) {
      const std::string share = part_for("percentage_random", writes);
      if (share.empty()) continue;
      give(writes ? "sequential_writes" : "sequential_reads",
           std::min(0.9999, 1 - percentage("percentage_random", share)));
    }
    const std::string option = "random_distribution";
    const std::string given = job_->text(option).value_or("random");
    const auto parts = split(given, ':');
    if (parts.size() == 2 && parts[0] == "zipf") {
      values["distribution"] = "zipf";
      values["zipf_theta"] = parts[1];
    } else if (parts.size() == 3 && parts[0] == "zoned" && split(parts[1], '/').size() == 2) {
      values["distribution"] = "hot-cold";
      give("hot_share", percentage(option, split(parts[1], '/')[0]));
      give("hot_space", percentage(option, split(parts[1], '/')[1]));
    } else if (given != "random") {
      job_->give_back(option);
    }
  }

  /// fio caps reads and writes each, and keeps the mix, so the tighter cap sets the pace.
  void translate_pace() {
    for (const bool writes : {false, true}) {
      const std::string cap = part_for("rate_iops", writes);
      const double share = writes ? 1 - reads_ : reads_;
      if (cap.empty() || share == 0) continue;
      const double total = static_cast<double>(job_->to_amount("rate_iops", cap)) / share;
      if (total > 0) iops_ = iops_ == 0 ? total : std::min(iops_, total);
    }
    const std::string engine = job_->text("ioengine").value_or("psync");
    if (iops_ > 0) {
      values["arrivals"] = job_->text("rate_process") == "poisson" ? "poisson" : "fixed";
      give("iops", iops_ * static_cast<double>(folded_) * (1 + flushes_each_));
      return;
    }
    // A synchronous engine has one request outstanding, whatever the depth.
    const bool blocks = engine.ends_with("sync") || engine == "pvsync2" || engine == "mmap";
    values["arrivals"] = "closed";
    values["queue_depth"] =
        std::to_string(folded_ * (blocks ? 1 : job_->amount("iodepth").value_or(1)));
  }

  /// Gives no count where fio's depends on the drive's speed, or on its size alone.
  void translate_length(std::uint64_t capacity) {
    std::optional<double> transfers;
    const auto at_most = [&](double count) {
      transfers = std::min(transfers.value_or(count), count);
    };
    const double seconds = seconds_of(job_->text("runtime").value_or("0"));
    if (!job_->flag("time_based") || seconds == 0) {
      const auto loops = static_cast<double>(job_->amount("loops").value_or(1));
      const std::uint64_t pass =
          size == 0 && seconds > 0 ? capacity - std::min(offset, capacity) : size;
      if (const std::uint64_t bytes = job_->amount("io_size", size).value_or(pass); bytes != 0) {
        at_most(loops * static_cast<double>(bytes) / mean_bytes_);
      }
      if (const std::uint64_t count = job_->amount("number_ios").value_or(0); count != 0) {
        at_most(loops * static_cast<double>(count));
      }
    }
    if (seconds > 0 && iops_ > 0) at_most(iops_ * seconds);
    if (seconds > 0 && iops_ == 0) values["duration"] = fmt::format("{:.6f}s", seconds);
    if (transfers) {
      give("requests", std::max(1.0, std::round(*transfers * static_cast<double>(folded_) *
                                                (1 + flushes_each_))));
    }
  }

  double seconds_of(std::string_view time) {
    static const std::map<std::string_view, double> units{
        {"", 1},      {"s", 1},       {"sec", 1}, {"us", 1e-6}, {"usec", 1e-6},
        {"ms", 1e-3}, {"msec", 1e-3}, {"m", 60},  {"h", 3600},  {"d", 86400}};
    const std::size_t end = std::min(time.find_first_not_of("0123456789"), time.size());
    const auto unit = units.find(time.substr(end));
    if (unit == units.end()) throw InputError("runtime: " + quote(time) + " is no time");
    return static_cast<double>(job_->to_amount("runtime", time.substr(0, end))) * unit->second;
  }

  FioJob* job_;
  std::uint64_t folded_;  ///< The threads that it stands for.
  bool random_ = false;
  bool trims_ = false;
  double reads_ = 0;
  double flushes_each_ = 0;  ///< For each transfer.
  double mean_bytes_ = 0;
  double iops_ = 0;
};

/// Whether stonewalls put the jobs one after another.
bool run_in_turn(std::vector<FioJob>& jobs) {
  std::size_t walls = 0;
  for (FioJob& job : jobs) walls += job.flag("stonewall") && &job != &jobs.front() ? 1 : 0;
  if (walls != 0 && walls + 1 != jobs.size()) {
    throw InputError(
        "stonewall: either all jobs run at once, or each waits for the one before; "
        "put each group into a file of its own");
  }
  return walls != 0;
}

/// Lays the threads' files one after another on the drive.
void place_files(std::vector<std::pair<FioJob*, FioThread>>& threads) {
  std::map<std::string, std::uint64_t> lengths;
  for (const auto& [job, thread] : threads) {
    lengths[thread.file] = std::max(lengths[thread.file], thread.offset + thread.size);
  }
  std::map<std::string, std::uint64_t> starts;
  std::uint64_t end = 0;
  for (auto& [job, thread] : threads) {
    if (thread.size == 0 && lengths.size() > 1) {
      throw InputError("job " + quote(job->name) + ": with several files, each needs a size");
    }
    if (starts.emplace(thread.file, end).second) end += lengths[thread.file];
    thread.values["offset"] = fmt::format("{}B", starts[thread.file] + thread.offset);
  }
}

template <class Action>
void in_job(const FioJob& job, Action action) {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("job {}: {}", quote(job.name), error.what()));
  }
}

}  // namespace

std::vector<std::string> apply_fio_jobs(Settings& settings, std::string_view text,
                                        std::uint64_t capacity) {
  std::vector<FioJob> jobs = read_fio_jobs(text);
  const bool in_turn = run_in_turn(jobs);
  std::vector<std::pair<FioJob*, FioThread>> threads;
  std::vector<std::string> warnings;
  for (FioJob& job : jobs) {
    in_job(job, [&] {
      const std::uint64_t clones = job.amount("numjobs").value_or(1);
      if (clones == 0 || threads.size() + clones > most_clones) {
        throw InputError(fmt::format("numjobs: a file has from 1 to {} threads", most_clones));
      }
      for (std::uint64_t clone = 0; clone < (in_turn ? 1 : clones); ++clone) {
        threads.emplace_back(&job, FioThread(job, clone, in_turn ? clones : 1, capacity));
      }
      const auto warn = [&](const std::string& what) {
        warnings.push_back(fmt::format("fio job {}: {}.", quote(job.name), what));
      };
      if (in_turn && clones > 1) warn("its threads are played as one, with their depths added up");
      const auto& values = threads.back().second.values;
      if (!values.contains("requests") && !values.contains("duration")) {
        warn("it has no fixed length, so each thread makes workload.requests requests");
      }
      if (!job.flag("direct")) warn("no page cache is modelled, so it runs as with direct=1");
      if (const auto rest = job.unused(); !rest.empty()) warn("not modelled: " + join(rest, ", "));
    });
  }
  place_files(threads);
  for (std::size_t place = 0; place < threads.size(); ++place) {
    const FioJob& job = *threads[place].first;
    const std::string entry = fmt::format("{}.{}.", in_turn ? "phases" : "flows", place);
    const auto clones = std::ranges::equal_range(
        threads, &job, {}, [](const auto& thread) -> const FioJob* { return thread.first; });
    const auto clone = threads.begin() + static_cast<std::ptrdiff_t>(place) - clones.begin();
    if (!in_turn)
      settings.set(entry + "name",
                   clones.size() == 1 ? job.name : fmt::format("{}.{}", job.name, clone));
    in_job(job, [&] {
      for (const auto& [key, value] : threads[place].second.values) {
        settings.set(fmt::format("{}workload.{}", entry, key), value);
      }
    });
  }
  return warnings;
}

}  // namespace ssdtlm
