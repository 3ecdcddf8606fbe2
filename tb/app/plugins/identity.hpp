#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace ssdtlm {

/// What a plugin must have been built for: "1.2.0 (headers 5c0ffee5, SystemC 2.3.4, C++17)".
std::string_view interface_id();

/// The file that holds the simulator's code: the library, or an executable made of its objects.
std::filesystem::path library_path();

/// Of the contents of the executable, the library, the libraries that use it and the plugins,
/// whatever their names and order. All but the plugins are read at the first call.
std::string simulator_hash();

/// Counts a plugin's contents into that hash. False if it has them already.
bool add_to_simulator_hash(std::string_view contents);

/// A plugin may have brought libraries of its own.
void hash_newly_linked_files();

}  // namespace ssdtlm
