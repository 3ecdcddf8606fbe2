#include "tb/serve/discovery.hpp"

#include <algorithm>
#include <string>

#include "tb/serve/limits.hpp"
#include "tb/serve/pdu.hpp"

namespace ssdtlm::nvme::tcp {
namespace {

struct DiscoveryPage {
  template <class Value>
  void number(std::size_t offset, Value value) {
    std::ranges::copy(bytes_of(value), &bytes[offset]);
  }
  /// ASCII fields are padded with spaces, and an NQN with zeros.
  void text(std::size_t offset, std::string value, std::size_t spaces_up_to = 0) {
    value.resize(std::max(value.size(), spaces_up_to), ' ');
    std::ranges::copy(std::as_bytes(std::span(value)), &bytes[offset]);
  }

  std::vector<std::byte> bytes = std::vector<std::byte>(4096);
};

DiscoveryPage discovery_identity(const Profile& own) {
  DiscoveryPage page;
  page.text(4, "discovery", 20);                         // SN
  page.text(24, "ssdtlm", 48);                           // MN and FR
  page.number(78, own.controller_id);                    // CNTLID
  page.number<std::uint32_t>(80, 0x20000);               // VER
  page.number<std::uint8_t>(111, 2);                     // CNTRLTYPE
  page.number<std::uint8_t>(261, 4);                     // LPA: a log takes an offset
  page.number(320, own.fabric->keep_alive_granularity);  // KAS
  page.number<std::uint16_t>(514, most_queue_entries);   // MAXCMD
  page.number(536, own.fabric->sgl_support);             // SGLS
  page.text(768, own.nqn);
  return page;
}

DiscoveryPage discovery_log(std::string_view nqn, const Stream& stream) {
  constexpr std::size_t entry = 1024;
  const bool ipv6 = stream.local_address.find(':') != std::string::npos;
  DiscoveryPage page;
  page.number<std::uint64_t>(0, 1);                           // GENCTR
  page.number<std::uint64_t>(8, 1);                           // NUMREC
  page.number<std::uint8_t>(entry, 3);                        // TRTYPE: TCP
  page.number<std::uint8_t>(entry + 1, ipv6 ? 2 : 1);         // ADRFAM
  page.number<std::uint8_t>(entry + 2, 2);                    // SUBTYPE: NVM
  page.number<std::uint16_t>(entry + 4, 1);                   // PORTID
  page.number<std::uint16_t>(entry + 6, 0xffff);              // CNTLID: any
  page.number<std::uint16_t>(entry + 8, most_queue_entries);  // ASQSZ
  page.text(entry + 32, std::to_string(stream.local_port), 32);
  page.text(entry + 256, std::string(nqn));
  page.text(entry + 512, stream.local_address, 256);
  page.bytes.resize(2 * entry);
  return page;
}

}  // namespace

std::optional<std::vector<std::byte>> discover(const Command& command, std::uint32_t bytes,
                                               const Profile& own, std::string_view nqn,
                                               const Stream& stream) {
  const auto opcode = static_cast<AdminOpcode>(command.opcode);
  const std::uint32_t subject = bits(command.cdw10, 0, 8);
  if (opcode == AdminOpcode::identify && subject == 0x01) return discovery_identity(own).bytes;
  if (opcode != AdminOpcode::get_log_page || subject != 0x70 || bytes == 0) return std::nullopt;
  std::vector<std::byte> log = discovery_log(nqn, stream).bytes;
  if (command.cdw13 != 0 || command.cdw12 > log.size()) return std::nullopt;
  log.erase(log.begin(), log.begin() + command.cdw12);
  log.resize(bytes);
  return log;
}

}  // namespace ssdtlm::nvme::tcp
