#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hw/base/stats/signals.hpp"

namespace ssdtlm {

/// The value of lines that nobody drives, such as the owner of an idle bus: z.
inline constexpr std::uint64_t wave_floating = ~std::uint64_t{0};
/// The value of lines whose content the model does not keep: x.
inline constexpr std::uint64_t wave_unknown = wave_floating - 1;

struct WaveVariable {
  /// "phase[3:0]", or for a single wire "busy". A file has a `gap` before the bracket.
  [[nodiscard]] std::string name_with_range(std::string_view gap = "") const;

  std::string path;
  std::string name;  ///< The last word of the path.
  unsigned bits = 1;
  std::span<const std::string> states;  ///< Variables with equal names share them.
  std::uint64_t initial = 0;
};

struct WaveScope {
  std::string name;
  std::vector<std::uint32_t> variables;
  std::vector<WaveScope> scopes;
};

/// The variables of a waveform, by number and in their hierarchy.
class WaveLayout {
 public:
  /// The dots in its path make the scopes. In it and in the states' names, which may be a plugin's,
  /// an underscore replaces whatever a file could take for syntax.
  std::uint32_t declare(const Signals::Declaration& signal);

  [[nodiscard]] const std::vector<WaveVariable>& variables() const { return variables_; }
  [[nodiscard]] const WaveScope& top() const { return top_; }

 private:
  std::vector<WaveVariable> variables_;
  std::set<std::vector<std::string>> state_tables_;
  WaveScope top_{.name = "drive"};
};

}  // namespace ssdtlm
