#pragma once

#include <string>

#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// A settings file of `configs/`. The build embeds each in `Registry<Preset>`, so that the
/// executable needs no file beside it.
struct Preset {
  std::string name;
  std::string description;  ///< The comment on the file's first line.
  std::string text;
};

}  // namespace ssdtlm
