#include <fmt/format.h>

#include "tb/app/cli/command.hpp"
#include "tb/app/plugins/identity.hpp"

namespace ssdtlm {
namespace {

ExitStatus print_version(const Arguments& arguments) {
  if (arguments.has("json")) {
    fmt::print("{{\"version\": \"{}\", \"hash\": \"{}\"}}\n", SSDTLM_VERSION, simulator_hash());
  } else {
    fmt::print("ssdtlm {}\nLibrary: {}\nHash: {}\n", interface_id(), library_path().string(),
               simulator_hash());
  }
  return exit_done;
}

const Registration<Command> version_registration{
    {.name = "version",
     .description = "Print the version, and the hash of the simulator that results carry.",
     .options = {{"json", "", "Print the version and the hash as JSON."}},
     .examples = {"ssdtlm version", "ssdtlm version --json --plugin build/libmine.so"},
     .run = print_version}};

}  // namespace
}  // namespace ssdtlm
