#include "tb/stimulus/fio/plan.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/fio/handle_choice.hpp"
#include "tb/stimulus/fio/layout.hpp"
#include "tb/stimulus/fio/namespace_fit.hpp"
#include "tb/stimulus/fio/options.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t most_fio_threads = 1024;

void shrink(FioJob& job, std::uint32_t factor) {
  if (job.zonesize != 0 || !job.scheme.empty() || !job.distribution.sequence.empty() ||
      std::ranges::any_of(job.distribution.zones, &Zones::bytes)) {
    throw InputError(
        "geometry.shrink: zones, schemes and sequences of addresses cannot be made smaller");
  }
  constexpr std::uint64_t block = 4096;
  for (std::uint64_t* bytes : {&job.size.bytes, &job.io_size.bytes, &job.offset.bytes,
                               &job.offset_increment.bytes, job.filesize.data(), &job.filesize[1]})
    *bytes = divide_up(*bytes, block * factor) * block;
  for (Time* time : {&job.runtime, &job.ramp_time, job.startdelay.data(), &job.startdelay[1]})
    *time = Time{divide_up(time->count(), factor)};
}

void add_threads(FioJob given, std::uint64_t seed, std::vector<FioThreadPlan>& threads) {
  given.settle();
  const auto job = std::make_shared<const FioJob>(std::move(given));
  if (threads.size() + job->numjobs > most_fio_threads)
    throw InputError(fmt::format("numjobs: a file has at most {} threads", most_fio_threads));
  const auto is_awaited = [&](const FioThreadPlan& other) {
    return other.job->name == job->wait_for;
  };
  if (!job->wait_for.empty() && std::ranges::none_of(threads, is_awaited))
    throw InputError(fmt::format("wait_for: no job above is called {}", quote(job->wait_for)));
  const bool first = threads.empty();
  const std::size_t number = first ? 0 : threads.back().job_number + 1;
  const std::size_t group =
      first ? 0 : threads.back().group + (job->stonewall || job->new_group ? 1 : 0);
  for (std::uint64_t clone = 0; clone < job->numjobs; ++clone) {
    // A job draws the same numbers whatever jobs stand beside it, unless they share its name.
    const auto namesakes = std::ranges::count_if(
        threads, [&](const FioThreadPlan& other) { return other.job->name == job->name; });
    Random random(seed,
                  fmt::format("fio {} {} {}", job->name, namesakes, job->randseed.value_or(0)));
    const auto [earliest, latest] = job->startdelay;
    const Time delay = earliest + Time{random.below((latest - earliest).count())};
    threads.push_back({job, number, clone, group, random, delay});
  }
}

}  // namespace

std::string FioThreadPlan::name() const {
  return job->numjobs == 1 ? job->name : fmt::format("{}.{}", job->name, clone);
}

FioPlan plan_fio_file(const std::string& path, const ReadText& read, const FioTarget& target) {
  FioPlan plan;
  FioJob global;
  std::uint64_t global_kb_base = 1024;
  for (const FioSection& section : read_fio_sections(path, read)) {
    if (section.is_global()) {
      apply_fio_section(section, global, global_kb_base);
      plan.global_lines.insert(plan.global_lines.end(), section.lines.begin(), section.lines.end());
      continue;
    }
    FioJob job = global;
    job.name = job.section = section.name;
    job.own_lines = section.lines;
    std::uint64_t kb_base = global_kb_base;
    apply_fio_section(section, job, kb_base);
    if ((job.fdp || job.dataplacement == "fdp") && job.plid_select == "scheme")
      job.scheme = read_fio_scheme(job, read);
    try {
      if (target.shrink != 1) shrink(job, target.shrink);
      add_threads(std::move(job), target.seed, plan.threads);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: job {}: {}", path, quote(section.name), error.what()));
    }
  }
  if (plan.threads.empty())
    throw InputError(path + ": it has no job, which begins with a line such as [job1]");
  const auto naming_the_file = [&](auto step) {
    try {
      step(plan.threads, target);
    } catch (const InputError& error) {
      throw InputError(path + ": " + error.what());
    }
  };
  naming_the_file(name_fio_files);
  fit_jobs_to_namespaces(plan.threads, target);
  naming_the_file(lay_out_fio_files);
  fit_files_to_zones(plan.threads);
  return plan;
}

}  // namespace ssdtlm
