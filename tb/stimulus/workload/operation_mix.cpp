#include "tb/stimulus/workload/operation_mix.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

NumberSetting share_setting(const std::string& name, const std::string& initial,
                            const std::string& max, const std::string& description) {
  return NumberSetting{{.key = "workload." + name,
                        .initial = initial,
                        .min = "0",
                        .max = max,
                        .description = description}};
}

const ChoiceSetting workload_pattern{
    {.key = "workload.pattern",
     .initial = "randread",
     .choices = one_of({"read", "write", "rw", "randread", "randwrite", "randrw"}),
     .description = "The load when there is no trace, named as in fio."}};
const auto workload_read_fraction = share_setting(
    "read_fraction", "0.5", "1", "The share of reads among the transfers of `rw` and `randrw`.");
const auto workload_trim_fraction =
    share_setting("trim_fraction", "0", "1",
                  "The share of requests that are trims. Each takes the place of a transfer.");
const auto workload_flush_fraction =
    share_setting("flush_fraction", "0", "1", "The share of requests that are flushes.");
const auto workload_fua_fraction =
    share_setting("fua_fraction", "0", "1", "The share of writes that force unit access.");
const auto workload_sequential_reads =
    share_setting("sequential_reads", "0", "0.9999",
                  "The share of a random pattern's reads that go on where a read has just ended.");
const auto workload_sequential_writes = share_setting(
    "sequential_writes", "0", "0.9999",
    "The share of a random pattern's writes that go on where a write has just ended.");

}  // namespace

OperationMix::OperationMix(const Settings& settings)
    : pattern(settings.get(workload_pattern)),
      sequential(!pattern.starts_with("rand")),
      flushes(settings.get(workload_flush_fraction)),
      trims(settings.get(workload_trim_fraction)) {
  if (trims + flushes > 1 + 1e-9) {
    throw InputError("workload.trim_fraction and workload.flush_fraction add up to more than 1");
  }
  if (trims > 0) trims /= 1 - flushes;
  double read_share = pattern.ends_with("read") ? 1 : 0;
  if (pattern.ends_with("rw")) read_share = settings.get(workload_read_fraction);
  reads = read_share > 0;
  writes = read_share < 1;
  if (writes) fua = settings.get(workload_fua_fraction);
  if (reads && !sequential) read_goes_on = settings.get(workload_sequential_reads);
  if (writes && !sequential) write_goes_on = settings.get(workload_sequential_writes);
  // Runs that last longer must begin more rarely, or they would shift the mix.
  const double read_starts = read_share * (1 - read_goes_on);
  run_reads = read_starts / (read_starts + (1 - read_share) * (1 - write_goes_on));
}

bool OperationMix::is_random() const {
  const auto chances = {run_reads, flushes, trims, fua};
  return !sequential || std::ranges::any_of(chances, [](double p) { return p > 0 && p < 1; });
}

std::vector<std::string> OperationMix::description() const {
  std::vector<std::string> parts;
  const auto tell = [&](double share, const char* what) {
    if (share > 0) parts.push_back(fmt::format("{:.4g}% {}", 100 * share, what));
  };
  tell(trims * (1 - flushes), "trims");
  tell(flushes, "flushes");
  tell(fua, "of writes with FUA");
  tell(read_goes_on, "of reads sequential");
  tell(write_goes_on, "of writes sequential");
  return parts;
}

}  // namespace ssdtlm
