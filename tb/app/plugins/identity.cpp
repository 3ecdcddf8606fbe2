#include "tb/app/plugins/identity.hpp"

#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <xxhash.h>

extern "C" [[gnu::used]] const char ssdtlm_is_here = 0;

namespace ssdtlm {
namespace {

constexpr const char* own_executable = "/proc/self/exe";

std::uint64_t hash_of_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> chunk(std::size_t{1} << 16U);
  std::uint64_t hash = 0;
  while (file.read(chunk.data(), std::ssize(chunk)).gcount() > 0)
    hash = XXH3_64bits_withSeed(chunk.data(), file.gcount(), hash);
  return hash;
}

/// A look-up in a library goes on into those that it is linked to.
bool is_or_uses_simulator(const char* library) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return false;
  const bool found = dlsym(handle, "ssdtlm_is_here") != nullptr;
  dlclose(handle);
  return found;
}

/// The hashes of the files that make up the simulator.
struct Parts {
  Parts() { add_linked_files(); }

  /// A user's schemes may be in the executable, or in a shared library of theirs that it is linked
  /// to.
  void add_linked_files() {
    link_map* executable = nullptr;
    dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &executable);
    for (const link_map* file = executable->l_next; file != nullptr; file = file->l_next) {
      if (seen.insert(file->l_name).second && is_or_uses_simulator(file->l_name))
        hashes.insert(hash_of_file(file->l_name));
    }
  }

  std::set<std::uint64_t> hashes{hash_of_file(own_executable)};
  std::set<std::string> seen;
};

Parts& parts() {
  static Parts instance;
  return instance;
}

}  // namespace

std::filesystem::path library_path() {
  Dl_info symbol{};
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&hash_of_file), &symbol, &object, RTLD_DL_LINKMAP);
  // The loader leaves the executable's name empty.
  const std::string_view name = object == nullptr ? "" : static_cast<link_map*>(object)->l_name;
  std::error_code ignored;
  return std::filesystem::weakly_canonical(name.empty() ? own_executable : name, ignored);
}

std::string simulator_hash() {
  std::uint64_t hash = 0;
  for (const std::uint64_t part : parts().hashes)
    hash = XXH3_64bits_withSeed(&part, sizeof part, hash);
  return fmt::format("{:016x}", hash);
}

void hash_newly_linked_files() { parts().add_linked_files(); }

bool add_to_simulator_hash(std::string_view contents) {
  return parts().hashes.insert(XXH3_64bits(contents.data(), contents.size())).second;
}

}  // namespace ssdtlm
