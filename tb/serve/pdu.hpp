#pragma once

// The protocol data units (PDUs) of NVMe/TCP as they lie on the wire, and their framing.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "hw/nvme/entries.hpp"

namespace ssdtlm::nvme::tcp {

using Bytes = std::span<const std::byte>;

enum class PduType : std::uint8_t {
  ic_request = 0x00,
  ic_response = 0x01,
  h2c_termination = 0x02,
  c2h_termination = 0x03,
  command = 0x04,
  response = 0x05,
  h2c_data = 0x06,
  c2h_data = 0x07,
  r2t = 0x09,
};

/// Bits of a header's flags. The first two also stand for the digests in an Initialization.
inline constexpr std::uint8_t header_digest = 1;
inline constexpr std::uint8_t data_digest = 2;
inline constexpr std::uint8_t last_pdu = 4;

struct PduHeader {
  PduType type{};
  std::uint8_t flags = 0;
  std::uint8_t header_bytes = 0;  ///< HLEN.
  std::uint8_t data_offset = 0;   ///< PDO.
  std::uint32_t bytes = 0;        ///< PLEN.
};

// What follows that header, by type.

/// Of ICReq and ICResp.
struct Initialization {
  std::uint16_t version = 0;
  std::uint8_t alignment = 0;  ///< Of data for the sender, in dwords less one.
  std::uint8_t digests = 0;
  std::uint32_t limit = 0;  ///< MAXR2T, or MAXH2CDATA.
  std::array<std::byte, 112> reserved{};
};

/// Of H2CData, C2HData and R2T.
struct DataRange {
  std::uint16_t command_id = 0;
  std::uint16_t transfer_tag = 0;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
  std::uint32_t reserved = 0;
};

enum class FatalError : std::uint16_t {
  invalid_header_field = 1,
  sequence_error = 2,
  header_digest_error = 3,
  data_out_of_range = 4,
  data_limit_exceeded = 5,
  unsupported_parameter = 6,
};

struct Termination {
  FatalError status{};
  std::uint16_t field = 0;  ///< The offset of the one at fault.
  std::array<std::byte, 12> reserved{};
};

/// The peer has broken the protocol, and its connection must end.
struct ProtocolError : std::runtime_error {
  ProtocolError(FatalError status, std::size_t field, const std::string& what)
      : std::runtime_error(what), termination{status, static_cast<std::uint16_t>(field)} {}

  Termination termination;
};

/// The value that lies at that offset, which the caller has checked.
template <class Value>
Value load(Bytes bytes, std::size_t offset = 0) {
  Value value;
  std::memcpy(static_cast<void*>(&value), &bytes[offset], sizeof value);
  return value;
}

template <class Value>
Bytes bytes_of(const Value& value) {
  return std::as_bytes(std::span(&value, 1));
}

/// A whole PDU, in its reader's buffer.
struct Pdu {
  PduHeader header;
  Bytes fields;  ///< The rest of its header, which has the length that its type needs.
  Bytes data;
  bool data_intact = true;  ///< By its digest, if it has one.
};

/// How the two ends have agreed to frame their PDUs.
struct Framing {
  std::uint8_t digests = 0;
  std::uint32_t alignment = 4;  ///< Of data for the host, in bytes.

  /// The PDU from a host with which `input` begins, once all of it is there. Throws a
  /// ProtocolError as soon as there are enough bytes to tell, and so never waits for one that is
  /// too long.
  [[nodiscard]] std::optional<Pdu> read(Bytes input) const;
  void write(std::vector<std::byte>& output, PduType type, Bytes fields, Bytes data = {}) const;
};

}  // namespace ssdtlm::nvme::tcp
