#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ssdtlm {

std::string_view trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, char separator);

/// A user's text for a message: in quotes, cut short, with control characters escaped.
std::string quote(std::string_view text);

/// The candidate that is the fewest edits away from `word`; empty if there are no candidates.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// "'gredy' is not known; did you mean 'greedy'? The choices are fifo, greedy"
std::string unknown_choice(std::string_view word, const std::vector<std::string>& choices);

}  // namespace ssdtlm
