#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {

/// One request of a trace that a test writes.
struct Io {
  double us = 0;
  char op = 'r';
  std::uint64_t offset = 0;
  std::uint64_t bytes = 4096;
  unsigned device = 0;
};

/// A row of requests.csv: its numbers by column, times in nanoseconds.
using Row = std::map<std::string, double>;

/// Empty if the stages add up to the latency, as the root causes do, and the traffic classes of
/// each wait to that wait.
std::string flaw_in_stages(const Row& row);

/// What `ssdtlm run` left behind.
struct Result : Outcome {
  nlohmann::json json;
  std::vector<Row> rows;

  /// A number of results.json, by its dotted path.
  [[nodiscard]] double operator[](const std::string& field) const;
  /// Without the one field that may differ between identical runs.
  [[nodiscard]] nlohmann::json comparable() const;
  [[nodiscard]] bool says(const std::string& text) const {
    return err.find(text) != std::string::npos;
  }
};

/// Runs `ssdtlm run` with the blank-separated `words`: KEY=VALUE is a setting, "-c" is put before
/// any other plain word, and options pass as they are. With a trace, it also reads requests.csv.
/// The defaults are those of `plain`, unless the words say `defaults=modern`.
Result attempt(const std::string& words, const std::vector<Io>& trace = {});
Result attempt(const Sandbox& sandbox, const std::string& words, const std::vector<Io>& trace = {});

/// The same, and it must end with status 0, all requests completed, and stages that add up.
Result simulate(const std::string& words, const std::vector<Io>& trace = {});
Result simulate(const Sandbox& sandbox, const std::string& words,
                const std::vector<Io>& trace = {});

}  // namespace ssdtlm::test
