// `ssdtlm trace model`

#include "tb/stimulus/model/trace_model.hpp"

#include <fmt/format.h>

#include "hw/base/util/text.hpp"
#include "tb/app/cli/trace_options.hpp"
#include "tb/files/atomic_file.hpp"

namespace ssdtlm {
namespace {

ExitStatus model_trace(const Arguments& arguments) {
  const Settings settings = settings_from(arguments);
  const TraceInput input = TraceInput::from_file(arguments.operand("FILE"));
  const std::string target = arguments.one("[OUTPUT]").value_or("-");
  AtomicFile file(target == "-" ? "/dev/stdout" : target);
  TraceStream stream(input, settings, TraceStream::Pacing::as_set);
  const std::string model = fit_trace_model(stream, settings, input.name());
  stream.finish();
  file.write(model);
  file.commit();

  // Standard output may be carrying the model.
  const TraceRemarks remarks = stream.remarks();
  fmt::print(stderr, "{}\n", join(remarks.notes, "\n"));
  print_trace_warnings(remarks.warnings, settings);
  return exit_done;
}

const Registration<Command> trace_model_command{
    {.name = "trace model",
     .description = "Fit the generator to a trace, and write its settings.",
     .operands = {"FILE", "[OUTPUT]"},
     .options = trace_options({}),
     .examples = {"ssdtlm trace model traces/synthetic-oltp.spc",
                  "ssdtlm trace model hm_0.csv.gz hm_0.json --set workload.region_size=4MiB"},
     .run = model_trace}};

}  // namespace
}  // namespace ssdtlm
