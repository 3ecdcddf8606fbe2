#include <algorithm>
#include <bit>
#include <csignal>
#include <exception>
#include <filesystem>
#include <limits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/base/util/text.hpp"
#include "tb/app/cli/run_options.hpp"
#include "tb/app/cli/settings_options.hpp"
#include "tb/app/output/measurement.hpp"
#include "tb/app/output/results.hpp"
#include "tb/app/output/run_outputs.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/app/run/process_memory.hpp"
#include "tb/app/serve/notice.hpp"
#include "tb/app/serve/served_trace.hpp"
#include "tb/app/serve/server.hpp"
#include "tb/drive/snapshot/snapshot.hpp"
#include "tb/drive/snapshot/snapshot_file.hpp"
#include "tb/files/command_files.hpp"
#include "tb/serve/discovery.hpp"

namespace ssdtlm {
namespace {

constexpr const char* default_nqn = "nqn.2026-01.invalid.ssdtlm:drive";

Server::Options server_options(const Arguments& arguments) {
  Server::Options options{.nqn = arguments.one("nqn").value_or(default_nqn)};
  constexpr std::size_t longest_nqn = 223;
  if (options.nqn.empty() || options.nqn.size() > longest_nqn ||
      options.nqn == nvme::tcp::discovery_nqn ||
      std::ranges::any_of(options.nqn, [](unsigned char each) { return each <= ' '; })) {
    throw InputError(fmt::format(
        "--nqn: {} must have 1 to {} bytes and no space, and not be the discovery controller's",
        quote(options.nqn), longest_nqn));
  }
  try {
    options.peer_timeout =
        Time{parse_quantity(arguments.one("peer-timeout").value_or("30s"), Dimension::time)};
    if (options.peer_timeout == Time{}) throw InputError("it must be above zero");
  } catch (const InputError& error) {
    throw InputError(std::string("--peer-timeout: ") + error.what());
  }
  return options;
}

std::shared_ptr<Snapshot> open_snapshot(const Arguments& arguments) {
  const auto file = arguments.one("snapshot");
  const auto saved = arguments.one("save");
  std::error_code missing;
  if (arguments.has("overwrite") && !saved) throw InputError("--overwrite needs --save FILE");
  if (saved && !arguments.has("overwrite") && std::filesystem::exists(*saved, missing))
    throw InputError(fmt::format("--save: '{}' exists; --overwrite replaces it", *saved));
  if (!file) return nullptr;
  auto snapshot = std::make_shared<Snapshot>(*file);
  // It is then guarded as an output.
  if (saved && std::filesystem::equivalent(*file, *saved, missing)) {
    forget_inputs();
    note_input("/proc/self/exe", "simulator");
    note_input(library_path(), "simulator");
  }
  return snapshot;
}

Settings served_settings(const Arguments& arguments, const Snapshot* snapshot) {
  Settings settings = settings_from(arguments);
  if (snapshot != nullptr) settings = snapshot->complete(settings);
  if (!settings.given("precondition.mode")) settings.set("precondition.mode", "none");
  if (shrink_factor(settings) != 1)
    throw InputError("geometry.shrink: a host's addresses cannot be made smaller");
  if (!settings.holds("host_log.enabled", "false"))
    throw InputError("host_log.enabled: the host that connects has to keep its own log");
  for (const char* key : {"trace.file", "fio.file"}) {
    if (!settings.given(key) || !settings.holds("precondition.mode", "none")) continue;
    if (settings.holds(key, find_setting(key).initial)) continue;
    fmt::print(stderr, "ssdtlm: warning: {} is not played here; it can only age the drive\n", key);
  }
  return settings;
}

void tell_of_drive(const DriveModel& drive, const std::optional<std::string>& saved) {
  fmt::print(stderr, "ssdtlm: the drive's contents {}\n",
             saved ? fmt::format("will be saved to '{}' at the end", *saved)
                   : "will NOT be saved; --save FILE keeps them");
  // With what the allocator, its page and the checkers add to each sector.
  const std::uint64_t most = drive.geometry().pages() * drive.geometry().page_size / 5 * 6;
  if (const std::uint64_t left = ProcessMemory::now().left; most > left) {
    fmt::print(stderr,
               "ssdtlm: warning: what is written stays in memory. This drive can take {}, and {} "
               "is free; the server stops before that runs out\n",
               readable_size(most), readable_size(left));
  }
  const ZoneLayout& zones = drive.namespaces().zones();
  if (zones.namespaces != 0 && !std::has_single_bit(zones.zone_sectors))
    fmt::print(stderr, "ssdtlm: warning: Linux needs a zns.zone_size that is a power of two\n");
}

nlohmann::ordered_json served_results(const Simulation& simulation, const Server& server) {
  const Measurement run{simulation.settings(), simulation.drive(),  simulation.requests(),
                        simulation.series(),   simulation.issued(), simulation.measured_time()};
  nlohmann::ordered_json results = measured_results(run);
  results["partial"] = simulation.fault().has_value();
  results["check"].update(check_results(simulation));
  results["warnings"] = find_warnings(run, results);
  results["simulator"] = describe_simulator(simulation.kernel_activations(), simulation.snapshot());
  server.describe(results);
  return results;
}

/// Returns its failure, which must not cost the results too.
std::exception_ptr save_contents(Simulation& simulation, SnapshotWriter& file,
                                 const std::string& name) {
  try {
    if (!simulation.fault()) {
      simulation.save(file);
      file.commit();
    }
    print_notice("{} the drive to '{}'",
                 simulation.fault() ? "after a fault, did NOT save" : "saved", name);
    return nullptr;
  } catch (const std::exception&) {
    print_notice("did NOT save the drive to '{}'", name);
    return std::current_exception();
  }
}

ExitStatus serve_drive(const Arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);  // Ctrl-C also ends the `tee` that reads the messages.
  std::signal(SIGUSR1, SIG_IGN);  // Until there is power to cut.
  const Server::Options options = server_options(arguments);
  nvme::tcp::Network network(arguments.one("listen").value_or("127.0.0.1:4420"),
                             arguments.has("allow-unauthenticated-remote"));
  RunOutputs outputs(outputs_from(arguments));
  const std::shared_ptr<Snapshot> snapshot = open_snapshot(arguments);
  Simulation simulation(served_settings(arguments, snapshot.get()));
  if (snapshot) start_from(snapshot, simulation);
  HardwareContext& hardware = simulation.drive().hardware();
  for (CompletionListener* listener :
       outputs.attach(hardware, std::numeric_limits<std::uint32_t>::max())) {
    simulation.listen(*listener);
  }
  std::optional<ServedTrace> trace;
  if (const auto out = arguments.one("out")) trace.emplace(*out, simulation.drive().namespaces());
  const auto saved = arguments.one("save");
  std::optional<SnapshotWriter> contents;
  if (saved) {
    simulation.require_persistence();
    contents.emplace(*saved);
  }
  Server server(simulation, network, options, trace ? &*trace : nullptr);
  simulator_hash();  // Now, before a rebuild can replace the library during a long run.
  tell_of_drive(simulation.drive(), saved);

