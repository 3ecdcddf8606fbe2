#pragma once

#include <optional>
#include <string>

namespace ssdtlm {

/// The files to write of a run. Each member means what the option of `ssdtlm run` with its name
/// means.
struct Outputs {
  std::optional<std::string> out = std::nullopt;  ///< The folder for results.json.
  bool requests_csv = false;
  std::optional<std::string> vcd = std::nullopt;
  std::optional<std::string> fst = std::nullopt;
  std::optional<std::string> perfetto = std::nullopt;
  std::optional<std::string> window = std::nullopt;    ///< Such as "1ms..2.5ms".
  std::optional<std::string> channels = std::nullopt;  ///< Such as "0,2-3".
  bool pins = false;
};

}  // namespace ssdtlm
