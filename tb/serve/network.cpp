#include "tb/serve/network.hpp"

#include <array>
#include <charconv>
#include <csignal>
#include <list>
#include <optional>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/files/stop_signals.hpp"
#include "tb/serve/limits.hpp"

namespace ssdtlm::nvme::tcp {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using SocketError = boost::system::error_code;

/// More than the longest PDU. A stream that holds so much is not read further.
constexpr std::size_t most_unused_bytes = 2 * most_transfer_bytes;

Tcp::endpoint parse_endpoint(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  if (host == "localhost") host = "127.0.0.1";
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  SocketError error;
  const asio::ip::address address = asio::ip::make_address(host, error);
  std::uint16_t port = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + (colon + 1), end, port);
  if (error || parsed.ec != std::errc{} || parsed.ptr != end) {
    throw InputError(fmt::format(
        "--listen: {} is no ADDRESS:PORT, such as 127.0.0.1:4420 or [::1]:0", quote(text)));
  }
  return {address, port};
}

std::string endpoint_text(const Tcp::endpoint& endpoint) {
  const std::string address = endpoint.address().to_string();
  return fmt::format("{}:{}", endpoint.address().is_v6() ? "[" + address + "]" : address,
                     endpoint.port());
}

struct Connection {
  explicit Connection(Tcp::socket accepted) : socket(std::move(accepted)) {}

  Tcp::socket socket;
  std::shared_ptr<Stream> stream = std::make_shared<Stream>();
  std::array<std::byte, 128U << 10U> received;
  bool reading = false;
  bool blocked = false;  ///< It takes no more output for now.
};

}  // namespace

struct Network::Parts {
  void accept() {
    if (std::exchange(accepting, true)) return;
    acceptor.async_accept([this](SocketError error, Tcp::socket socket) {
      accepting = false;
      if (!error) admit(std::move(socket));
    });
  }

  void admit(Tcp::socket socket) {
    SocketError ignored;  // The first read tells of a peer that has already gone.
    woken = true;
    std::string peer = endpoint_text(socket.remote_endpoint(ignored));
    if (connections.size() >= most_connections) return news.turned_away.push_back(std::move(peer));
    const Tcp::endpoint local = socket.local_endpoint(ignored);
    socket.set_option(Tcp::no_delay(true), ignored);
    socket.non_blocking(true, ignored);
    const auto& added = connections.emplace_back(std::make_shared<Connection>(std::move(socket)));
    *added->stream = {std::move(peer), local.address().to_string(), local.port()};
    news.accepted.push_back(added->stream);
  }

  void read(const std::shared_ptr<Connection>& from) {
    if (from->reading || from->stream->dropped || from->stream->input.size() >= most_unused_bytes)
      return;
    from->reading = true;
    from->socket.async_read_some(
        asio::buffer(from->received), [this, from](SocketError error, std::size_t bytes) {
          std::vector<std::byte>& input = from->stream->input;
          input.insert(input.end(), from->received.begin(), from->received.begin() + bytes);
          from->stream->dropped |= error.failed();
          from->reading = false;
          woken = true;
        });
  }

  void write(const std::shared_ptr<Connection>& to) {
    Stream& stream = *to->stream;
    if (stream.output.empty() || to->blocked) return;
    SocketError error;
    const std::size_t bytes = to->socket.write_some(asio::buffer(stream.output), error);
    stream.output.erase(stream.output.begin(), stream.output.begin() + bytes);
    stream.sent += bytes;
    stream.dropped |= error && error != asio::error::would_block;
    if (stream.output.empty() || stream.dropped) return;
    to->blocked = true;
    to->socket.async_wait(Tcp::socket::wait_write, [this, to](SocketError) {
      to->blocked = false;
      woken = true;
    });
  }

  void await_signal() {
    signals->async_wait([this](SocketError error, int signal) {
      if (error) return;
      (signal == SIGUSR1 ? news.cut_power : news.stop) = true;
      woken = true;
      await_signal();
    });
  }

  asio::io_context io{1};
  Tcp::acceptor acceptor{io};
  asio::steady_timer alarm{io};
  std::optional<asio::signal_set> signals;
  std::list<std::shared_ptr<Connection>> connections;
  News news;
  bool accepting = false;
  bool woken = false;
};

Network::Network(const std::string& address, bool allow_remote)
    : parts_(std::make_unique<Parts>()) {
  const Tcp::endpoint endpoint = parse_endpoint(address);
  if (!endpoint.address().is_loopback() && !allow_remote) {
    throw InputError(fmt::format(
        "--listen: {} is no loopback address, and whoever reaches the port can read and "
        "write the drive. --allow-unauthenticated-remote permits it",
        endpoint_text(endpoint)));
  }
  try {
    parts_->acceptor = Tcp::acceptor(parts_->io, endpoint);
  } catch (const boost::system::system_error& error) {
    throw InputError(fmt::format("--listen: cannot listen at {}: {}", endpoint_text(endpoint),
                                 error.code().message()));
  }
}

Network::~Network() = default;

std::string Network::address() const { return endpoint_text(parts_->acceptor.local_endpoint()); }

void Network::catch_signals() {
  parts_->signals.emplace(parts_->io, SIGUSR1);
  for (const int signal : stop_signals) {
    if (signal != SIGHUP || std::signal(signal, SIG_IGN) != SIG_IGN)  // nohup
      parts_->signals->add(signal);
  }
  parts_->await_signal();
}

Network::News Network::wait(std::chrono::nanoseconds longest) {
  Parts& parts = *parts_;
  parts.woken = false;
  parts.accept();
  for (const auto& connection : parts.connections) parts.read(connection);
  parts.io.poll();
  if (!parts.woken && longest.count() > 0) {
    parts.alarm.expires_after(longest);
    parts.alarm.async_wait([&parts](SocketError error) { parts.woken |= !error; });
    while (!parts.woken) parts.io.run_one();
  }
  return std::exchange(parts.news, {});
}

void Network::send() {
  parts_->connections.remove_if([this](const std::shared_ptr<Connection>& connection) {
    parts_->write(connection);
    SocketError ignored;
    if (connection->stream->closed) connection->socket.close(ignored);
    return connection->stream->closed;
  });
}

void Network::close() {
  parts_->acceptor.close();
  // A terminal that closes sends SIGHUP twice, and `timeout` repeats SIGTERM.
  if (parts_->signals) parts_->signals->remove(SIGINT);
}

}  // namespace ssdtlm::nvme::tcp