  simulation.run();
  server.hang_up();
  if (simulation.interrupted()) {
    fmt::print(stderr, "ssdtlm: interrupted while preconditioning, and nothing is written\n");
    return exit_failed;
  }
  const nlohmann::ordered_json results = served_results(simulation, server);
  outputs.detach(hardware);
  const auto unsaved = contents ? save_contents(simulation, *contents, *saved) : nullptr;
  contents.reset();  // What has failed must not keep the disk full.
  if (trace) trace->commit(outputs.files());
  const std::vector<std::string> file_warnings = outputs.publish(results, simulation.elapsed());
  fmt::print("{}{}", summarize(results), server.summarize_pacing());
  print_warnings(results, file_warnings);
  if (const auto& fault = simulation.fault()) throw Fault(*fault);
  if (unsaved) std::rethrow_exception(unsaved);
  if (trace && trace->failure()) std::rethrow_exception(trace->failure());
  if (server.out_of_memory()) throw std::runtime_error("stopped, since the memory was running out");
  return exit_done;
}

std::vector<Option> serve_options() {
  std::vector<Option> options = simulation_options();
  options.insert(
      options.end(),
      {{"listen", "ADDRESS:PORT", "By default 127.0.0.1:4420. Port 0 is any that is free."},
       {"allow-unauthenticated-remote", "",
        "Permit an address that is not loopback. Whoever reaches it can use the drive."},
       {"nqn", "NAME", std::string("The subsystem's name; by default ") + default_nqn + "."},
       {"peer-timeout", "TIME", "End a connection that has stalled for so long; by default 30s."},
       {"save", "FILE", "At the end, save the drive and its contents for --snapshot."},
       {"overwrite", "", "Let --save replace a file, even the one of --snapshot."}});
  return options;
}

const Registration<Command> serve_registration{
    {.name = "serve",
     .description = "Offer the drive over NVMe/TCP, in real time, until Ctrl-C.",
     .options = serve_options(),
     .examples = {"ssdtlm serve --listen 127.0.0.1:4420 --out results/served",
                  "ssdtlm serve -c tiny --set precondition.mode=steady --save disk.snapshot"},
     .run = serve_drive}};

}  // namespace
}  // namespace ssdtlm
