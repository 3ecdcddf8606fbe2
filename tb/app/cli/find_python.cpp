#include "tb/app/cli/find_python.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

Python python_of(const std::string& kind, const std::filesystem::path& root) {
  if (kind == "checkout") {
    return {root / ".venv/bin/python3", root / "scripts",
            fmt::format("Run {}, or name another Python in SSDTLM_PYTHON",
                        (root / "scripts/set-up-python").string())};
  }
  if (kind == "prefix") {
    return {"python3", root / "share/ssdtlm/python",
            fmt::format("Run 'python3 -m venv DIR && DIR/bin/pip install -r {}', and set "
                        "SSDTLM_PYTHON to DIR/bin/python",
                        (root / "share/ssdtlm/requirements.txt").string())};
  }
  return {root / "bin/python3", "",
          "Set SSDTLM_PYTHON to a Python in which pip has installed ssdtlm"};
}

}  // namespace

Python find_python(const std::filesystem::path& library) {
  std::string kind;
  std::string root;
  std::ifstream origin(library.parent_path() / "ssdtlm/origin");
  std::getline(origin >> kind >> std::ws, root);
  Python python = python_of(kind, (library.parent_path() / root).lexically_normal());
  if (access(python.interpreter.c_str(), X_OK) != 0) python.interpreter = "python3";
  const char* const named = std::getenv("SSDTLM_PYTHON");
  if (named != nullptr && *named != '\0') python.interpreter = named;
  return python;
}

}  // namespace ssdtlm
