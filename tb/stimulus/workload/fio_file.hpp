#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace ssdtlm {

/// A section of a fio job file, with the global options that stand above it. It notes which
/// options have been asked for, so that the rest can be named.
class FioJob {
 public:
  std::string name;
  std::map<std::string, std::string> options;  ///< Under their short names: "bs", not "blocksize".
  std::size_t text_size = 0;                   ///< Of the lines that gave them.

  /// In lower case, but for a file's name; empty if the job lacks the option. A bad value is an
  /// InputError that names it.
  std::optional<std::string> text(const std::string& option);
  bool flag(const std::string& option);
  /// A percentage, where `whole` is not zero, is one of that.
  std::optional<std::uint64_t> amount(const std::string& option, std::uint64_t whole = 0);
  /// Reads "4k" as fio does: with its default `kb_base`, "k" is 1024 and "Ki" 1000.
  std::uint64_t to_amount(const std::string& option, std::string_view value,
                          std::uint64_t whole = 0);

  /// Has the option named as not modelled after all.
  void give_back(const std::string& option) { used_.erase(option); }
  /// "name=value" for each option that nobody asked for, and that bears on the requests.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  std::set<std::string> used_;
};

/// Throws an InputError that names the line.
std::vector<FioJob> read_fio_jobs(std::string_view text);

}  // namespace ssdtlm
