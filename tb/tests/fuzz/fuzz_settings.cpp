// Any bytes, as a settings file, a fio job file or XML, are read or else an InputError. Settings
// that are read can be shown and read again, and make only requests that lie within the drive.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <deque>

#include <boost/property_tree/ptree.hpp>
#include <nlohmann/json.hpp>

#include "hw/base/geometry.hpp"
#include "hw/base/util/errors.hpp"
#include "tb/app/config/encoding.hpp"
#include "tb/app/config/settings_json.hpp"
#include "tb/app/config/settings_reader.hpp"
#include "tb/app/config/xml.hpp"
#include "tb/app/run/load.hpp"
#include "tb/stimulus/fio/thread.hpp"
#include "tb/stimulus/workload/rehearsal.hpp"
#include "tb/tests/support/sample_settings.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t capacity = std::uint64_t{16} << 30U;

void require_round_trip(const Settings& settings) {
  const auto shown = given_json(settings);
  Settings again;
  try {
    apply_json(again, shown.dump(), "shown");
  } catch (const InputError&) {
    std::abort();
  }
  if (given_json(again) != shown) std::abort();
}

/// A load that names a file would open whatever the fuzzer makes up.
bool is_small_and_names_no_file(const Settings& settings) {
  return settings.length("flows") * settings.length("phases") <= 256 &&
         std::ranges::none_of(settings.given_under(""), [](const std::string& key) {
           return key.ends_with("trace.file") || key.ends_with("fio.file");
         });
}

void require_in_drive(const Request& request) {
  if (request.sector + request.sectors > capacity / sector_size) std::abort();
  if ((request.sectors == 0) != (request.op == HostOp::flush || request.op == HostOp::zone))
    std::abort();
}

void require_requests_in_drive(const Settings& settings) {
  if (!is_small_and_names_no_file(settings)) return;
  const Geometry geometry(settings);
  Load load(settings, {.capacity = capacity, .page_size = geometry.page_size});
  Request request;
  for (int made = 0; made < 100 && load.next(request); ++made) require_in_drive(request);
}

void require_jobs_in_drive(const std::string& text) {
  const auto read = [&](const std::string& path) { return path == "input" ? text : "bs=8k"; };
  const auto crew = std::make_shared<FioCrew>();
  std::deque<FioThread> threads;
  std::vector<Submitter*> submitters;
  const DriveShape placed{.capacity = capacity, .fdp = {.handles = 4, .groups = 2}};
  const DriveShape zoned{.capacity = std::uint64_t{16} << 20U,
                         .zones = {.namespaces = 1,
                                   .zones = 16,
                                   .zone_sectors = 2048,
                                   .capacity_sectors = 1000,
                                   .most_open = 4,
                                   .most_active = 4}};
  for (const FioThreadPlan& plan : plan_fio_file("input", read, {{placed, zoned}}).threads)
    submitters.push_back(&threads.emplace_back(plan, crew));
  Rehearsal rehearsal(submitters, std::chrono::microseconds(100));
  std::optional<Rehearsal::Sent> sent;
  for (int made = 0; made < 300 && (sent = rehearsal.next()); ++made)
    require_in_drive(sent->request);
}

void read_any(const std::string& text) {
  Settings settings;
  if (text.starts_with('<')) {
    read_xml(text);
  } else if (text.starts_with('[')) {
    require_jobs_in_drive(text);
  } else {
    apply_json(settings, text, "input");
    require_round_trip(settings);
  }
  require_requests_in_drive(settings);
}

}  // namespace
}  // namespace ssdtlm

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    ssdtlm::read_any(ssdtlm::to_plain_utf8(std::string(data, data + size)));
  } catch (const ssdtlm::InputError&) {
    return 0;
  }
  return 0;
}
