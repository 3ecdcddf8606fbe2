#include "tb/app/output/run_outputs.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/config/saved_run.hpp"
#include "tb/files/command_files.hpp"

namespace ssdtlm {
namespace {

constexpr const char* results_name = "results.json";
constexpr const char* partial_folder = "partial";

bool begins_as_partial_results(std::string_view start) {
  return start.find("\"partial\": true") != std::string::npos;
}

}  // namespace

RunOutputs::RunOutputs(Outputs wanted) : wanted_(std::move(wanted)), recording_(wanted_) {
  if (wanted_.requests_csv && !wanted_.out)
    throw InputError("--requests-csv needs --out DIR to write into");
}

std::vector<CompletionListener*> RunOutputs::attach(HardwareContext& hardware,
                                                    std::uint64_t requests) {
  if (wanted_.out) {
    folder_ = *wanted_.out;
    open_folder();
  }
  recording_.attach(hardware, requests, files_);
  std::vector<CompletionListener*> listeners;
  if (requests_) listeners.push_back(&*requests_);
  if (recording_.listener() != nullptr) listeners.push_back(recording_.listener());
  return listeners;
}

void RunOutputs::open_folder() {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) {
    throw InputError(
        fmt::format("--out: cannot create {}: {}", quote(folder_.string()), error.message()));
  }
  results_.emplace(folder_ / results_name);
  refuse_foreign(folder_ / results_name, begins_as_results);
  const std::filesystem::path requests = folder_ / "requests.csv";
  if (wanted_.requests_csv) {
    requests_.emplace(requests);
    refuse_foreign(requests, RequestsCsv::begins_as_one);
  } else {
    files_.drop(requests, RequestsCsv::begins_as_one);
  }
}

/// Only results tell whether their run has finished, and they speak only for their own folder.
bool RunOutputs::would_replace_finished_run() const {
  const bool has_results = results_ && has_signature(folder_ / results_name, begins_as_results);
  if (has_results && !has_signature(folder_ / results_name, begins_as_partial_results)) return true;
  return std::ranges::any_of(files_.replaced(), [&](const std::filesystem::path& file) {
    return !has_results || *file.lexically_relative(real_path(folder_)).begin() == "..";
  });
}

std::vector<std::string> RunOutputs::publish(nlohmann::ordered_json results, Time end) {
  std::vector<std::string> warnings;
  if (const auto warning = recording_.commit(end, files_)) warnings.push_back(*warning);
  if (requests_) requests_->commit(files_);
  const bool apart = results["partial"] == true && would_replace_finished_run();
  if (results_) {
    const std::filesystem::path folder = real_path(folder_);
    results["simulator"]["directory"] =
        way_to_inputs(results, apart ? folder / partial_folder : folder).string();
    results_->write(results.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
    results_->commit(files_);
  }
  if (apart) {
    std::vector<std::string> folders;
    for (const std::filesystem::path& folder : files_.divert(partial_folder))
      folders.push_back(fmt::format("'{}'", std::filesystem::proximate(folder).string()));
    warnings.push_back(
        fmt::format("The run did not finish, so the earlier files stay. Its own are in {}.",
                    join(folders, " and ")));
  }
  files_.publish();
  return warnings;
}

}  // namespace ssdtlm
