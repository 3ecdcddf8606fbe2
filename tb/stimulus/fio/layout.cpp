#include "tb/stimulus/fio/layout.hpp"

#include <map>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t file_system_block = 4096;
constexpr std::size_t most_fio_files_in_all = 65'536;
/// What jobs address that give neither a name nor a size: they leave it to fio's command line.
const std::string unnamed_device = "/dev/";
/// The volume of the plain files.
const std::string file_system;

bool names_device(std::string_view name) {
  const bool is_memory =
      name.starts_with("/dev/shm/") || name == "/dev/null" || name == "/dev/zero";
  return (name.starts_with("/dev/") && !is_memory) || name.starts_with(R"(\\.\)");
}

bool gives_a_length(const FioJob& job) {
  return job.size.bytes + job.size.zones != 0 || job.filesize[0] != 0;
}

std::vector<std::string> names_of_files(const FioThreadPlan& thread, bool drive_has_zones) {
  const FioJob& job = *thread.job;
  std::vector<std::string> names = job.filenames;
  if (names.empty() && names_device(job.section)) return {job.section};
  const bool anonymous = job.directories.empty() && job.nrfiles == 1 &&
                         (!gives_a_length(job) || (job.is_zbd() && drive_has_zones));
  if (names.empty() && (job.on_device || anonymous)) return {unnamed_device};
  while (names.size() < job.nrfiles) {
    std::string name = boost::replace_all_copy(job.filename_format, "$jobname", job.section);
    boost::replace_all(name, "$jobnum", std::to_string(thread.clone));
    names.push_back(boost::replace_all_copy(name, "$filenum", std::to_string(names.size())));
  }
  for (std::string& name : names) {
    if (job.directories.empty() || names_device(name)) continue;
    name.insert(0, job.directories[thread.clone % job.directories.size()] + '/');
  }
  return names;
}

std::uint64_t share_of(const FioAmount& amount, std::uint64_t length) {
  return amount.bytes + amount.percent * length / 100;
}

/// A percentage is rounded up to a request.
std::uint64_t start_in(const FioThreadPlan& thread, std::uint64_t length) {
  const FioJob& job = *thread.job;
  const Wide start =
      share_of(job.offset, length) + Wide{thread.clone} * share_of(job.offset_increment, length);
  const auto offset = static_cast<std::uint64_t>(std::min<Wide>(start, UINT64_MAX / 256));
  if (job.offset.percent == 0 && job.offset_increment.percent == 0) return offset;
  const std::uint64_t step = job.offset_align != 0 ? job.offset_align : job.smallest_size();
  return divide_up(offset, step) * step;
}

/// Sets the `offset` and `size` of the thread's file of that `number`, from its `length` so far.
/// A percentage of a file that the jobs make counts from the size that this one gives it.
void measure_file(const FioThreadPlan& thread, std::size_t number, FioFile& file, bool exists,
                  Random& random) {
  const FioJob& job = *thread.job;
  const std::uint64_t files = thread.files.size();
  const std::uint64_t least = job.smallest_size();
  const auto [smallest_file, largest_file] = job.filesize;
  std::uint64_t end = file.length;
  if (smallest_file != 0 && (end < smallest_file || end > largest_file)) {
    end = smallest_file + random.below(largest_file - smallest_file);
    if (smallest_file != largest_file) end -= end % least;
  }
  const std::uint64_t each = smallest_file != 0 ? 0 : job.size.bytes / files;
  file.offset = start_in(thread, exists ? file.length : each != 0 ? each : end);
  if (each == 0 && file.offset >= end) {
    throw InputError(fmt::format("offset: {} is not within the {} of {}",
                                 readable_size(file.offset), readable_size(end), quote(file.name)));
  }
  file.size =
      each == 0 ? end - file.offset : each + (number < job.size.bytes % files / least ? least : 0);
  if (job.size.percent != 0 && job.size.percent != 100) {
    file.size = std::min(file.size, share_of(job.size, file.offset + file.size));
    file.size -= file.size % least;
  }
}

template <class Action>
void for_each_fio_thread(std::vector<FioThreadPlan>& threads, Action action) {
  for (FioThreadPlan& thread : threads) {
    try {
      action(thread);
    } catch (const InputError& error) {
      throw InputError(fmt::format("job {}: {}", quote(thread.job->name), error.what()));
    }
  }
}

bool has_zones(const DriveShape& space) { return space.zones.namespaces != 0; }

const std::string& volume_of(const FioFile& file) {
  return file.is_device ? file.name : file_system;
}

/// The first that is free and of the kind wanted, or else of the other kind. Zero if none is free.
std::size_t take_namespace(std::vector<bool>& taken, const FioTarget& target, bool zoned) {
  for (const bool kind : {zoned, !zoned}) {
    for (std::size_t index = 0; index < taken.size(); ++index) {
      if (taken[index] || has_zones(target.namespaces[index]) != kind) continue;
      taken[index] = true;
      return index + 1;
    }
  }
  return 0;
}

