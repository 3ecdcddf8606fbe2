#pragma once

#include <cstdint>

#include "tb/app/run/load.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/observe/results/request_statistics.hpp"
#include "tb/observe/results/time_series.hpp"

namespace ssdtlm {

/// What results are made from, whether the test bench or a platform has sent the requests.
struct Measurement {
  const Settings& settings;  ///< As they were given.
  const DriveModel& drive;
  const RequestStatistics& requests;
  const TimeSeries& series;
  std::uint64_t issued = 0;
  Time time{};                 ///< Utilizations are shares of it.
  const Load* load = nullptr;  ///< Null in a platform, whose plans the drive does not know.
  bool interrupted = false;
};

}  // namespace ssdtlm
