#include "tb/app/conformance/trials.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/config/settings_file.hpp"
#include "tb/app/output/results.hpp"
#include "tb/app/run/child_process.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/files/atomic_file.hpp"

namespace ssdtlm {
namespace {

/// A run of a shipped scheme takes a second at most. The limit is for a scheme that never ends.
constexpr rlim_t trial_cpu_seconds = 120;

std::string key_of(const std::string& assignment) {
  return std::string(trim(assignment.substr(0, assignment.find('='))));
}

Settings trial_settings(const std::vector<std::string>& assignments) {
  Settings settings;
  apply_config(settings, "tiny");
  for (const std::string& assignment : assignments) apply_assignment(settings, assignment);
  return settings;
}

[[noreturn]] void simulate_and_tell(const Settings& settings, int pipe) {
  const rlimit limit{trial_cpu_seconds, trial_cpu_seconds + 1};
  setrlimit(RLIMIT_CPU, &limit);
  nlohmann::ordered_json report;
  std::optional<Simulation> simulation;
  try {
    simulation.emplace(settings).run();
    if (simulation->interrupted()) throw Fault("the run was interrupted");
    if (simulation->fault()) throw Fault(*simulation->fault());
    report["results"] = make_results(*simulation).flatten();
    report["without_effect"] = simulation->settings().without_effect();
  } catch (const InputError& error) {
    report = {{"refusal", error.what()}};
  } catch (const std::exception& error) {
    report = {{"fault", error.what()}};
  }
  std::FILE* const stream = fdopen(pipe, "w");
  fmt::print(stream, "{}", report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  std::fflush(nullptr);
  _exit(0);
}

double sum_of_figures(const TrialFigures& figures, std::string_view start, std::string_view end) {
  double sum = 0;
  for (const auto& [field, number] : figures.numbers)
    sum += field.starts_with(start) && field.ends_with(end) ? number : 0;
  return sum;
}

void require_sums(const TrialFigures& figures) {
  require_that(figures["requests.completed"] == figures["requests.issued"],
               "some requests were not completed");
  const double latency = figures["latency_us.all.mean"];
  require_that(
      std::abs(sum_of_figures(figures, "stages_us.all.", "") - latency) <= 1e-7 + 1e-12 * latency,
      "the stages do not add up to the latency");
  for (const std::string kind : {"reads", "programs", "erases"}) {
    const double total = figures["flash." + kind + ".total"];
    require_that(sum_of_figures(figures, "flash." + kind + ".", "") == 2 * total &&
                     sum_of_figures(figures, "dies.", "." + kind) == total,
                 "the " + kind + " by cause do not add up to those of the dies");
  }
}

void require_budget(const Settings& settings, const TrialFigures& figures) {
  const auto budget = std::get<std::uint64_t>(settings.value("ftl.ram"));
  if (budget == 0) return;
  const auto taken =
      static_cast<std::uint64_t>(figures["map.ram_bytes"] + figures["map.ram_to_buffer_bytes"]) +
      std::get<std::uint64_t>(settings.value("buffer.size"));
  require_that(taken <= budget,
               fmt::format("it exceeds its RAM budget: with ftl.ram={}B, its tables and buffers "
                           "have grown to {} bytes",
                           budget, taken));
}

}  // namespace

void require_that(bool holds, const std::string& otherwise) {
  if (!holds) throw Nonconformance(otherwise);
}

double TrialFigures::operator[](const std::string& field) const {
  require_that(numbers.contains(field), "the results have no " + field);
  return numbers.at(field);
}

Trials::Trials(std::vector<std::string> subject) : subject_(std::move(subject)) {
  const std::vector<std::string> changed = trial_settings(subject_).without_effect();
  for (const std::string& assignment : subject_) {
    if (std::ranges::count(changed, key_of(assignment)) != 0)
      without_effect_.push_back(key_of(assignment));
  }
}

Trials::Verdict Trials::attempt(const std::string& settings, const std::string& trace_file) {
  last_ = {"precondition.mode=full"};
  last_.insert(last_.end(), subject_.begin(), subject_.end());
  last_.insert(last_.end(), {"check.data=true", "check.protocol=true"});
  for (const std::string_view word : split(settings, ' ')) {
    if (!word.empty()) last_.emplace_back(word);
  }
  if (!trace_file.empty()) last_.push_back("trace.file=" + trace_file);
  const Settings all = trial_settings(last_);
  const ChildReport child = run_in_child([&](int pipe) { simulate_and_tell(all, pipe); });
  require_that(child.signal != SIGXCPU,
               fmt::format("the run has not ended after {} s of CPU time", trial_cpu_seconds));
  if (child.signal != 0)
    throw Nonconformance(fmt::format("the simulator crashed: {}", strsignal(child.signal)));
  const auto report = nlohmann::json::parse(child.text, nullptr, false);
  require_that(report.is_object(), "the simulator ended without a result");
  if (report.contains("fault")) throw Nonconformance(report["fault"].get<std::string>());
  if (report.contains("refusal")) return {.refusal = report["refusal"].get<std::string>()};

  Verdict verdict;
  for (const auto& [pointer, value] : report["results"].items()) {
    std::string field = pointer.substr(1);
    std::ranges::replace(field, '/', '.');
    if (value.is_number()) verdict.figures.numbers[field] = value.get<double>();
  }
  require_sums(verdict.figures);
  require_budget(all, verdict.figures);
  const auto unread = report["without_effect"].get<std::vector<std::string>>();
  std::erase_if(without_effect_, [&](auto& key) { return std::ranges::count(unread, key) == 0; });
  return verdict;
}

TrialFigures Trials::simulate(const std::string& settings, const std::string& trace_file) {
  Verdict verdict = attempt(settings, trace_file);
  if (verdict.refusal) throw Nonconformance("it refuses the drive: " + *verdict.refusal);
  return std::move(verdict.figures);
}

TrialFigures Trials::replay(const std::string& settings, const std::vector<TrialRequest>& trace) {
  std::string path = std::filesystem::temp_directory_path() / "ssdtlm-conformance-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) throw std::runtime_error("cannot create " + path);
  close(descriptor);
  AtomicFile file(path);
  file.write("time_us,device,op,offset,size\n");
  for (const TrialRequest& request : trace)
    file.write(
        fmt::format("0,0,{},{},4096\n", request.write ? "write" : "read", request.place * 4096));
  file.commit();

  // After a failure the file stays, so that the run can be repeated.
  TrialFigures figures = simulate("trace.address_policy=error " + settings, path);
  std::filesystem::remove(path);
  return figures;
}

std::optional<std::string> Trials::refusal(const std::string& settings) {
  return attempt(settings +
                 " precondition.mode=none workload.requests=1 workload.request_size=512B")
      .refusal;
}

std::vector<std::string> Trials::last_options() const {
  std::vector<std::string> options{"-c", "tiny"};
  for (const std::string& assignment : last_) options.insert(options.end(), {"--set", assignment});
  return options;
}

}  // namespace ssdtlm
