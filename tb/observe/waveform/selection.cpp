#include "tb/observe/waveform/selection.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {

std::vector<bool> parse_channels(std::string_view text, std::uint32_t channels) {
  const auto malformed = [&] {
    return InputError(fmt::format("--channels: {} is not a list such as 0,2-3", quote(text)));
  };
  const auto number = [&](std::string_view word) {
    const std::string_view digits = trim(word);
    const char* end = digits.data() + digits.size();
    std::uint32_t channel = 0;
    const auto [stop, error] = std::from_chars(digits.data(), end, channel);
    if (error == std::errc::invalid_argument || stop != end) throw malformed();
    if (error != std::errc{} || channel >= channels) {
      throw InputError(fmt::format("--channels: the drive has no channel {}; its last is {}",
                                   quote(digits), channels - 1));
    }
    return channel;
  };
  if (text.empty()) throw malformed();
  std::vector<bool> chosen(channels);
  for (const std::string_view range : split(text, ',')) {
    const std::size_t dash = range.find('-');
    const std::uint32_t first = number(range.substr(0, dash));
    const std::uint32_t last =
        dash == std::string_view::npos ? first : number(range.substr(dash + 1));
    if (last < first) throw malformed();
    std::fill(chosen.begin() + first, chosen.begin() + last + 1, true);
  }
  return chosen;
}

}  // namespace ssdtlm