class FioLayout {
 public:
  FioLayout(std::vector<FioThreadPlan>& threads, const FioTarget& target) : target_(&target) {
    std::uint64_t left = 0;
    std::set<std::string> named;
    for (const FioThreadPlan& thread : threads) {
      for (const FioFile& file : thread.files) {
        if (file.is_device || !named.insert(file.name).second) continue;
        if (!gives_a_length(*thread.job)) open_ended_.insert(file.name);
        left = capacity_for(thread);
      }
    }
    // The first round finds what the files that have a size leave to those that have none.
    for_each_fio_thread(threads, [&](FioThreadPlan& thread) {
      if (gives_a_length(*thread.job)) measure(thread);
    });
    for (const auto& [name, length] : lengths_)
      left -= open_ended_.contains(name) ? 0 : std::min(left, in_blocks(length));
    lengths_.clear();
    for (const std::string& name : open_ended_)
      lengths_[name] = left / open_ended_.size() / file_system_block * file_system_block;
    for_each_fio_thread(threads, [&](FioThreadPlan& thread) { measure(thread); });
    for_each_fio_thread(threads, [&](FioThreadPlan& thread) { place(thread); });
  }

 private:
  static std::uint64_t in_blocks(std::uint64_t bytes) {
    return divide_up(bytes, file_system_block) * file_system_block;
  }
  [[nodiscard]] std::uint64_t capacity_for(const FioThreadPlan& thread) const {
    return target_->namespaces.at(thread.name_space - 1).capacity;
  }

  /// As in fio, each thread finds a file as long as those before it have made it.
  void measure(FioThreadPlan& thread) {
    const FioJob& job = *thread.job;
    Random random(Random(thread.random).next(), "file sizes");
    Wide total = 0;
    for (std::size_t number = 0; number < thread.files.size(); ++number) {
      FioFile& file = thread.files[number];
      file.length = file.is_device ? capacity_for(thread) : lengths_[file.name];
      measure_file(thread, number, file, file.is_device || open_ended_.contains(file.name), random);
      file.length = std::max(file.length, file.offset + file.size);
      if (!file.is_device) lengths_[file.name] = file.length;
      total += job.io_size.percent != 0 ? share_of(job.io_size, file.size) : file.size;
    }
    thread.size = static_cast<std::uint64_t>(
        std::min<Wide>(total, job.size.bytes != 0 ? job.size.bytes : UINT64_MAX));
  }

  void place(FioThreadPlan& thread) {
    const FioJob& job = *thread.job;
    for (FioFile& file : thread.files) {
      if (!file.is_device) {
        const auto [start, is_new] = starts_.try_emplace(file.name, end_);
        file.base = start->second;
        if (is_new) end_ += in_blocks(lengths_[file.name]);
      }
      if (file.base + file.length > capacity_for(thread)) {
        throw InputError(fmt::format("size: {} ends at {}, which is more than the drive's {}",
                                     quote(file.name), readable_size(file.base + file.length),
                                     readable_size(capacity_for(thread))));
      }
      for (const Zones& zones : job.distribution.zones) {
        if (zones.bytes() > file.size)
          throw InputError("random_distribution: the zones are larger than the file");
      }
    }
    if (thread.size < job.smallest_size())
      throw InputError(fmt::format("size: {} is less than a request", readable_size(thread.size)));
  }

  const FioTarget* target_;
  // Of the plain files.
  std::set<std::string> open_ended_;  ///< Their first job takes them to exist.
  std::map<std::string, std::uint64_t> lengths_;
  std::map<std::string, std::uint64_t> starts_;
  std::uint64_t end_ = 0;
};

}  // namespace

void name_fio_files(std::vector<FioThreadPlan>& threads, const FioTarget& target) {
  const bool drive_has_zones = std::ranges::any_of(target.namespaces, has_zones);
  std::size_t files = 0;
  std::set<std::string> zoned_devices;
  for_each_fio_thread(threads, [&](FioThreadPlan& thread) {
    for (std::string& name : names_of_files(thread, drive_has_zones)) {
      const bool is_device = thread.job->on_device || names_device(name);
      const FioFile& file =
          thread.files.emplace_back(FioFile{.name = std::move(name), .is_device = is_device});
      if (++files > most_fio_files_in_all)
        throw InputError(
            fmt::format("nrfiles: all threads have at most {}", most_fio_files_in_all));
      if (volume_of(file) != volume_of(thread.files.front()))
        throw InputError("filename: a thread's files must lie on one device");
      if (is_device && thread.job->is_zbd()) zoned_devices.insert(file.name);
    }
  });
  std::vector<bool> taken(target.namespaces.size());
  std::map<std::string, std::size_t> numbers;
  for_each_fio_thread(threads, [&](FioThreadPlan& thread) {
    const std::string& volume = volume_of(thread.files.front());
    std::size_t& number = numbers[volume];
    if (number == 0) number = take_namespace(taken, target, zoned_devices.contains(volume));
    if (number == 0) {
      throw InputError(
          fmt::format("filename: {} lies on another device than the files before it. Each device "
                      "is a namespace here, and the drive has {} (nvme.namespaces)",
                      quote(thread.files.front().name), taken.size()));
    }
    thread.name_space = static_cast<std::uint16_t>(number);
  });
}

void lay_out_fio_files(std::vector<FioThreadPlan>& threads, const FioTarget& target) {
  const FioLayout layout(threads, target);
}

}  // namespace ssdtlm
