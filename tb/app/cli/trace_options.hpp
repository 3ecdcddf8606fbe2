#pragma once

#include <string>
#include <vector>

#include "tb/app/cli/settings_options.hpp"
#include "tb/stimulus/trace/write/trace_writer.hpp"

namespace ssdtlm {

/// A trace command's `own` options, and those for settings that bear on reading a trace.
std::vector<Option> trace_options(std::vector<Option> own);

/// `--to`, and the format that it or the operand OUTPUT asks for.
Option output_format_option();
const OutputFormat& output_format_from(const Arguments& arguments);

/// `--drop`, and what it allows.
Option drop_option();
Droppable droppable_from(const Arguments& arguments);

/// Prints them on standard error, with one for each `trace` setting that the command ignored.
void print_trace_warnings(std::vector<std::string> warnings, const Settings& settings);

}  // namespace ssdtlm
