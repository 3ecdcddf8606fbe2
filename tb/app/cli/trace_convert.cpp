// `ssdtlm trace convert`

#include <fmt/format.h>

#include "tb/app/cli/trace_options.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/stimulus/trace/replay/trace_stream.hpp"
#include "tb/stimulus/trace/write/trace_writer.hpp"

namespace ssdtlm {
namespace {

void copy_requests(TraceStream& stream, TraceWriter& writer) {
  for (TraceRecord record; stream.next(record);) {
    writer.write(record, stream.reader().devices()[record.device]);
  }
  stream.finish();
}

ExitStatus convert_trace(const Arguments& arguments) {
  const Settings settings = settings_from(arguments);
  const OutputFormat& format = output_format_from(arguments);
  const std::string& source = arguments.operand("FILE");
  const std::string& target = arguments.operand("OUTPUT");
  const Droppable droppable = droppable_from(arguments);
  const TraceInput input = TraceInput::from_file(source);
  if (target == "-") {
    // What has gone down a pipe cannot be taken back, so a refusal must come first.
    TraceStream trial(input, settings, TraceStream::Pacing::as_set);
    TraceWriter nowhere(
        format, droppable, [](std::string_view /*text*/) {}, trial.reader().has_handles());
    copy_requests(trial, nowhere);
  }
  TraceStream stream(input, settings, TraceStream::Pacing::as_set);
  AtomicFile file(target == "-" ? "/dev/stdout" : target);
  TraceWriter writer(
      format, droppable, [&](std::string_view text) { file.write(text); },
      stream.reader().has_handles());
  copy_requests(stream, writer);
  if (writer.written() == 0) {
    throw InputError(fmt::format("{}: {} can hold none of its requests", source, format.name));
  }
  TraceRemarks remarks = stream.remarks();
  for (const std::string& loss : writer.finish()) remarks.warnings.push_back(loss);
  file.commit();

  // Standard output may be carrying the trace.
  fmt::print(stderr, "{}\n{} request(s) are written as {}.\n", join(remarks.notes, "\n"),
             writer.written(), format.name);
  print_trace_warnings(remarks.warnings, settings);
  return exit_done;
}

const Registration<Command> trace_convert_command{
    {.name = "trace convert",
     .description = "Write a trace, or a part of it, in another format.",
     .operands = {"FILE", "OUTPUT"},
     .options = trace_options({output_format_option(), drop_option()}),
     .examples = {"ssdtlm trace convert hm_0.csv.gz hm_0.ascii --to five-column",
                  "blkparse -i sda | ssdtlm trace convert - - --set trace.until=60s"},
     .run = convert_trace}};

}  // namespace
}  // namespace ssdtlm
