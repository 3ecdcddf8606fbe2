#include "tb/files/command_files.hpp"

#include <fstream>
#include <map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

namespace fs = std::filesystem;

struct NotedFiles {
  std::map<fs::path, std::string> inputs;  ///< With their kinds.
  std::vector<const OutputClaim*> outputs;
};

NotedFiles& noted_files() {
  // Never destroyed: a platform's drive may be a static object, and outlive any other.
  static auto* const files = new NotedFiles;
  return *files;
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code error;
  if (fs::exists(one, error))
    return fs::is_regular_file(one, error) && fs::equivalent(one, other, error);
  return real_path(one) == real_path(other);
}

void refuse_replacing(const fs::path& input, std::string_view kind, const fs::path& output) {
  if (std::error_code error; !fs::exists(input, error) || !is_same_file(input, output)) return;
  throw InputError(fmt::format("the output '{}' would replace the {} '{}', which is an input",
                               output.string(), kind, input.string()));
}

}  // namespace

void note_input(const fs::path& path, std::string_view kind) {
  NotedFiles& files = noted_files();
  for (const OutputClaim* output : files.outputs) refuse_replacing(path, kind, output->path());
  files.inputs.emplace(path, kind);
}

void forget_inputs() { noted_files().inputs.clear(); }

OutputClaim::OutputClaim(fs::path path) : path_(std::move(path)) {
  NotedFiles& files = noted_files();
  for (const auto& [input, kind] : files.inputs) refuse_replacing(input, kind, path_);
  for (const OutputClaim* other : files.outputs) {
    if (!is_same_file(other->path(), path_)) continue;
    throw InputError(fmt::format("the outputs '{}' and '{}' name the same file",
                                 other->path().string(), path_.string()));
  }
  files.outputs.push_back(this);
}

OutputClaim::~OutputClaim() { std::erase(noted_files().outputs, this); }

bool has_signature(const fs::path& path, Signature signature) {
  // To look into a pipe would empty it.
  if (std::error_code error; !fs::is_regular_file(path, error)) return false;
  std::string start(64, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return signature(start);
}

bool is_foreign(const fs::path& path, Signature signature) {
  std::error_code error;
  return fs::is_regular_file(path, error) && !fs::is_empty(path, error) &&
         !has_signature(path, signature);
}

void refuse_foreign(const fs::path& path, Signature signature) {
  if (!is_foreign(path, signature)) return;
  throw InputError(fmt::format(
      "an output would replace '{}', which ssdtlm did not write; move it, or choose another --out",
      path.string()));
}

fs::path real_path(const fs::path& path) {
  constexpr int most_links = 40;  // As in Linux.
  std::error_code error;
  fs::path file = fs::absolute(path, error);
  for (int links = 0; links < most_links && fs::is_symlink(file, error); ++links)
    file = file.parent_path() / fs::read_symlink(file, error);
  file = fs::weakly_canonical(file, error);
  return error ? path : file;
}

}  // namespace ssdtlm
