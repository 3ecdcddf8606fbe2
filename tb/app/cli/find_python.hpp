#pragma once

#include <filesystem>
#include <string>

namespace ssdtlm {

/// What runs the commands that are written in Python.
struct Python {
  std::filesystem::path interpreter;  ///< A bare name is looked up on PATH.
  std::filesystem::path module_path;  ///< Holds the package; empty if the interpreter has it.
  std::string advice;                 ///< How to set it up, should something be missing.
};

/// The Python of the build tree or the installation that holds `library`, as CMake has noted it in
/// `ssdtlm/origin` beside it. The interpreter is SSDTLM_PYTHON, the tree's own, or python3.
Python find_python(const std::filesystem::path& library);

}  // namespace ssdtlm
