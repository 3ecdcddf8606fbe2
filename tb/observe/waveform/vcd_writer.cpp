// The value change dump of IEEE 1364, with no extension.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tb/files/atomic_file.hpp"
#include "tb/observe/waveform/wave_writer.hpp"

namespace ssdtlm {
namespace {

/// The eight binary digits of each byte.
constexpr auto binary_digits = [] {
  std::array<std::array<char, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bit = 0; bit < 8; ++bit)
      table[byte][7 - bit] = ((byte >> bit) & 1U) != 0 ? '1' : '0';
  }
  return table;
}();

/// Writes a number without leading zeros, and up to seven bytes of rubbish after it.
char* put_binary(char* out, std::uint64_t value) {
  for (auto left = static_cast<unsigned>(std::bit_width(value | 1U)); left != 0;) {
    const unsigned taken = std::min(left, 8U);
    left -= taken;
    std::memcpy(out, binary_digits[((value >> left) << (8 - taken)) & 0xffU].data(), 8);
    out += taken;
  }
  return out;
}

class VcdWriter final : public WaveWriter {
 public:
  VcdWriter(const std::filesystem::path& path, const WaveLayout& layout)
      : file_(path), layout_(layout), lines_(layout.variables().size()) {
    file_.write("$version ssdtlm " SSDTLM_VERSION " $end\n$timescale 1ps $end\n");
    define(layout.top());
    file_.write("$enddefinitions $end\n");
  }

  void write(std::span<const WaveChange> changes) override {
    if (!time_) {
      time_ = changes.front().at;
      file_.write(fmt::format("#{}\n$dumpvars\n", time_->count()));
      write_changes(changes.first(lines_.size()));
      file_.write("$end\n");
      changes = changes.subspan(lines_.size());
    }
    write_changes(changes);
  }

  void commit(Time end, OutputSet& set) override {
    if (end != time_) file_.write(fmt::format("#{}\n", end.count()));
    file_.commit(set);
  }

 private:
  /// How a variable's changes are spelled.
  struct Line {
    std::uint64_t mask = 0;
    std::array<char, 8> ending{};  ///< All after the value.
    std::size_t ending_size = 0;
  };

  static constexpr std::size_t longest_change = 128;

  static std::string code_of(std::uint32_t variable) {
    constexpr std::uint32_t letters = '~' - '%' + 1;  // Printable, and without the $ of keywords.
    std::string code;
    for (std::uint32_t rest = variable; rest != 0 || code.empty(); rest /= letters)
      code += static_cast<char>('%' + rest % letters);
    return code;
  }

  void define(const WaveScope& scope) {
    file_.write(fmt::format("$scope module {} $end\n", scope.name));
    for (const std::uint32_t number : scope.variables) {
      const WaveVariable& variable = layout_.variables()[number];
      if (!variable.states.empty()) {
        file_.write(fmt::format("$comment values of {} from 0: {} $end\n", variable.name,
                                fmt::join(variable.states, " ")));
      }
      const std::string code = code_of(number);
      file_.write(fmt::format("$var wire {} {} {} $end\n", variable.bits, code,
                              variable.name_with_range(" ")));
      Line& line = lines_[number];
      line.mask = (std::uint64_t{1} << variable.bits) - 1;
      line.ending_size = ((variable.bits == 1 ? "" : " ") + code + "\n")
                             .copy(line.ending.data(), line.ending.size());
    }
    for (const WaveScope& inner : scope.scopes) define(inner);
    file_.write("$upscope $end\n");
  }

  /// Neighbouring times share their leading digits, so those are spelled only when they change.
  char* put_time(char* out, std::uint64_t ps) {
    constexpr std::uint64_t tail = 100'000'000;
    const auto low = static_cast<std::uint32_t>(ps % tail);
    if (ps < tail) return std::to_chars(out, out + longest_change, low).ptr;
    if (std::exchange(head_value_, ps / tail) != ps / tail)
      head_size_ = std::to_chars(head_.begin(), head_.end(), head_value_).ptr - head_.begin();
    std::memcpy(out, head_.data(), head_.size());
    std::memcpy(out + head_size_, decimal_digits_[low / 10'000].data(), 4);
    std::memcpy(out + head_size_ + 4, decimal_digits_[low % 10'000].data(), 4);
    return out + head_size_ + 8;
  }

  void write_changes(std::span<const WaveChange> changes) {
    text_.resize(std::max(text_.size(), changes.size() * longest_change));
    char* out = text_.data();
    Time time = *time_;
    for (const WaveChange& change : changes) {
      if (change.at != time) {
        time = change.at;
        *out++ = '#';
        out = put_time(out, time.count());
        *out++ = '\n';
      }
      const Line& line = lines_[change.variable];
      *out = 'b';
      out += static_cast<int>(line.mask != 1);
      if (change.value >= wave_unknown) {
        *out++ = change.value == wave_floating ? 'z' : 'x';
      } else {
        out = put_binary(out, change.value & line.mask);
      }
      std::memcpy(out, line.ending.data(), line.ending.size());
      out += line.ending_size;
    }
    time_ = time;
    file_.write({text_.data(), out});
  }

  static std::vector<std::array<char, 4>> spell_four_digits() {
    std::vector<std::array<char, 4>> table(10'000);
    for (std::size_t number = 0; number < table.size(); ++number)
      fmt::format_to(table[number].data(), "{:04}", number);
    return table;
  }

  AtomicFile file_;
  const WaveLayout& layout_;
  std::vector<Line> lines_;
  std::optional<Time> time_;
  std::vector<char> text_;
  std::vector<std::array<char, 4>> decimal_digits_ = spell_four_digits();
  std::uint64_t head_value_ = 0;
  std::array<char, 16> head_{};
  std::ptrdiff_t head_size_ = 0;
};

}  // namespace

std::unique_ptr<WaveWriter> open_vcd(const std::filesystem::path& path, const WaveLayout& layout) {
  return std::make_unique<VcdWriter>(path, layout);
}

}  // namespace ssdtlm
