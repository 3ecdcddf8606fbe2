#include "tb/observe/waveform/wave_layout.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <tuple>

#include <fmt/format.h>

#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

/// By the alphabet, but "die2" before "die10".
bool comes_before(std::string_view one, std::string_view other) {
  const auto key = [](std::string_view name) {
    return std::tuple(name.substr(0, name.find_last_not_of("0123456789") + 1), name.size(), name);
  };
  return key(one) < key(other);
}

std::string as_word(std::string_view text) {
  const auto is_syntax = [](unsigned char letter) {
    return letter < 0x80 && std::isalnum(letter) == 0 && letter != '.' && letter != '-';
  };
  std::string word(text.empty() ? "_" : text);
  std::ranges::replace_if(word, is_syntax, '_');
  return word;
}

std::vector<std::string> as_words(std::span<const std::string_view> texts) {
  std::vector<std::string> words;
  for (const std::string_view text : texts) words.push_back(as_word(text));
  return words;
}

}  // namespace

std::string WaveVariable::name_with_range(std::string_view gap) const {
  return bits == 1 ? name : fmt::format("{}{}[{}:0]", name, gap, bits - 1);
}

std::uint32_t WaveLayout::declare(const Signals::Declaration& signal) {
  const std::vector<std::string> words = as_words(split(signal.path, '.'));
  WaveScope* scope = &top_;
  for (const std::string_view word : std::span(words).first(words.size() - 1)) {
    auto inner = std::ranges::lower_bound(scope->scopes, word, comes_before, &WaveScope::name);
    if (inner == scope->scopes.end() || inner->name != word)
      inner = scope->scopes.insert(inner, {.name = std::string(word)});
    scope = &*inner;
  }
  // A viewer names the values of vectors only, so a state takes at least two bits.
  const unsigned bits =
      signal.states.empty()
          ? std::clamp(signal.bits, 1U, 63U)
          : std::max(2U, static_cast<unsigned>(std::bit_width(signal.states.size() - 1)));
  scope->variables.push_back(static_cast<std::uint32_t>(variables_.size()));
  variables_.push_back({top_.name + "." + join(words, "."), words.back(), bits,
                        *state_tables_.insert(as_words(signal.states)).first, signal.initial});
  return scope->variables.back();
}

}  // namespace ssdtlm
