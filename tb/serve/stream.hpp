#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ssdtlm::nvme::tcp {

/// The bytes of one connection, between its socket and its queue.
struct Stream {
  std::string peer;  ///< For messages.
  std::string local_address;
  std::uint16_t local_port = 0;

  std::vector<std::byte> input;   ///< The queue removes what it has used.
  std::vector<std::byte> output;  ///< The socket removes what it has sent.
  std::uint64_t sent = 0;         ///< In all.
  bool dropped = false;           ///< By the peer: no more will come.
  bool closed = false;            ///< By the queue: the socket tries the output once more.
};

}  // namespace ssdtlm::nvme::tcp
