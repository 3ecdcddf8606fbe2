#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "hw/base/util/units.hpp"
#include "tb/serve/stream.hpp"

namespace ssdtlm::nvme {
class Subsystem;
}

namespace ssdtlm::nvme::tcp {

/// NVMe over Fabrics for one subsystem. Each connection is a queue; Connect on an admin queue makes
/// a controller, which lasts as long as that connection. Its times are those of the drive's clock,
/// so a peer is not blamed for the time in which the simulator was not listening.
class Target {
 public:
  /// Hears why a connection has been ended.
  using Report = std::function<void(const std::string& peer, const std::string& why)>;

  Target(Subsystem& subsystem, std::string nqn, Time peer_timeout, Report report);
  ~Target();

  void add(std::shared_ptr<Stream> stream);
  /// Serves what has come in, and closes the streams of peers that are gone, stalled or at fault.
  void serve(Time now);
  /// Commands that the drive has taken still take effect.
  void close_all();

 private:
  class Association;
  class Session;

  void remove_closed();

  Subsystem& subsystem_;
  std::string nqn_;
  Time peer_timeout_;
  Report report_;
  Time now_{};
  std::list<Session> sessions_;
  std::map<std::uint16_t, std::unique_ptr<Association>> associations_;  ///< By controller id.
  std::uint16_t last_id_ = 0;
};

}  // namespace ssdtlm::nvme::tcp
