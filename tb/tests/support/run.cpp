#include "tb/tests/support/run.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "hw/base/util/text.hpp"

namespace ssdtlm::test {
namespace {

std::string spc_text(const std::vector<Io>& trace) {
  std::string text;
  for (const Io& io : trace) {
    text += fmt::format("{},{},{},{},{:.9f}\n", io.device, io.offset / 512, io.bytes, io.op,
                        io.us / 1e6);
  }
  return text;
}

std::string native_text(const std::vector<Io>& trace) {
  const std::map<char, std::string> names{
      {'r', "read"}, {'w', "write"}, {'u', "write"}, {'t', "trim"}, {'f', "flush"}};
  std::string text = "time_us,device,op,offset,size,fua\n";
  for (const Io& io : trace) {
    text += fmt::format("{:.3f},{},{},{},{},{:d}\n", io.us, io.device, names.at(io.op), io.offset,
                        io.bytes, io.op == 'u');
  }
  return text;
}

std::vector<Row> parse_rows(const std::string& csv) {
  const auto lines = split(trim(csv), '\n');
  const auto columns = split(lines.front(), ',');
  std::vector<Row> rows;
  for (std::size_t line = 1; line < lines.size(); ++line) {
    const auto cells = split(lines[line], ',');
    Row& row = rows.emplace_back();
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (columns[column] != "op")
        row[std::string(columns[column])] = std::stod(std::string(cells.at(column)));
    }
  }
  return rows;
}

void expect_sums(const Result& result) {
  double stages = 0;
  for (const auto& stage : result.json["stages_us"]["all"]) stages += stage.get<double>();
  EXPECT_NEAR(stages, result["latency_us.all.mean"], 1e-7 + 1e-12 * stages);
  for (const char* group : {"all", "slowest_1pct"}) {
    double unexplained = 0;
    for (const auto& stage : result.json["stages_us"][group]) unexplained += stage.get<double>();
    const double rounding = 1e-4 + 1e-12 * unexplained;
    for (const auto& cause : result.json["root_causes_us"][group])
      unexplained -= cause.get<double>();
    EXPECT_NEAR(unexplained, 0, rounding) << group;
  }
  for (const Row& row : result.rows) ASSERT_EQ(flaw_in_stages(row), "") << row.at("id");
  for (const std::string kind : {"reads", "programs", "erases"}) {
    double by_cause = -result["flash." + kind + ".total"];
    for (const auto& count : result.json["flash"][kind]) by_cause += count.get<double>();
    double at_dies = 0;
    for (const auto& die : result.json["dies"]) at_dies += die[kind].get<double>();
    EXPECT_EQ(by_cause, at_dies) << kind;
    EXPECT_EQ(result["flash." + kind + ".total"], at_dies) << kind;
  }
}

}  // namespace

std::string flaw_in_stages(const Row& row) {
  constexpr double rounding = 1e-4;  // A tenth of the last decimal.
  const double latency = row.at("latency_ns");
  std::map<std::string, double> sums;
  double roots = 0;
  for (const auto& [column, value] : row) {
    if (column.starts_with("root_")) roots += value;
    const std::size_t blame = column.find("_for_");
    if (blame == std::string::npos && !column.starts_with("stage_")) continue;
    // Times have no sign, so a negative one would be huge.
    if (value < 0 || value > latency) return column + " is out of range";
    sums[blame == std::string::npos ? "latency_ns" : "stage_" + column.substr(0, blame) + "_ns"] +=
        value;
  }
  for (const auto& [whole, sum] : sums) {
    if (std::abs(sum - row.at(whole)) > rounding) return "the parts miss " + whole;
  }
  if (row.contains("root_gc_ns") && std::abs(roots - latency) > rounding)
    return "the root causes miss latency_ns";
  return "";
}

double Result::operator[](const std::string& field) const {
  std::string path = "/" + field;
  std::ranges::replace(path, '.', '/');
  return json.at(nlohmann::json::json_pointer(path)).get<double>();
}

nlohmann::json Result::comparable() const {
  nlohmann::json rest = json;
  rest.erase("simulator");
  return rest;
}

Result attempt(const Sandbox& sandbox, const std::string& words, const std::vector<Io>& trace) {
  std::vector<std::string> command{
      "run", "--out", "out", "-c", "plain", "--set", "check.protocol=true"};
  std::istringstream stream(words);
  for (std::string word; stream >> word; command.push_back(word)) {
    if (!word.starts_with("--"))
      command.emplace_back(word.find('=') == std::string::npos ? "-c" : "--set");
  }
  if (!trace.empty()) {
    // Besides 'r' and 'w', the native format has 't' (trim), 'f' (flush) and 'u' (write with FUA).
    const bool native = std::ranges::any_of(
        trace, [](const Io& io) { return io.op == 't' || io.op == 'f' || io.op == 'u'; });
    const std::string file = native ? "trace.csv" : "trace.spc";
    sandbox.write(file, native ? native_text(trace) : spc_text(trace));
    command.insert(command.end(), {"--trace", file, "--requests-csv"});
  }
  std::filesystem::remove_all(sandbox.path("out"));
  Result result{sandbox.ssdtlm(command), {}, {}};
  if (std::filesystem::exists(sandbox.path("out/results.json")))
    result.json = nlohmann::json::parse(sandbox.read("out/results.json"));
  if (std::filesystem::exists(sandbox.path("out/requests.csv")))
    result.rows = parse_rows(sandbox.read("out/requests.csv"));
  return result;
}

Result simulate(const Sandbox& sandbox, const std::string& words, const std::vector<Io>& trace) {
  SCOPED_TRACE(words);
  Result result = attempt(sandbox, words, trace);
  if (result.status != 0)
    throw std::runtime_error(
        fmt::format("status {} from {}\n{}", result.status, words, result.err));
  EXPECT_EQ(result["requests.completed"], result["requests.issued"]);
  EXPECT_EQ(result["check.mismatches"] + result["check.violations"], 0);
  expect_sums(result);
  return result;
}

Result attempt(const std::string& words, const std::vector<Io>& trace) {
  return attempt(Sandbox(), words, trace);
}

Result simulate(const std::string& words, const std::vector<Io>& trace) {
  return simulate(Sandbox(), words, trace);
}

}  // namespace ssdtlm::test
