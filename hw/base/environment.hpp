#pragma once

#include "hw/base/geometry.hpp"
#include "hw/base/random.hpp"
#include "hw/base/settings/settings.hpp"
#include "hw/base/stats/signals.hpp"
#include "hw/base/stats/statistics.hpp"

namespace ssdtlm {

/// What a drive owns and lends to all its parts, hardware and firmware alike.
struct Environment {
  const Settings& settings;
  const Geometry& geometry;
  Statistics& statistics;
  Signals& signals;
  RandomStreams& random;
};

}  // namespace ssdtlm
