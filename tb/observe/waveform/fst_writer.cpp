// GTKWave's Fast Signal Trace. A file is a row of blocks, each a type, a length and a body: the
// header, the variables' widths, their hierarchy, and then one block of changes after another. Such
// a block has a table of its times, and for each variable a chain of (steps in that table, value).

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <numbers>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/observe/waveform/fst_bytes.hpp"
#include "tb/observe/waveform/wave_writer.hpp"

namespace ssdtlm {
namespace {

enum class FstBlock : std::uint8_t { header = 0, widths = 3, hierarchy = 4, changes = 8 };

std::string fst_block(FstBlock type, const FstBytes& body) {
  FstBytes block;
  block.byte(static_cast<unsigned>(type)).u64(body.size() + sizeof(std::uint64_t)).raw(body.view());
  return std::string(block.view());
}

/// The names and scopes. The format numbers variables in the order in which they stand here.
class FstHierarchy {
 public:
  explicit FstHierarchy(const WaveLayout& layout) : layout_(layout) { define(layout.top()); }

  FstBytes bytes;
  std::vector<std::uint32_t> order;
  std::uint64_t scopes = 0;

 private:
  static constexpr unsigned wire = 16;
  static constexpr unsigned attribute = 252;
  static constexpr unsigned enter_scope = 254;
  static constexpr unsigned leave_scope = 255;
  static constexpr unsigned enumeration = 7;

  void define(const WaveScope& scope) {
    ++scopes;
    bytes.byte(enter_scope).byte(0).text(scope.name).text("");
    for (const std::uint32_t number : scope.variables) {
      const WaveVariable& variable = layout_.variables()[number];
      if (!variable.states.empty()) name_states(variable);
      bytes.byte(wire).byte(0).text(variable.name_with_range(" ")).varint(variable.bits).varint(0);
      order.push_back(number);
    }
    for (const WaveScope& inner : scope.scopes) define(inner);
    bytes.byte(leave_scope);
  }

  /// Refers the next variable to a table of names, so that any viewer shows them.
  void name_states(const WaveVariable& variable) {
    const auto [table, is_new] = tables_.try_emplace(variable.states.data(), tables_.size() + 1);
    if (is_new) {
      std::string text = fmt::format("{} {} {}", variable.name, variable.states.size(),
                                     fmt::join(variable.states, " "));
      for (std::size_t value = 0; value < variable.states.size(); ++value)
        text += fmt::format(" {:0{}b}", value, variable.bits);
      bytes.byte(attribute).byte(0).byte(enumeration).text(text).varint(table->second);
    }
    bytes.byte(attribute).byte(0).byte(enumeration).text("").varint(table->second);
  }

  const WaveLayout& layout_;
  std::map<const std::string*, std::size_t> tables_;
};

/// Bytes that grow by small steps, written in place.
class FstChain {
 public:
  static constexpr std::size_t longest_step = 80;

  char* end() {
    if (size_ + longest_step > bytes_.size()) bytes_.resize(size_ + size_ / 4 + 2 * longest_step);
    return bytes_.data() + size_;
  }
  /// Returns how much it has grown.
  std::size_t extend_to(const char* end) {
    const std::size_t before = std::exchange(size_, end - bytes_.data());
    return size_ - before;
  }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::string bytes_;
  std::size_t size_ = 0;
};

class FstWriter final : public WaveWriter {
 public:
  FstWriter(const std::filesystem::path& path, const WaveLayout& layout)
      : file_(path), hierarchy_(layout), tracks_(layout.variables().size()) {
    if (!file_.seekable()) {
      throw InputError(fmt::format("--fst: {} is not a file, and only VCD can go to a pipe",
                                   quote(path.string())));
    }
    FstBytes widths;
    for (const std::uint32_t number : hierarchy_.order)
      widths.varint(tracks_[number].bits = layout.variables()[number].bits);
    file_.write(header());
    file_.write(fst_block(
        FstBlock::widths,
        FstBytes().u64(widths.size()).u64(tracks_.size()).raw(zlib_if_shorter(widths.view()))));
    file_.write(
        fst_block(FstBlock::hierarchy,
                  FstBytes().u64(hierarchy_.bytes.size()).raw(gzipped(hierarchy_.bytes.view()))));
  }

  void write(std::span<const WaveChange> changes) override {
    if (!start_) block_start_ = start_.emplace(changes.front().at);
    if (held_ >= block_bytes) write_block();
    for (const WaveChange& change : changes) {
      reach(change.at);
      add(tracks_[change.variable], change.value);
    }
  }

  void commit(Time end, OutputSet& set) override {
    reach(end);
    write_block();
    file_.replace_start(header());
    file_.commit(set);
  }

 private:
  struct Track {
    unsigned bits = 0;
    std::uint64_t at_block_start = wave_unknown;
    std::uint64_t value = wave_unknown;
    std::uint64_t instant = 0;  ///< Of its last change, in the block's table of times.
    FstChain chain;
  };

