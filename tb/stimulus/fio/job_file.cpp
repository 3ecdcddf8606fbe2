#include "tb/stimulus/fio/job_file.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/fio/value.hpp"

namespace ssdtlm {
namespace {

constexpr std::size_t longest_fio_line = 8192;
constexpr std::size_t most_fio_lines = 65'536;
constexpr std::size_t most_fio_includes = 1024;
constexpr int deepest_fio_include = 16;

/// A name only tells a file from others, which an unset variable does too.
bool is_only_a_name(std::string_view option) {
  return option == "filename" || option == "directory" || option == "description" ||
         option.ends_with("log");
}

std::string with_environment(std::string_view option, std::string_view value) {
  std::string result;
  for (std::size_t begin = 0; (begin = value.find("${")) != std::string_view::npos;) {
    const std::size_t end = value.find('}', begin);
    if (end == std::string_view::npos) break;
    const std::string name(value.substr(begin + 2, end - begin - 2));
    const char* given = std::getenv(name.c_str());
    if (given == nullptr && !is_only_a_name(option))
      throw InputError(fmt::format("{}: the environment has no variable {}", option, quote(name)));
    result += value.substr(0, given != nullptr ? begin : end + 1);
    result += given != nullptr ? given : "";
    value.remove_prefix(end + 1);
  }
  return result += value;
}

/// fio has `bc` work out a value in which it has put one of its own words.
std::string with_machine(const std::string& value) {
  const long page = sysconf(_SC_PAGESIZE);
  std::string result = value;
  for (const auto& [word, number] : {std::pair{"$pagesize", page},
                                     {"$mb_memory", sysconf(_SC_PHYS_PAGES) * page / (1 << 20)},
                                     {"$ncpus", sysconf(_SC_NPROCESSORS_CONF)}}) {
    boost::replace_all(result, word, std::to_string(number));
  }
  if (result == value || result.starts_with('(') ||
      result.find_first_of("+-*/") == std::string::npos)
    return result;
  return std::to_string(FioValue("(" + result + ")").count());
}

FioLine read_fio_line(std::string_view text) {
  const auto [option, value] = FioValue(text).halves('=');
  FioLine line{.option = option.word()};
  line.value = with_machine(with_environment(line.option, value.text()));
  if (line.value.size() > 1 && line.value.front() == '"' && line.value.back() == '"')
    line.value = line.value.substr(1, line.value.size() - 2);
  if (line.value.size() > longest_fio_line || line.value.find('\n') != std::string::npos)
    throw InputError(fmt::format("a value is one line of at most {} bytes", longest_fio_line));
  return line;
}

struct FioFileReader {
  void read_file(const std::string& path, int depth) {
    place = place.empty() ? path : fmt::format("{}: {}", place, quote(path));
    if (depth > deepest_fio_include || ++includes > most_fio_includes)
      throw InputError("the includes are too many, or go round in a circle");
    const std::string text = (*read)(path);
    std::size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      place = fmt::format("{}: line {}", path, ++number);
      read_line(trim(line.substr(0, line.find_first_of(";#"))), path, depth);
    }
  }

  void read_line(std::string_view line, const std::filesystem::path& path, int depth) {
    if (line.empty()) return;
    if (++lines > most_fio_lines)
      throw InputError(fmt::format("a job file has at most {} lines", most_fio_lines));
    if (line.starts_with('[') && line.ends_with(']')) {
      if (depth != 0) throw InputError("an included file holds options, and no section");
      sections.push_back(
          {std::string(line.substr(1, std::min<std::size_t>(line.size() - 2, 255)))});
    } else if (sections.empty() || line.starts_with('[')) {
      throw InputError(quote(line) + " stands where a [job] or [global] must");
    } else if (line.starts_with("include ") || line.starts_with("include\t")) {
      const std::filesystem::path name = trim(line.substr(line.find_first_of(" \t")));
      std::error_code error;
      read_file(std::filesystem::exists(name, error) ? name : path.parent_path() / name, depth + 1);
    } else {
      sections.back().lines.push_back(read_fio_line(line));
      sections.back().lines.back().place = place;
    }
  }

  const ReadText* read;
  std::vector<FioSection> sections;
  std::string place;
  std::size_t lines = 0;
  std::size_t includes = 0;
};

}  // namespace

bool FioSection::is_global() const { return FioValue(name).word().starts_with("global"); }

std::vector<FioSection> read_fio_sections(const std::string& path, const ReadText& read) {
  FioFileReader reader{&read};
  try {
    reader.read_file(path, 0);
  } catch (const InputError& error) {
    throw InputError(reader.place + ": " + error.what());
  }
  return std::move(reader.sections);
}

std::string write_fio_sections(const std::vector<FioSection>& sections) {
  std::string text;
  for (const FioSection& section : sections) {
    text += fmt::format("[{}]\n", section.name);
    for (const FioLine& line : section.lines)
      text += fmt::format("{}{}{}\n", line.option, line.value.empty() ? "" : "=", line.value);
  }
  return text;
}

}  // namespace ssdtlm
