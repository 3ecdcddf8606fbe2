// Bytes from an NVMe/TCP host, in pieces of any size. Nothing but a ProtocolError may come of them.

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "tb/serve/limits.hpp"
#include "tb/serve/queue.hpp"

namespace {

using namespace ssdtlm::nvme;

/// Moves the bytes of dword 12, and completes some commands at once and some later.
class Handler final : public tcp::CommandHandler {
 public:
  [[nodiscard]] std::uint32_t data_bytes(const Command& command) const override {
    return command.cdw12 > tcp::most_transfer_bytes ? 0 : command.cdw12;
  }
  void execute(std::uint16_t slot, const Command& command, tcp::Bytes data) override {
    if (data.size() != (command.sends_data() ? data_bytes(command) : 0)) std::abort();
    if (std::ranges::count(held_, slot) != 0) std::abort();
    copy_.assign(data.begin(), data.end());
    queue.set_entries(std::max(2U, command.cdw11 % tcp::most_queue_entries));
    if (command.id % 2 != 0) return held_.push_back(slot);
    copy_.resize(command.sends_data() ? 0 : data_bytes(command));
    queue.complete(slot, {}, copy_);
    for (const std::uint16_t earlier : std::exchange(held_, {})) queue.complete(earlier, {});
  }
  void refuse(std::uint16_t slot, const Command& /*command*/, Status /*status*/) override {
    queue.complete(slot, {});
  }

  tcp::Stream stream;
  tcp::Queue queue{stream, *this};

 private:
  std::vector<std::uint16_t> held_;
  std::vector<std::byte> copy_;
};

/// What the host gets back; or why its connection is ended.
std::vector<std::byte> answer_to(tcp::Bytes input, std::size_t piece) {
  Handler handler;
  std::vector<std::byte> answer;
  tcp::Stream& stream = handler.stream;
  try {
    for (bool more = true; more;) {
      const tcp::Bytes next = input.first(std::min(piece, input.size()));
      input = input.subspan(next.size());
      stream.input.insert(stream.input.end(), next.begin(), next.end());
      handler.queue.receive({});
      more = !input.empty() || !stream.output.empty();
      answer.insert(answer.end(), stream.output.begin(), stream.output.end());
      stream.output.clear();
    }
  } catch (const tcp::ProtocolError& error) {
    const tcp::Bytes why = tcp::bytes_of(error.termination);
    answer.assign(why.begin(), why.end());
  }
  return answer;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const tcp::Bytes input = std::as_bytes(std::span(data, size));
  if (answer_to(input, size) != answer_to(input, 1 + size % 37)) std::abort();
  return 0;
}
