#include "hw/nand/die_shares.hpp"

namespace ssdtlm {

DieShares::DieShares(const Environment& environment, DiePosition position)
    : statistics_(environment.statistics),
      bus_wait_(environment.statistics.utilization(
          environment.geometry.figure(position, "bus_wait_share"),
          "Share of the run in which it waits for the bus, with its array idle.")),
      poll_wait_(environment.statistics.utilization(
          environment.geometry.figure(position, "poll_wait_share"),
          "Share of the run in which it is done, and waits for the next poll to notice.")),
      busy_(environment.statistics.share(
          environment.geometry.figure(position, "utilization"),
          "Share of the run in which its array works or it holds the bus.",
          [this](Time at) { return busy_after(at); })),
      array_(environment.statistics.share(
          environment.geometry.figure(position, "array_share"),
          "Share of the run in which its array works.",
          [this](Time at) { return busy_after(at) - on_bus_after(at); })),
      on_bus_(environment.statistics.share(
          environment.geometry.figure(position, "transfer_share"),
          "Share of the run in which it holds the bus, for commands or data, with its array idle.",
          [this](Time at) { return on_bus_after(at); })) {}

void DieShares::array_stops_at(Time at) {
  // Work that began in the warm-up is no longer in the figures.
  const TimeSum unused = std::min<TimeSum>(array_, booked_until_ - at);
  array_ -= unused;
  busy_ -= unused;
  booked_until_ = at;
}

}  // namespace ssdtlm
