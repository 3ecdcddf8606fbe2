#pragma once

#include <string>

#include "tb/stimulus/trace/replay/trace_stream.hpp"

namespace ssdtlm {

/// Reads the stream to its end, and returns a settings file under which the generator makes a load
/// like it. The file has counts and shares, and no address or name. Throws an InputError if there
/// is no read or write to fit to.
std::string fit_trace_model(TraceStream& stream, const Settings& settings, const std::string& name);

}  // namespace ssdtlm
