#pragma once

#include <string>
#include <vector>

namespace ssdtlm {

/// Loads a shared object that was built against this library, and so registers what it holds. A
/// second file with the same contents is passed over. Throws an InputError that names the file. If
/// the file's own code throws while it is loaded, the process ends with that message and status 2.
void load_plugin(const std::string& path);

/// The paths that have been given to `load_plugin`.
const std::vector<std::string>& loaded_plugins();

}  // namespace ssdtlm
