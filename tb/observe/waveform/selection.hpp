#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tb/observe/waveform/window.hpp"

namespace ssdtlm {

/// The part of a run that is recorded.
struct Selection {
  Window window;
  std::vector<bool> channels;  ///< For each of the drive's.
};

/// Reads "0,2-3", for a drive with that many channels. Throws InputError.
std::vector<bool> parse_channels(std::string_view text, std::uint32_t channels);

}  // namespace ssdtlm
