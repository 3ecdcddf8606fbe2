#include "tb/observe/waveform/save_file.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

constexpr std::string_view save_file_mark =
    "[*] ssdtlm replaces this file, until GTKWave saves it.";

/// The bits of a row's "@" line.
enum RowFlag : unsigned {
  row_hex = 0x2,
  row_decimal = 0x4,
  row_binary = 0x8,
  row_right_justified = 0x20,
  row_blank = 0x200,
  row_collapsed = 0x1000,
  row_filtered = 0x2000,
  row_closed = 0x40'0000,
  row_begins_group = 0x80'0000,
  row_ends_group = 0x100'0000,
};

/// Dark enough for white text. Red is kept for waiting.
std::string_view state_colour(std::string_view state, std::size_t value) {
  static const std::map<std::string_view, std::string_view> fixed{
      {"waiting", "red3"},        {"holding", "green4"},
      {"data_out", "green4"},     {"data_in", "cyan4"},
      {"command", "DarkOrange3"}, {"address", "gold4"},
      {"status", "purple3"},      {"chip_select", "gray30"},
      {"reading", "RoyalBlue3"},  {"programming", "DarkOrange3"},
      {"erasing", "purple3"},     {"suspending", "gray30"},
      {"host", "SteelBlue4"},     {"gc", "maroon3"}};
  constexpr auto others =
      std::to_array<std::string_view>({"SteelBlue4", "DarkOrange4", "DarkOliveGreen",
                                       "MediumPurple4", "cyan4", "gold4", "maroon4", "SlateGray4"});
  if (const auto found = fixed.find(state); found != fixed.end()) return found->second;
  const bool is_delay = state.size() > 1 && state[0] == 't' && std::isupper(state[1]) != 0;
  return is_delay ? "gray30" : others[value % others.size()];
}

std::filesystem::path beside(std::filesystem::path waveform, const char* extension) {
  return waveform.replace_extension(extension);
}

/// GTKWave finds a file by its place relative to the "[savefile]" line's, wherever both are now.
std::string in_save_file(const std::filesystem::path& name) { return "/ssdtlm/" + name.string(); }

}  // namespace

bool SaveFile::belongs_beside(const std::filesystem::path& waveform) {
  const std::filesystem::path path = beside(waveform, ".gtkw");
  std::error_code error;
  const bool is_stream = std::filesystem::is_other(waveform, error) ||
                         waveform.parent_path() == "/dev" || waveform.parent_path() == "/dev/fd";
  // A line of a save file can name a program to run, so a name must not begin a line of its own.
  const bool breaks_line = waveform.filename().string().find_first_of("\r\n") != std::string::npos;
  if (is_stream || breaks_line || path == waveform) return false;
  return !is_foreign(path,
                     [](std::string_view start) { return start.starts_with(save_file_mark); });
}

bool SaveFile::is_shared(const std::filesystem::path& one, const std::filesystem::path& other) {
  return real_path(beside(one, ".gtkw")) == real_path(beside(other, ".gtkw"));
}

SaveFile::SaveFile(const std::filesystem::path& waveform, const WaveLayout& layout, Window window)
    : waveform_(waveform),
      layout_(layout),
      window_(window),
      file_(beside(waveform, ".gtkw")),
      has_row_(layout.variables().size()) {
  const std::filesystem::path folder = beside(waveform, ".filters");
  std::error_code error;
  if (std::filesystem::exists(folder, error) && !std::filesystem::is_directory(folder, error))
    throw InputError(fmt::format("cannot write into {}: it is no folder", quote(folder.string())));
  // Its files are made after the run, which is too late to find that they cannot be.
  if (std::filesystem::exists(folder, error)) const Draft trial(folder / "filters.txt");
}

void SaveFile::commit(Time end, OutputSet& set) {
  write_view(end);
  bool first_channel = true;
  for (const WaveScope& scope : layout_.top().scopes) {
    if (scope.name.starts_with("channel")) {
      write_channel(scope, std::exchange(first_channel, false));
    } else {
      begin_group(scope.name, false);
      write_rest(scope, "");
      end_group(scope.name, false);
    }
  }
  write_rest(layout_.top(), "");
  set.add_subfolder(beside(waveform_, ".filters"));
  for (AtomicFile& file : filter_files_) file.commit(set);
  file_.commit(set);
}

