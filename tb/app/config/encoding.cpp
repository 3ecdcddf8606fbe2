#include "tb/app/config/encoding.hpp"

#include <array>

#include "hw/base/util/errors.hpp"
#include "tb/files/utf16.hpp"

namespace ssdtlm {
namespace {

struct BytesInMemory final : ByteSource {
  explicit BytesInMemory(std::string_view bytes) : unread(bytes) {}
  std::size_t read(std::span<char> buffer) override { return take_front(unread, buffer); }
  std::string_view unread;
};

}  // namespace

std::string to_plain_utf8(std::string_view bytes) {
  const auto source = as_utf8(std::make_unique<BytesInMemory>(bytes));
  std::string text;
  std::array<char, 4096> chunk{};
  char previous = 0;
  while (const std::size_t got = source->read(chunk)) {
    for (const char c : std::span(chunk).first(got)) {
      if (c == 0) throw InputError("it is not text in UTF-8 or UTF-16");
      if (c != '\n' || previous != '\r') text += c == '\r' ? '\n' : c;
      previous = c;
    }
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

}  // namespace ssdtlm
