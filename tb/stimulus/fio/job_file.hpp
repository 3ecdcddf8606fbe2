#pragma once

#include <functional>
#include <string>
#include <vector>

namespace ssdtlm {

struct FioLine {
  std::string option;  ///< In lower case.
  std::string value;
  std::string place;  ///< For messages: "job.fio: line 3".
};

/// A "[global]" or a job.
struct FioSection {
  std::string name;
  std::vector<FioLine> lines;

  [[nodiscard]] bool is_global() const;
};

/// Gives a file's text, or throws an InputError with the cause.
using ReadText = std::function<std::string(const std::string& path)>;

/// The sections of a job file, with its includes followed and its variables put in. Throws an
/// InputError that names the file and line.
std::vector<FioSection> read_fio_sections(const std::string& path, const ReadText& read);

/// A job file that gives these sections wherever it is read.
std::string write_fio_sections(const std::vector<FioSection>& sections);

}  // namespace ssdtlm
