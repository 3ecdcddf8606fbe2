#include "tb/serve/pdu.hpp"

#include <boost/crc.hpp>
#include <fmt/format.h>

#include "tb/serve/limits.hpp"

namespace ssdtlm::nvme::tcp {
namespace {

constexpr std::size_t digest_bytes = 4;

std::uint32_t crc32c(Bytes bytes) {
  return boost::crc<32, 0x1edc6f41, 0xffffffff, 0xffffffff, true, true>(bytes.data(), bytes.size());
}

struct PduShape {
  std::size_t fields;
  std::size_t most_data;
  bool has_digests;
};

PduShape shape_from_host(PduType type) {
  switch (type) {
    case PduType::ic_request:
      return {sizeof(Initialization), 0, false};
    case PduType::h2c_termination:
      return {sizeof(Termination), 128, false};
    case PduType::command:
      return {sizeof(Command), most_capsule_bytes, true};
    case PduType::h2c_data:
      return {sizeof(DataRange), most_transfer_bytes, true};
    default:
      throw ProtocolError(FatalError::invalid_header_field, offsetof(PduHeader, type),
                          fmt::format("no host sends a PDU of type {}", static_cast<int>(type)));
  }
}

void require_field(bool holds, std::size_t field, const char* name) {
  if (holds) return;
  throw ProtocolError(FatalError::invalid_header_field, field,
                      fmt::format("a PDU has a wrong {}", name));
}

}  // namespace

std::optional<Pdu> Framing::read(Bytes input) const {
  if (input.size() < sizeof(PduHeader)) return std::nullopt;
  const auto header = load<PduHeader>(input);
  const PduShape shape = shape_from_host(header.type);
  const unsigned used = shape.has_digests ? digests : 0;
  const std::size_t header_bytes = sizeof(PduHeader) + shape.fields;
  const std::size_t header_end = header_bytes + ((used & header_digest) != 0 ? digest_bytes : 0);
  require_field(header.header_bytes == header_bytes, offsetof(PduHeader, header_bytes), "HLEN");
  require_field(header.bytes >= header_end, offsetof(PduHeader, bytes), "PLEN");
  const bool has_data = header.bytes > header_end;
  // Some hosts announce the data digest on a PDU without data too.
  const unsigned checked = has_data ? header_digest | data_digest : header_digest;
  require_field((header.flags & checked) == (used & checked), offsetof(PduHeader, flags),
                "digest flag");

  const std::size_t begin = has_data && shape.has_digests ? header.data_offset : header_end;
  const std::size_t trailer = has_data && (used & data_digest) != 0 ? digest_bytes : 0;
  require_field(begin >= header_end && begin + trailer <= header.bytes,
                offsetof(PduHeader, data_offset), "PDO");
  const std::size_t length = header.bytes - begin - trailer;
  if (length > shape.most_data) {
    throw ProtocolError(FatalError::data_limit_exceeded, 0,
                        fmt::format("a PDU has {} bytes of data, and its type may have {}", length,
                                    shape.most_data));
  }
  if (input.size() < header.bytes) return std::nullopt;
  if (header_end != header_bytes &&
      load<std::uint32_t>(input, header_bytes) != crc32c(input.first(header_bytes))) {
    throw ProtocolError(FatalError::header_digest_error, 0, "a PDU has a wrong header digest");
  }
  const Bytes data = input.subspan(begin, length);
  return Pdu{header, input.subspan(sizeof(PduHeader), shape.fields), data,
             trailer == 0 || load<std::uint32_t>(input, begin + length) == crc32c(data)};
}

void Framing::write(std::vector<std::byte>& output, PduType type, Bytes fields, Bytes data) const {
  const auto append = [&](Bytes part) { output.insert(output.end(), part.begin(), part.end()); };
  const bool is_data = type == PduType::c2h_data;
  const bool plain = type == PduType::ic_response || type == PduType::c2h_termination;
  const unsigned used = plain ? 0 : digests & (is_data ? ~0U : header_digest);
  const std::size_t header_bytes = sizeof(PduHeader) + fields.size();
  std::size_t begin = header_bytes + ((used & header_digest) != 0 ? digest_bytes : 0);
  if (is_data) begin = (begin + alignment - 1) / alignment * alignment;
  const std::size_t trailer = (used & data_digest) != 0 ? digest_bytes : 0;

  const std::size_t start = output.size();
  append(bytes_of(PduHeader{type, static_cast<std::uint8_t>(used | (is_data ? last_pdu : 0)),
                            static_cast<std::uint8_t>(header_bytes),
                            static_cast<std::uint8_t>(is_data ? begin : 0),
                            static_cast<std::uint32_t>(begin + data.size() + trailer)}));
  append(fields);
  if ((used & header_digest) != 0) append(bytes_of(crc32c(Bytes(output).subspan(start))));
  output.resize(start + begin);
  append(data);
  if (trailer != 0) append(bytes_of(crc32c(data)));
}

}  // namespace ssdtlm::nvme::tcp
