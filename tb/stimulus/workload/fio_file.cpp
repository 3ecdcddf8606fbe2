#include "tb/stimulus/workload/fio_file.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {
namespace {

constexpr std::size_t most_fio_jobs = 256;
constexpr std::size_t most_fio_options = 256;
constexpr std::size_t most_fio_job_text = 1U << 16U;
constexpr std::size_t longest_fio_name = 255;
constexpr std::uint64_t largest_fio_amount = std::uint64_t{1} << 56U;

const std::map<std::string_view, std::string_view> fio_aliases{
    {"readwrite", "rw"},      {"blocksize", "bs"},     {"blocksize_range", "bsrange"},
    {"ba", "blockalign"},     {"io_limit", "io_size"}, {"wait_for_previous", "stonewall"},
    {"fileoffset", "offset"}, {"fdatasync", "fsync"}};

/// They shape fio's report, or ask for what the generator does anyway.
const std::set<std::string_view> harmless_fio_options{
    "description", "group_reporting", "norandommap", "randrepeat", "thread", "new_group"};

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

void read_fio_option(std::string_view line, FioJob& job) {
  if (line.starts_with("include ")) throw InputError("includes are not followed; write them out");
  const std::size_t equals = line.find('=');
  const std::string given_name = lowered(trim(line.substr(0, equals)));
  std::string_view name = given_name;
  std::string value(equals == std::string_view::npos ? "" : trim(line.substr(equals + 1)));
  if (value.size() > 1 && value.front() == '"' && value.back() == '"') {
    value = value.substr(1, value.size() - 2);
  }
  if (fio_aliases.contains(name)) name = fio_aliases.at(name);
  // Of these rivals, the later one counts.
  if (name == "rwmixread") job.options.erase("rwmixwrite");
  if (name == "rwmixwrite") job.options.erase("rwmixread");
  if (name == "name") {
    job.name = value.substr(0, longest_fio_name);
  } else {
    job.options[std::string(name)] = std::move(value);
  }
  job.text_size += line.size();
  if (job.options.size() > most_fio_options || job.text_size > most_fio_job_text) {
    throw InputError(fmt::format("a job may have at most {} options, in {} of text",
                                 most_fio_options, readable_size(most_fio_job_text)));
  }
}

}  // namespace

std::optional<std::string> FioJob::text(const std::string& option) {
  const auto found = options.find(option);
  if (found == options.end()) return std::nullopt;
  // A file's name only tells it from others, which a variable does too.
  if (option != "filename" && found->second.find('$') != std::string::npos) {
    throw InputError(fmt::format("{}: the variable in {} is not expanded; write it out", option,
                                 quote(found->second)));
  }
  used_.insert(option);
  return option == "filename" ? found->second : lowered(found->second);
}

bool FioJob::flag(const std::string& option) { return text(option).value_or("0") != "0"; }

std::optional<std::uint64_t> FioJob::amount(const std::string& option, std::uint64_t whole) {
  const auto value = text(option);
  return value ? std::optional(to_amount(option, *value, whole)) : std::nullopt;
}

std::uint64_t FioJob::to_amount(const std::string& option, std::string_view value,
                                std::uint64_t whole) {
  const std::string given = lowered(trim(value));
  const bool hex = given.starts_with("0x");
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(given.data() + (hex ? 2 : 0),
                                             given.data() + given.size(), number, hex ? 16 : 10);
  std::string_view unit = stop;
  Wide result = number;
  if (unit == "%" && whole != 0) {
    result = result * whole / 100;
    unit = "";
  }
  if (unit.ends_with('b')) unit.remove_suffix(1);
  if (const std::size_t power = std::string_view("kmgtp").find(unit.empty() ? ' ' : unit[0]);
      power != std::string_view::npos) {
    const bool iec = unit.substr(1) == "i";
    const bool binary = iec == (text("kb_base") == "1000");
    for (std::size_t i = 0; i <= power; ++i) result *= binary ? 1024 : 1000;
    unit.remove_prefix(iec ? 2 : 1);
  }
  if (error != std::errc{} || !unit.empty() || result > largest_fio_amount) {
    throw InputError(fmt::format("{}: {} is no whole number up to 2^56, with k, m, g, t or p",
                                 option, quote(value)));
  }
  return static_cast<std::uint64_t>(result);
}

std::vector<std::string> FioJob::unused() const {
  std::vector<std::string> names;
  for (const auto& [option, value] : options) {
    if (used_.contains(option) || harmless_fio_options.contains(option)) continue;
    names.push_back(quote(value.empty() ? option : option + '=' + value));
  }
  return names;
}

std::vector<FioJob> read_fio_jobs(std::string_view text) {
  std::vector<FioJob> jobs;
  FioJob global;
  FioJob* section = nullptr;
  std::size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line.substr(0, line.find_first_of(";#")));
    try {
      if (lowered(line) == "[global]") {
        section = &global;
      } else if (line.starts_with('[') && line.ends_with(']')) {
        if (jobs.size() == most_fio_jobs) {
          throw InputError(fmt::format("a file may have at most {} jobs", most_fio_jobs));
        }
        section = &jobs.emplace_back(global);
        section->name = line.substr(1, std::min(line.size() - 2, longest_fio_name));
      } else if (!line.empty()) {
        if (section == nullptr || line.starts_with('[')) {
          throw InputError(quote(line) + " stands where a [job] or [global] must");
        }
        read_fio_option(line, *section);
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", number, error.what()));
    }
  }
  if (jobs.empty()) throw InputError("it has no job, which begins with a line such as [job1]");
  return jobs;
}

}  // namespace ssdtlm
