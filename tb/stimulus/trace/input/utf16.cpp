#include "tb/stimulus/trace/input/utf16.hpp"

#include <array>

#include <boost/locale/encoding_utf.hpp>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

class Utf16Decoder final : public ByteSource {
 public:
  Utf16Decoder(std::unique_ptr<ByteSource> source, bool big_endian)
      : source_(std::move(source)), high_byte_(big_endian ? 0 : 1) {}

  std::size_t read(std::span<char> buffer) override {
    while (given_ == decoded_.size()) {
      if (!decode_more()) return 0;
    }
    const std::size_t count = decoded_.copy(buffer.data(), buffer.size(), given_);
    given_ += count;
    return count;
  }

 private:
  bool decode_more() {
    std::array<char, 4096> chunk{};
    const std::size_t got = source_->read(chunk);
    if (got == 0 && !undecoded_.empty()) throw InputError("the UTF-16 text is cut off");
    undecoded_.append(chunk.data(), got);

    std::u16string units;
    for (std::size_t at = 0; at + 1 < undecoded_.size(); at += 2) {
      const unsigned high = static_cast<unsigned char>(undecoded_[at + high_byte_]);
      const unsigned low = static_cast<unsigned char>(undecoded_[at + 1 - high_byte_]);
      units += static_cast<char16_t>(high << 8U | low);
    }
    const bool ends_within_pair = !units.empty() && (units.back() & 0xfc00U) == 0xd800U;
    if (ends_within_pair) units.pop_back();
    undecoded_.erase(0, 2 * units.size());
    decoded_ = boost::locale::conv::utf_to_utf<char>(units);
    given_ = 0;
    return got != 0;
  }

  std::unique_ptr<ByteSource> source_;
  std::size_t high_byte_;
  std::string undecoded_;
  std::string decoded_;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> as_utf8(std::unique_ptr<ByteSource> source) {
  auto text = std::make_unique<PeekedSource>(std::move(source));
  const std::string_view head = text->head();
  // Without a mark, ASCII in UTF-16 shows by a zero in every other byte.
  const auto ascii_at = [&](std::size_t low) {
    return head.size() >= 4 && head[low] != 0 && head[1 - low] == 0 && head[2 + low] != 0 &&
           head[3 - low] == 0;
  };
  const bool big_endian = head.starts_with("\xfe\xff") || ascii_at(1);
  if (!big_endian && !head.starts_with("\xff\xfe") && !ascii_at(0)) return text;
  return std::make_unique<Utf16Decoder>(std::move(text), big_endian);
}

}  // namespace ssdtlm
