// `ssdtlm config jobs`

#include <fmt/format.h>

#include "tb/app/cli/command.hpp"
#include "tb/app/config/settings_file.hpp"
#include "tb/stimulus/fio/job_file.hpp"

namespace ssdtlm {
namespace {

ExitStatus show_jobs(const Arguments& arguments) {
  fmt::print("{}",
             write_fio_sections(read_fio_sections(arguments.operand("FILE"), read_settings_text)));
  return exit_done;
}

const Registration<Command> config_jobs_command{
    {.name = "config jobs",
     .description = "Print a fio job file with its includes and variables written out.",
     .operands = {"FILE"},
     .examples = {"DEPTH=32 ssdtlm config jobs database.fio > fixed.fio"},
     .run = show_jobs}};

}  // namespace
}  // namespace ssdtlm
