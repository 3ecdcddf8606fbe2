// MQSim has no defaults for a flow: it leaves what is omitted uninitialized. Those here are of the
// flows that it makes when it has no workload file, but with the whole drive and no alignment.

#include "tb/app/config/mqsim_flow.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "hw/base/geometry.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

/// Sizes drawn from a normal distribution and rounded up to sectors, in about 64 classes.
std::string normal_sizes(double mean, double deviation) {
  const double step = std::ceil(deviation / 8);
  std::vector<std::string> classes;
  double below = 0;
  for (double top = std::max(1.0, std::floor(mean - 4 * deviation)); classes.size() <= 64;
       top += step) {
    const double share = std::erfc((mean - top) / deviation / std::numbers::sqrt2) / 2;
    const double middle = std::max(1.0, top - std::floor(step / 2));
    classes.push_back(fmt::format("{:.0f}B:{:.4g}", middle * sector_size, share - below));
    below = share;
    if (top > mean + 4 * deviation) break;
  }
  return join(classes, ",");
}

MqsimAccess import_addresses(MqsimParameters& flow, std::uint64_t capacity) {
  const std::string addresses =
      flow.take_word("Address_Distribution", {"RANDOM_UNIFORM", "RANDOM_HOTCOLD", "STREAMING"});
  const double reads = flow.take_number("Read_Percentage", 100) / 100;
  const bool streams = addresses == "STREAMING";
  const std::string mix = reads == 1 ? "read" : reads == 0 ? "write" : "rw";
  flow.give("workload.pattern", (streams ? "" : "rand") + mix);
  if (streams) flow.give("workload.streaming", "true");
  if (mix == "rw") flow.give("workload.read_fraction", reads);
  const double hot = flow.take_number("Percentage_of_Hot_Region", 0) / 100;
  if (addresses == "RANDOM_HOTCOLD") {
    flow.give("workload.distribution", "hot-cold");
    flow.give("workload.hot_space", hot);
    flow.give("workload.hot_share", 1 - hot);
  }
  const bool aligned = flow.take_flag("Generated_Aligned_Addresses", false);
  const double unit = flow.take_number("Address_Alignment_Unit", 1);
  flow.give("workload.alignment", (aligned ? unit : 1) * sector_size, "B");
  double used = flow.take_number("Working_Set_Percentage", 100);
  if (used < 1 || used > 100) used = 100;  // As MQSim does.
  if (used != 100) {
    const double sectors = std::floor(static_cast<double>(capacity) * used / 100 / sector_size);
    flow.give("workload.span", sectors * sector_size, "B");
  }
  return {.reads = reads > 0, .writes = reads < 1, .working_set = used / 100};
}

}  // namespace

MqsimAccess import_mqsim_synthetic(MqsimParameters& flow, std::uint64_t capacity) {
  const MqsimAccess access = import_addresses(flow, capacity);
  const bool normal = flow.take_word("Request_Size_Distribution", {"FIXED", "NORMAL"}) == "NORMAL";
  // Despite its name, MQSim uses it as the standard deviation.
  const double deviation = flow.take_number("Variance_Request_Size", 0);
  const double sectors = flow.take_number("Average_Request_Size", 8);
  if (normal && deviation > 0) {
    flow.give("workload.sizes", normal_sizes(sectors, deviation));
  } else {
    flow.give("workload.request_size", sectors * sector_size, "B");
  }
  const bool paced =
      flow.take_word("Synthetic_Generator_Type", {"QUEUE_DEPTH", "BANDWIDTH"}) == "BANDWIDTH";
  const double depth = flow.take_number("Average_No_of_Reqs_in_Queue", 2);
  if (!paced) flow.give("workload.queue_depth", depth);
  const double iops = flow.take_number("Bandwidth", 256 * 1024) / (sectors * sector_size);
  if (paced) {
    flow.give("workload.arrivals", "poisson");
    flow.give("workload.iops", iops);
  }
  const double requests = flow.take_number("Total_Requests_To_Generate", 0);
  const double seconds = flow.take_number("Stop_Time", requests > 0 ? 0 : 1e9) / 1e9;
  if (seconds > 0 && paced) {
    flow.give("workload.requests", std::ceil(seconds * iops));
  } else if (seconds > 0) {
    flow.give("workload.duration", fmt::format("{:.9f}s", seconds));
  } else {
    flow.give("workload.requests", flow.take_number("Total_Requests_To_Generate", 0));
  }
  return access;
}

MqsimAccess import_mqsim_trace(MqsimParameters& flow) {
  flow.give("trace.file", flow.take("File_Path"));
  flow.give("trace.format", "five-column");
  flow.give("trace.address_policy", "wrap");
  const std::string unit = flow.take_word("Time_Unit", {"NANOSECOND", "MICROSECOND", "PICOSECOND"});
  flow.give("trace.time_unit", unit == "MICROSECOND" ? "us" : "ns");
  if (unit == "PICOSECOND") flow.give("trace.time_scale", 0.001);
  if (const double passes = flow.take_number("Relay_Count", 1); passes > 1)
    flow.give("trace.repeat", passes);
  if (flow.take_number("Percentage_To_Be_Executed", 100) != 100)
    flow.give_back("Percentage_To_Be_Executed");
  return {};
}

}  // namespace ssdtlm