/// It opens on the whole of a window, and otherwise on the first millisecond.
void SaveFile::write_view(Time end) {
  constexpr Time first_look = std::chrono::milliseconds(1);
  constexpr double frames_in_view = 4.9;  // Zoom is the logarithm of the time in 200 pixels.
  const Time last =
      std::min(end, window_.to == Time::max() ? window_.from + first_look : window_.to);
  const Time shown = std::max(last, window_.from + Time{1000}) - window_.from;
  file_.write(fmt::format(
      "{}\n[dumpfile] \"{}\"\n[savefile] \"{}\"\n[timestart] {}\n[size] 1280 720\n*{:.6f} -1\n"
      "[sst_expanded] 0\n[signals_width] 230\n",
      save_file_mark, in_save_file(waveform_.filename()),
      in_save_file(beside(waveform_.filename(), ".gtkw")), window_.from.count(),
      -std::log2(static_cast<double>(shown.count()) / frames_in_view)));
}

/// The bus, any pins, and each die's array and use of the bus. The rest is folded away.
void SaveFile::write_channel(const WaveScope& channel, bool open) {
  const auto write_rows = [&](const WaveScope& scope, const std::string& prefix,
                              std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      for (const std::uint32_t number : scope.variables) {
        if (layout_.variables()[number].name == name) write_row(number, prefix + std::string(name));
      }
    }
  };
  begin_group(channel.name, open);
  write_rows(channel, "", {"phase", "owner", "cause", "request", "opcode", "waiting"});
  for (const WaveScope& scope : channel.scopes) {
    if (scope.name == "pins") write_rest(scope, "");
  }
  for (const WaveScope& scope : channel.scopes) {
    for (const WaveScope& die : scope.scopes)
      write_rows(die, scope.name + " " + die.name + " ", {"state", "bus"});
  }
  begin_group("more", false);
  write_rest(channel, "");
  end_group("more", false);
  end_group(channel.name, open);
}

void SaveFile::write_rest(const WaveScope& scope, const std::string& prefix) {
  for (const std::uint32_t number : scope.variables) {
    if (!has_row_[number]) write_row(number, prefix + layout_.variables()[number].name);
  }
  for (const WaveScope& inner : scope.scopes) write_rest(inner, prefix + inner.name + " ");
}

/// GTKWave would show only what follows the last dot of a label.
void SaveFile::write_row(std::uint32_t number, const std::string& label) {
  const WaveVariable& variable = layout_.variables()[number];
  has_row_[number] = true;
  const bool is_byte = variable.name == "opcode" || variable.name == "dq";
  const unsigned radix = variable.bits == 1 ? row_binary : is_byte ? row_hex : row_decimal;
  file_.write(fmt::format(
      "@{:x}\n", radix | row_right_justified | (variable.states.empty() ? 0U : row_filtered)));
  const std::string name = variable.path + variable.name_with_range().substr(variable.name.size());
  if (variable.states.empty()) return file_.write(fmt::format("+{{{}}} {}\n", label, name));
  // The row is joined from its bits, or else an FST's own names would displace the coloured ones.
  const Filter& filter = filter_for(variable);
  file_.write(fmt::format("^{} {}\n#{{{}}}", filter.number, in_save_file(filter.path), label));
  for (unsigned bit = 0; bit < variable.bits; ++bit) file_.write(fmt::format(" ({}){}", bit, name));
  file_.write("\n");
}

void SaveFile::begin_group(std::string_view name, bool open) {
  file_.write(
      fmt::format("@{:x}\n-{}\n", row_blank | row_begins_group | (open ? 0U : row_closed), name));
}

void SaveFile::end_group(std::string_view name, bool open) {
  file_.write(fmt::format(
      "@{:x}\n-{}\n", row_blank | row_ends_group | (open ? 0U : row_closed | row_collapsed), name));
}

const SaveFile::Filter& SaveFile::filter_for(const WaveVariable& variable) {
  if (const auto known = filters_.find(variable.states.data()); known != filters_.end())
    return known->second;
  const std::filesystem::path folder = beside(waveform_.filename(), ".filters");
  const Filter filter{filters_.size() + 1, folder / (variable.path + ".txt")};
  const Filter& entry = filters_.emplace(variable.states.data(), filter).first->second;
  const std::filesystem::path path = waveform_.parent_path() / filter.path;
  // The user's own filter stays, and is used.
  if (is_foreign(path, [](std::string_view start) { return start.starts_with("0 ?"); }))
    return entry;
  std::filesystem::create_directory(waveform_.parent_path() / folder);
  AtomicFile& file = filter_files_.emplace_back(path);
  for (std::size_t value = 0; value < variable.states.size(); ++value) {
    const std::string_view state = variable.states[value];
    file.write(state == "idle"
                   ? fmt::format("{} ?black?\n", value)
                   : fmt::format("{} ?{}?{}\n", value, state_colour(state, value), state));
  }
  return entry;
}

}  // namespace ssdtlm