  static constexpr std::size_t block_bytes = std::size_t{1} << 20U;

  [[nodiscard]] std::string header() const {
    constexpr unsigned picoseconds = 256 - 12;
    constexpr std::size_t version_field = 128;
    constexpr std::size_t date_field = 119;
    std::array<char, sizeof(double)> byte_order{};
    std::memcpy(byte_order.data(), &std::numbers::e, byte_order.size());
    FstBytes body;
    body.u64(start_.value_or(Time{}).count()).u64(time_.count());
    body.raw({byte_order.data(), byte_order.size()}).u64(block_bytes);
    body.u64(hierarchy_.scopes).u64(tracks_.size()).u64(tracks_.size()).u64(blocks_);
    body.byte(picoseconds).text("ssdtlm " SSDTLM_VERSION, version_field).text("", date_field);
    return fst_block(FstBlock::header, body.byte(0).u64(0));  // Verilog's names; no time offset.
  }

  void reach(Time at) {
    if (instants_ != 0 && at == time_) return;
    held_ += times_.extend_to(put_varint(times_.end(), (instants_ == 0 ? at : at - time_).count()));
    ++instants_;
    time_ = at;
  }

  void add(Track& track, std::uint64_t value) {
    const std::uint64_t steps = instants_ - 1 - std::exchange(track.instant, instants_ - 1);
    const bool floating = value == wave_floating;
    track.value = value;
    char* out = track.chain.end();
    if (track.bits == 1) {
      out = put_varint(out, value < wave_unknown ? (steps << 2U) | ((value & 1U) << 1U)
                                                 : (steps << 4U) | (floating ? 3U : 1U));
    } else if (value < wave_unknown) {  // Eight bits a byte, from the top.
      out = put_varint(out, steps << 1U);
      const std::uint64_t aligned = value << (64 - track.bits);
      for (unsigned byte = 0; byte < 8; ++byte)
        out[byte] = static_cast<char>(aligned >> (56 - 8 * byte));
      out += divide_up(track.bits, 8);
    } else {  // A letter a bit.
      out = std::fill_n(put_varint(out, (steps << 1U) | 1U), track.bits, floating ? 'z' : 'x');
    }
    held_ += track.chain.extend_to(out);
  }

  [[nodiscard]] std::string values_at_block_start() const {
    std::string letters;
    for (const std::uint32_t number : hierarchy_.order) {
      const std::uint64_t value = tracks_[number].at_block_start;
      for (unsigned bit = tracks_[number].bits; bit-- > 0;)
        letters += value >= wave_unknown ? "xz"[value & 1U] : "01"[(value >> bit) & 1U];
    }
    return letters;
  }

  /// The chains, and after them an index: for each its distance from the last, or a run of gaps.
  void put_chains(FstBytes& body) const {
    body.varint(tracks_.size());
    std::size_t last = body.size();
    body.byte('Z');
    FstBytes index;
    std::uint64_t gaps = 0;
    for (const std::uint32_t number : hierarchy_.order) {
      const std::string_view chain = tracks_[number].chain.view();
      if (chain.empty()) {
        ++gaps;
        continue;
      }
      if (gaps != 0) index.varint(std::exchange(gaps, 0) << 1U);
      index.signed_varint(((body.size() - last) << 1U) | 1U);
      last = body.size();
      const std::string packed = zlib_if_shorter(chain);
      body.varint(packed.size() < chain.size() ? chain.size() : 0).raw(packed);
    }
    if (gaps != 0) index.varint(gaps << 1U);
    body.raw(index.view()).u64(index.size());
  }

  void write_block() {
    FstBytes body;
    body.u64(block_start_.count()).u64(time_.count()).u64(held_ - times_.view().size());
    const std::string values = values_at_block_start();
    const std::string packed_values = zlib_if_shorter(values);
    body.varint(values.size()).varint(packed_values.size()).varint(tracks_.size());
    put_chains(body.raw(packed_values));
    const std::string packed_times = zlib_if_shorter(times_.view());
    body.raw(packed_times).u64(times_.view().size()).u64(packed_times.size()).u64(instants_);
    file_.write(fst_block(FstBlock::changes, body));

    ++blocks_;
    block_start_ = time_;
    held_ = instants_ = 0;
    times_ = {};
    for (Track& track : tracks_)
      track = {.bits = track.bits, .at_block_start = track.value, .value = track.value};
  }

  AtomicFile file_;
  FstHierarchy hierarchy_;
  std::vector<Track> tracks_;
  std::optional<Time> start_;
  Time time_{};
  std::uint64_t blocks_ = 0;

  // The block that is being filled.
  Time block_start_{};
  FstChain times_;
  std::uint64_t instants_ = 0;
  std::size_t held_ = 0;
};

}  // namespace

std::unique_ptr<WaveWriter> open_fst(const std::filesystem::path& path, const WaveLayout& layout) {
  return std::make_unique<FstWriter>(path, layout);
}

}  // namespace ssdtlm
