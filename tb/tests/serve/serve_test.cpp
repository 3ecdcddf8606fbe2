// What the tests in Python cannot do: plant a fault, and run the server under the sanitizers.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <map>
#include <thread>

#include <gmock/gmock.h>

#include "firmware/page_mapped/page_mapped_ftl.hpp"
#include "firmware/page_mapped/ram_map.hpp"
#include "tb/app/cli/command.hpp"
#include "tb/serve/pdu.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

/// Waits for each command, and sends its data in the capsule.
class TcpTestQueue {
 public:
  TcpTestQueue(std::uint16_t port, std::uint16_t number) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    exchange(nvme::tcp::PduType::ic_request, std::string(120, '\0'), "");
    std::string data(1024, '\0');
    data.replace(16, 2, number == 0 ? "\xff\xff" : std::string("\1\0", 2));
    data.replace(256, 5, "drive");
    run({.opcode = 0x7f, .nsid = 1, .cdw10 = std::uint32_t{number} << 16U, .cdw11 = 31}, data);
  }
  ~TcpTestQueue() { close(socket_); }

  /// Returns the first PDU of the answer, which is empty if the server has hung up.
  std::string run(nvme::Command command, const std::string& data = "",
                  std::size_t wanted = 0) const {
    command.flags = 0x40;
    command.prp2 = (data.empty() ? 0x5aULL : 1ULL) << 56U | (data.size() + wanted);
    return exchange(nvme::tcp::PduType::command, text_of(command), data);
  }

 private:
  template <class Value>
  static std::string text_of(const Value& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }

  [[nodiscard]] std::string receive(std::size_t bytes) const {
    std::string text(bytes, '\0');
    return recv(socket_, text.data(), bytes, MSG_WAITALL) == std::ssize(text) ? text : "";
  }

  std::string exchange(nvme::tcp::PduType type, const std::string& fields,
                       const std::string& data) const {
    const auto begin = static_cast<std::uint8_t>(8 + fields.size());
    const auto bytes = static_cast<std::uint32_t>(begin + data.size());
    const std::string pdu =
        text_of(nvme::tcp::PduHeader{type, 0, begin, begin, bytes}) + fields + data;
    send(socket_, pdu.data(), pdu.size(), MSG_NOSIGNAL);
    const std::string header = receive(8);
    if (header.empty()) return "";
    return receive(nvme::tcp::load<std::uint32_t>(std::as_bytes(std::span(header)), 4) - 8);
  }

  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

/// Zero if it never says.
std::uint16_t await_port(const Sandbox& sandbox) {
  constexpr std::string_view before = " at 127.0.0.1:";
  for (int look = 0; look < 6000; ++look) {
    const std::string said =
        std::filesystem::exists(sandbox.path(".err")) ? sandbox.read(".err") : "";
    if (const std::size_t at = said.find(before); at != std::string::npos)
      return static_cast<std::uint16_t>(std::stoi(said.substr(at + before.size())));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return 0;
}

/// Writes a sector twice, and reads it into `found`.
Outcome overwrite_served(const std::string& scheme, std::string& found) {
  const Sandbox sandbox;
  const auto serve = [&] {
    std::setvbuf(stderr, nullptr, _IONBF, 0);  // It is a file here.
    return run_command_line({"serve", "-c", "tiny", "--ftl", scheme, "--listen", "127.0.0.1:0",
                             "--nqn", "drive", "--out", "out"});
  };
  return sandbox.in_child(serve, [&](int child) {
    if (const std::uint16_t port = await_port(sandbox)) {
      TcpTestQueue admin(port, 0);
      admin.run({.opcode = 0x7f, .cdw11 = 0x14, .cdw12 = 0x460001});  // Sets CC.EN.
      TcpTestQueue io(port, 1);
      for (const char fill : {'a', 'b'})
        io.run({.opcode = 1, .nsid = 1, .cdw10 = 8, .cdw12 = 7}, std::string(4096, fill));
      found = io.run({.opcode = 2, .nsid = 1, .cdw10 = 8}, "", 512);
    }
    if (!found.empty() || scheme == "page") kill(child, SIGINT);
  });
}

class MapOfFirstVersions final : public RamMap {
 public:
  using RamMap::RamMap;
  SlotId get(Task& /*task*/, MapKey unit) override { return places_[unit].front(); }
  SlotId exchange(Task& task, MapKey unit, SlotId slot) override {
    places_[unit].push_back(slot);
    return RamMap::exchange(task, unit, slot);
  }

 private:
  std::map<MapKey, std::vector<SlotId>> places_;
};

TEST(Serve, ReturnsTheLastWrite) {
  std::string found;
  const Outcome outcome = overwrite_served("page", found);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(found, testing::EndsWith(std::string(512, 'b')));
}

TEST(Serve, EndsBeforeItWouldReturnStaleBytes) {
  Registry<FtlFactory>::add({"stale", "", [](FirmwareContext& context) {
                               return std::make_unique<PageMappedFtl>(
                                   context, std::make_unique<MapOfFirstVersions>(context));
                             }});
  std::string found;
  const Outcome outcome = overwrite_served("stale", found);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::HasSubstr("sector 8 must hold bytes with the hash"));
  EXPECT_EQ(found, "");
}

}  // namespace
}  // namespace ssdtlm::test
