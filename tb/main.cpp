#include <cstdlib>

#include <systemc>

#include "tb/app/cli/command.hpp"

int sc_main(int argc, char* argv[]) { return ssdtlm::run_command_line({argv + 1, argv + argc}); }

int main(int argc, char* argv[]) {
  // Standard output is for results, and is often piped into another program.
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 0);
  return sc_core::sc_elab_and_sim(argc, argv);
}
