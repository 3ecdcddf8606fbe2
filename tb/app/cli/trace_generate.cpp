// `ssdtlm trace generate`

#include <fmt/format.h>

#include "tb/app/cli/settings_options.hpp"
#include "tb/app/cli/trace_options.hpp"
#include "tb/app/run/fit.hpp"
#include "tb/app/run/load.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/stimulus/trace/write/trace_writer.hpp"
#include "tb/stimulus/workload/rehearsal.hpp"

namespace ssdtlm {
namespace {

/// Between the requests of a closed loop, which has no times of its own.
constexpr Time nominal_gap = std::chrono::microseconds(100);

void write_in_order(const Load& load, TraceWriter& writer) {
  std::vector<Submitter*> submitters;
  for (const Flow& flow : load.flows()) submitters.push_back(flow.submitter.get());
  Rehearsal rehearsal(submitters, nominal_gap);
  while (const auto sent = rehearsal.next()) {
    const Request& request = sent->request;
    writer.write({.time = request.arrival.count(),
                  .offset = request.sector * sector_size,
                  .size = std::uint64_t{request.sectors} * sector_size,
                  .op = request.op,
                  .fua = request.fua,
                  .placement = request.placement},
                 std::to_string(load.flows()[sent->flow].name_space - 1));
  }
}

ExitStatus generate_trace(const Arguments& arguments) {
  const Settings settings = settings_from(arguments);
  const OutputFormat& format = output_format_from(arguments);
  const DriveShape drive = shape_of_drive(settings);
  const Load load(settings, drive);
  const std::string& target = arguments.operand("OUTPUT");
  AtomicFile file(target == "-" ? "/dev/stdout" : target);
  TraceWriter writer(
      format, droppable_from(arguments), [&](std::string_view text) { file.write(text); },
      shape_for_load(settings, drive).fdp.handles != 0);
  write_in_order(load, writer);
  if (writer.written() == 0) throw InputError(format.name + " can hold none of the requests");
  std::vector<std::string> warnings = load.warnings();
  for (const std::string& loss : writer.finish()) warnings.push_back(loss);
  file.commit();

  if (load.queue_depth() != 0) {
    warnings.push_back(fmt::format(
        "A closed loop has no times, so its requests are written 100 us apart. Replay them with "
        "trace.queue_depth={}, or set workload.arrivals.",
        load.queue_depth()));
  }
  for (const std::string& key : settings.without_effect()) {
    if (key.find("workload.") != std::string::npos)
      warnings.push_back(key + " has no effect here.");
  }
  fmt::print(stderr, "{}\n{} request(s) are written as {}.\n", join(load.description(), "\n"),
             writer.written(), format.name);
  for (const std::string& warning : warnings) fmt::print(stderr, "ssdtlm: warning: {}\n", warning);
  return exit_done;
}

std::vector<Option> generate_options() {
  std::vector<Option> options{output_format_option(), drop_option()};
  for (const Option& option : settings_options()) {
    if (option.repeatable || option.name == "fio") options.push_back(option);
  }
  return options;
}

const Registration<Command> trace_generate_command{
    {.name = "trace generate",
     .description = "Write the generator's requests as a trace.",
     .operands = {"OUTPUT"},
     .options = generate_options(),
     .examples = {"ssdtlm trace generate oltp.csv -c traces/recipes/dftl-financial.json",
                  "ssdtlm trace generate - --set workload.arrivals=poisson --to spc"},
     .run = generate_trace}};

}  // namespace
}  // namespace ssdtlm
