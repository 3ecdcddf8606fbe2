#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>

#include "tb/files/atomic_file.hpp"
#include "tb/observe/waveform/wave_layout.hpp"
#include "tb/observe/waveform/window.hpp"

namespace ssdtlm {

/// What GTKWave needs to open `NAME.vcd` ready to read: `NAME.gtkw` groups the signals, and the
/// files in `NAME.filters/` give the states their names and colours.
class SaveFile {
 public:
  /// Not if the waveform goes to a pipe or a device, nor in place of one that the user has saved.
  static bool belongs_beside(const std::filesystem::path& waveform);
  static bool is_shared(const std::filesystem::path& one, const std::filesystem::path& other);

  /// Throws an InputError if it cannot be written. The layout must outlast it.
  SaveFile(const std::filesystem::path& waveform, const WaveLayout& layout, Window window);

  void commit(Time end, OutputSet& set);

 private:
  struct Filter {
    std::size_t number;
    std::filesystem::path path;
  };

  void write_view(Time end);
  void write_channel(const WaveScope& channel, bool open);
  /// All that the scope holds, however deep, that has no row yet.
  void write_rest(const WaveScope& scope, const std::string& prefix);
  void write_row(std::uint32_t number, const std::string& label);
  void begin_group(std::string_view name, bool open);
  void end_group(std::string_view name, bool open);
  const Filter& filter_for(const WaveVariable& variable);

  std::filesystem::path waveform_;
  const WaveLayout& layout_;
  Window window_;
  AtomicFile file_;
  std::vector<bool> has_row_;
  std::map<const std::string*, Filter> filters_;
  std::deque<AtomicFile> filter_files_;
};

}  // namespace ssdtlm
