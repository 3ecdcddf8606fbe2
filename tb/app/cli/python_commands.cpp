// The commands, such as `ssdtlm report` and `sweep`, that hand the process over to the Python
// package.

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include <fmt/format.h>

#include "tb/app/cli/command.hpp"
#include "tb/app/cli/find_python.hpp"
#include "tb/app/plugins/identity.hpp"

namespace ssdtlm {
namespace {

// As `python -m ssdtlm`, but it says what is missing, and imports nothing from the working folder.
// An old Python must be able to parse it.
constexpr const char* python_start = R"py(
import sys
sys.path = [folder for folder in sys.path if folder]
advice = sys.argv.pop(1)
def fail(why):
    sys.exit("ssdtlm: error: '%s' needs %s. %s" % (sys.argv[1], why, advice))
if sys.version_info < (3, 10):
    fail("Python 3.10 or later, and %s is older" % sys.executable)
try:
    from ssdtlm.__main__ import main
except ImportError as error:
    fail("the Python package 'ssdtlm', which %s cannot import (%s)" % (sys.executable, error))
sys.exit(main(sys.argv[1:], advice))
)py";

void prepend_to_python_path(const std::filesystem::path& folder) {
  const char* const rest = std::getenv("PYTHONPATH");
  const bool has_rest = rest != nullptr && *rest != '\0';
  setenv("PYTHONPATH", (has_rest ? folder.string() + ':' + rest : folder.string()).c_str(), 1);
}

[[noreturn]] void become_python(const std::string& command, const std::vector<std::string>& words) {
  const std::filesystem::path executable = std::filesystem::read_symlink("/proc/self/exe");
  // From the library, since a user's own executable may stand anywhere.
  const Python python = find_python(library_path());
  setenv("SSDTLM_EXECUTABLE", executable.c_str(), 1);
  if (!python.module_path.empty()) prepend_to_python_path(python.module_path);

  std::vector<std::string> line{python.interpreter, "-c", python_start, python.advice, command};
  line.insert(line.end(), words.begin(), words.end());
  std::vector<char*> pointers;
  for (std::string& word : line) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers.front(), pointers.data());

  const std::string reason = std::generic_category().message(errno);
  throw std::runtime_error(fmt::format("'{}' needs Python, and '{}' cannot be run: {}. {}", command,
                                       line.front(), reason, python.advice));
}

Command python_command(const std::string& name, const std::string& description) {
  return {.name = name,
          .description = description,
          .run_unparsed = [name](const std::vector<std::string>& words) -> ExitStatus {
            become_python(name, words);
          }};
}

const Registration<Command> report_command{
    python_command("report", "Make an HTML report of any result folder, or compare several runs.")};
const Registration<Command> sweep_command{
    python_command("sweep", "Simulate many settings in parallel, into a table and a report.")};
const Registration<Command> reproduce_command{
    python_command("reproduce", "Run a paper's experiments, and set each claim beside ours.")};
const Registration<Command> calibrate_command{
    python_command("calibrate", "Fit a drive to measurements, and predict other figures.")};

}  // namespace
}  // namespace ssdtlm
