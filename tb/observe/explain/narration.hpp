#pragma once

#include <optional>
#include <string>

#include "tb/observe/explain/story.hpp"

namespace ssdtlm {

/// The story in words: its timeline, and its longest step, within `stage` if one is given.
std::string narrate(const Story& story, const Geometry& geometry, std::optional<Stage> stage);

/// The options of `ssdtlm run` that record the waveform around the request.
std::string recording_options(const Story& story, const Geometry& geometry);

}  // namespace ssdtlm
