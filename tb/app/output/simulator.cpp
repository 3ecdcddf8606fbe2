#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "tb/app/output/results.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/drive/snapshot/snapshot.hpp"

namespace ssdtlm {
namespace {

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

nlohmann::ordered_json describe_snapshot(const Snapshot* snapshot) {
  if (snapshot == nullptr) return nullptr;
  return {{"file", snapshot->path()},
          {"checksum", snapshot->checksum()},
          {"hash", snapshot->identity().simulator}};
}

}  // namespace

nlohmann::ordered_json describe_simulator(std::uint64_t kernel_activations,
                                          const Snapshot* snapshot) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {{"version", SSDTLM_VERSION},
          {"hash", simulator_hash()},
          {"cpu_seconds", seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime)},
          {"peak_memory_bytes", usage.ru_maxrss * 1024},
          {"kernel_activations", kernel_activations},
          {"snapshot", describe_snapshot(snapshot)}};
}

}  // namespace ssdtlm
