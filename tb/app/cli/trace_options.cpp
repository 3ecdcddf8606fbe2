#include "tb/app/cli/trace_options.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "hw/base/util/text.hpp"

namespace ssdtlm {

std::vector<Option> trace_options(std::vector<Option> own) {
  for (const Option& option : settings_options()) {
    if (option.name != "ftl" && option.name != "trace" && option.name != "fio")
      own.push_back(option);
  }
  return own;
}

const OutputFormat& output_format_from(const Arguments& arguments) {
  const std::string& target = arguments.operand("OUTPUT");
  const std::string extension = std::filesystem::path(target).extension();
  for (const char* packed : {".gz", ".bz2", ".xz", ".zst"}) {
    if (extension != packed) continue;
    throw InputError(
        target + ": traces are written as plain text; write to - and pipe that to a compressor");
  }
  const char* const usual = extension == ".spc"     ? "spc"
                            : extension == ".ascii" ? "five-column"
                            : extension == ".iolog" ? "fio"
                                                    : "native";
  return Registry<OutputFormat>::find(arguments.one("to").value_or(usual));
}

Option output_format_option() {
  return {"to", "NAME",
          "native, spc, msr, five-column or fio. By default spc for .spc, five-column for .ascii, "
          "fio for .iolog, and else native."};
}

Option drop_option() {
  return {.name = "drop",
          .value = "LIST",
          .help =
              "What may be left out if the format cannot hold it: any of trims, flushes, fua, "
              "zones and handles, with commas between them.",
          .repeatable = true,
          .suggest = [](std::string_view /*typed*/) {
            return std::vector<std::string>{"trims", "flushes", "fua", "zones", "handles"};
          }};
}

Droppable droppable_from(const Arguments& arguments) {
  Droppable droppable;
  for (const std::string& list : arguments.all("drop")) {
    for (const std::string_view word : split(list, ',')) {
      if (word == "trims") {
        droppable.trims = true;
      } else if (word == "flushes") {
        droppable.flushes = true;
      } else if (word == "fua") {
        droppable.fua = true;
      } else if (word == "zones") {
        droppable.zones = true;
      } else if (word == "handles") {
        droppable.handles = true;
      } else {
        throw InputError(fmt::format("--drop: {} is none of trims, flushes, fua, zones and handles",
                                     quote(word)));
      }
    }
  }
  return droppable;
}

void print_trace_warnings(std::vector<std::string> warnings, const Settings& settings) {
  for (const std::string& key : settings.without_effect()) {
    if (key.starts_with("trace.")) warnings.push_back(key + " has no effect here.");
  }
  for (const std::string& warning : warnings) fmt::print(stderr, "ssdtlm: warning: {}\n", warning);
}

}  // namespace ssdtlm
