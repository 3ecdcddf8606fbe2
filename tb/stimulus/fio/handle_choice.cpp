#include "tb/stimulus/fio/handle_choice.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr std::size_t most_fio_scheme_entries = 32;

/// fio reads plain decimals only, and silently stops at the first line that has anything else.
FioSchemeEntry scheme_entry_of(std::string_view line) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view cell : split(line, ',')) {
    const std::string_view digits = trim(cell);
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, numbers.emplace_back());
    if (error != std::errc{} || stop != end)
      throw InputError(quote(digits) + " is no whole number");
  }
  if (numbers.size() != 3)
    throw InputError("an entry is a start, an end and a placement identifier, with commas between");
  return {numbers[0], numbers[1], numbers[2]};
}

}  // namespace

std::vector<FioSchemeEntry> read_fio_scheme(const FioJob& job, const ReadText& read) {
  job.refuse_if(job.dp_scheme.empty(), "plid_select fdp_pli_select", "scheme needs a dp_scheme");
  std::vector<FioSchemeEntry> entries;
  std::size_t number = 0;
  try {
    const std::string text = read(job.dp_scheme);
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      if (trim(line).empty()) continue;
      if (entries.size() == most_fio_scheme_entries)
        throw InputError(fmt::format("fio takes only {} entries", most_fio_scheme_entries));
      entries.push_back(scheme_entry_of(line));
    }
  } catch (const InputError& error) {
    job.refuse_if(true, "dp_scheme",
                  fmt::format("{}{}: {}", job.dp_scheme,
                              number == 0 ? "" : fmt::format(", line {}", number), error.what()));
  }
  job.refuse_if(entries.empty(), "dp_scheme", job.dp_scheme + " has no entry");
  return entries;
}

FioHandleChoice::FioHandleChoice(const FioThreadPlan& plan)
    : job_(plan.job.get()),
      random_(Random(plan.random).next(), "placement"),
      turns_(plan.files.size()) {}

PlacementId FioHandleChoice::next(std::size_t file, std::uint64_t offset) {
  // As the Reclaim Unit Handle Status lists them: all groups of a handle, then those of the next.
  const std::uint64_t index = next_index(file, offset);
  return {static_cast<std::uint16_t>(index / job_->reclaim_groups),
          static_cast<std::uint16_t>(index % job_->reclaim_groups)};
}

std::uint64_t FioHandleChoice::next_index(std::size_t file, std::uint64_t offset) {
  const std::vector<std::uint64_t>& plids = job_->plids;
  if (job_->plid_select == "roundrobin") return plids[turns_[file]++ % plids.size()];
  if (job_->plid_select == "random") return plids[random_.below(plids.size())];
  const auto entry = std::ranges::find_if(job_->scheme, [&](const FioSchemeEntry& each) {
    return each.begin <= offset && offset < each.end;
  });
  return entry == job_->scheme.end() ? 0 : entry->index;
}

}  // namespace ssdtlm
