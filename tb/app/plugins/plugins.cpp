#include "tb/app/plugins/plugins.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/files/command_files.hpp"

namespace ssdtlm {
namespace {

/// As built_for.hpp.in has it.
constexpr std::string_view built_for_mark = "This was built for ssdtlm ";
constexpr std::uintmax_t largest_plugin = std::uintmax_t{1} << 30U;

std::vector<std::string>& plugin_paths() {
  static std::vector<std::string> paths;
  return paths;
}

/// The loader would crash on a file that is cut short, as one is while the linker writes it.
std::string read_shared_object(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(error.message());
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(std::generic_category().message(errno));

  ElfW(Ehdr) header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!file || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
    throw InputError("it is not a shared library; in CMake, a plugin is a MODULE library");
  if (size > largest_plugin) throw InputError("it is larger than the limit of 1 GiB");
  if (header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize > size)
    throw InputError("the file is cut short");

  std::string contents(size, '\0');
  if (!file.seekg(0).read(contents.data(), std::ssize(contents)))
    throw InputError("the file is cut short");
  return contents;
}

/// Each source file of the plugin has left a mark, and one of them may be stale.
void require_own_version(const std::string& contents) {
  bool marked = false;
  for (std::size_t at = contents.find(built_for_mark); at != std::string::npos;
       at = contents.find(built_for_mark, at + 1)) {
    const std::string_view version = contents.c_str() + at + built_for_mark.size();
    if (version.empty()) continue;  // The library itself holds the bare mark.
    if (version != interface_id()) {
      throw InputError(fmt::format("it was built for ssdtlm {}, and this is '{}'; build it again",
                                   quote(version), interface_id()));
    }
    marked = true;
  }
  if (!marked) throw InputError("it is no plugin of ssdtlm: it includes none of <ssdtlm/...>");
}

std::string refusal(const std::string& path, const char* why) {
  return fmt::format("--plugin '{}': {}", path, why);
}

/// What a plugin's constants throw, as for a name that is taken, cannot pass through the loader.
[[noreturn]] void refuse_while_loading() {
  const char* why = "it has called std::terminate while it was loaded";
  try {
    if (std::current_exception()) throw;
  } catch (const std::exception& error) {
    why = error.what();
  } catch (...) {
    why = "it has thrown an exception while it was loaded";
  }
  fmt::print(stderr, "ssdtlm: error: {}\n", refusal(plugin_paths().back(), why));
  std::_Exit(2);
}

void open_shared_object(const std::string& path) {
  // Without a slash the loader would search the system's folders.
  const std::string absolute = std::filesystem::absolute(path);
  const std::terminate_handler usual = std::set_terminate(refuse_while_loading);
  const bool opened = dlopen(absolute.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
  std::set_terminate(usual);
  if (!opened) throw InputError(dlerror());
  hash_newly_linked_files();
}

}  // namespace

void load_plugin(const std::string& path) {
  try {
    const std::string contents = read_shared_object(path);
    require_own_version(contents);
    note_input(path, "plugin");
    plugin_paths().push_back(path);
    if (add_to_simulator_hash(contents)) open_shared_object(path);
  } catch (const std::exception& error) {
    throw InputError(refusal(path, error.what()));
  }
}

const std::vector<std::string>& loaded_plugins() { return plugin_paths(); }

}  // namespace ssdtlm
