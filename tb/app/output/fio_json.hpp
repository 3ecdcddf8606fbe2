#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include <nlohmann/json_fwd.hpp>

#include "tb/observe/host_request.hpp"

namespace ssdtlm {

class Simulation;

/// A run in the fields of `fio --output-format=json`. Its jobs are fio's threads or groups, or else
/// the phases of the flows.
class FioJson final : public CompletionListener {
 public:
  void completed(const Completion& completion) override;

  [[nodiscard]] nlohmann::ordered_json describe(const Simulation& simulation) const;

  /// Requests or bytes, in each half second.
  struct Samples {
    void end_sample();

    double open = 0;
    double count = 0;
    double sum = 0;
    double squares = 0;
    double least = 0;
    double most = 0;
  };
  struct OfOnePhase {
    std::uint32_t era = 0;
    Time sample_end{};
    std::array<Samples, host_op_count> requests;  ///< By operation.
    std::array<Samples, host_op_count> bytes;
  };

 private:
  std::map<std::pair<std::size_t, std::size_t>, OfOnePhase> phases_;  ///< By flow and phase.
};

}  // namespace ssdtlm
