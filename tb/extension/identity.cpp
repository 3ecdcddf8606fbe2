#include "tb/extension/identity.hpp"

#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <xxhash.h>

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

std::set<std::uint64_t>& hashes_of_parts() {
  static std::set<std::uint64_t> hashes{hash_of_file(own_executable), hash_of_file(library_path())};
  return hashes;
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
  for (const std::uint64_t part : hashes_of_parts())
    hash = XXH3_64bits_withSeed(&part, sizeof part, hash);
  return fmt::format("{:016x}", hash);
}

bool add_to_simulator_hash(std::string_view contents) {
  return hashes_of_parts().insert(XXH3_64bits(contents.data(), contents.size())).second;
}

}  // namespace ssdtlm
