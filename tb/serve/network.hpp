#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tb/serve/stream.hpp"

namespace ssdtlm::nvme::tcp {

/// The server's sockets and signals. It has no thread, and moves bytes only during its calls.
class Network {
 public:
  /// What has happened during a `wait`, besides input to the streams.
  struct News {
    std::vector<std::shared_ptr<Stream>> accepted;
    std::vector<std::string> turned_away;  ///< Peers beyond `most_connections`.
    bool stop = false;                     ///< SIGINT, SIGTERM or SIGHUP.
    bool cut_power = false;                ///< SIGUSR1.
  };

  /// Listens at ADDRESS:PORT. Throws an InputError if it cannot, or if the address is not of the
  /// loopback interface and not `allow_remote`.
  Network(const std::string& address, bool allow_remote);
  ~Network();

  /// With the port that the system has chosen for a zero.
  [[nodiscard]] std::string address() const;

  /// From now until `close`, signals are news.
  void catch_signals();
  /// Until something happens, or `longest` has passed.
  News wait(std::chrono::nanoseconds longest);
  /// Sends what the sockets take at once, and closes those whose streams are closed.
  void send();
  /// Takes no more connections. Of its signals, only SIGINT ends the process from now on.
  void close();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace ssdtlm::nvme::tcp
