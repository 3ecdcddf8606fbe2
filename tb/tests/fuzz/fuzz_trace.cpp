// Any bytes are a trace whose requests come in order of time, or else an InputError.

#include <cstdint>
#include <cstdlib>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/trace/replay/trace_stream.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ssdtlm;
  try {
    const auto input = TraceInput::from_memory("input", std::string(data, data + size));
    Settings settings;
    if (size % 2 == 1) settings.set("trace.skip_bad_lines", "true");
    TraceStream stream(input, settings, TraceStream::Pacing::as_set);
    TraceTime latest = 0;
    for (TraceRecord record; stream.next(record); latest = record.time) {
      if (record.time < latest || record.offset > max_trace_address) std::abort();
      if (record.device >= stream.reader().devices().size()) std::abort();
    }
    stream.finish();
    static_cast<void>(stream.remarks());
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
