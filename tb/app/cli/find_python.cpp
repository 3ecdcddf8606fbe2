#include "tb/app/cli/find_python.hpp"

#include <cstdlib>
#include <fstream>
#include <optional>
#include <string_view>
#include <system_error>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

using std::filesystem::path;

bool is_there(const path& file) {
  std::error_code unreadable;
  return std::filesystem::exists(file, unreadable);
}

bool holds_package(const path& folder) { return is_there(folder / "ssdtlm/__main__.py"); }

std::optional<path> checkout_of(const path& build_tree) {
  std::ifstream cache(build_tree / "CMakeCache.txt");
  if (!cache) return std::nullopt;
  // A preset builds in build/NAME, which stays true when the checkout is moved or copied.
  path above = build_tree.parent_path().parent_path();
  if (holds_package(above / "scripts")) return above;
  constexpr std::string_view key = "ssdtlm_SOURCE_DIR:STATIC=";
  for (std::string line; std::getline(cache, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return std::nullopt;
}

path interpreter_of(const path& environment) {
  const path own = environment / "bin/python3";
  return is_there(own) ? own : "python3";
}

std::optional<Python> python_under(const path& prefix) {
  if (const auto checkout = checkout_of(prefix)) {
    return Python{interpreter_of(*checkout / ".venv"), *checkout / "scripts",
                  fmt::format("Run {}, or name another Python in SSDTLM_PYTHON",
                              (*checkout / "scripts/set-up-python").string())};
  }
  const path data = prefix / "share/ssdtlm";
  if (!holds_package(data / "python")) return std::nullopt;
  return Python{"python3", data / "python",
                fmt::format("Run 'python3 -m venv DIR && DIR/bin/pip install -r {}', and set "
                            "SSDTLM_PYTHON to DIR/bin/python",
                            (data / "requirements.txt").string())};
}

/// pip leaves the package with an interpreter: that of the environment which it installs into.
Python python_of_pip(const path& folder) {
  const char* const advice = "Set SSDTLM_PYTHON to a Python in which pip has installed ssdtlm";
  for (path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (is_there(above / "bin/python3")) return {interpreter_of(above), "", advice};
    // Above a prefix such as ~/.local, an interpreter has nothing to do with us.
    if (is_there(above / "bin/ssdtlm")) break;
  }
  return {"python3", "", advice};
}

}  // namespace

Python find_python(const path& binary) {
  const path prefix = binary.parent_path().parent_path();
  std::optional<Python> found = python_under(prefix);
  if (!found) found = python_under(prefix.parent_path());  // As for lib/x86_64-linux-gnu.
  Python python = found ? *found : python_of_pip(prefix);
  const char* const named = std::getenv("SSDTLM_PYTHON");
  if (named != nullptr && *named != '\0') python.interpreter = named;
  return python;
}

}  // namespace ssdtlm
