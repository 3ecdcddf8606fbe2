#include "tb/files/utf16.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <system_error>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

class Recoder final : public ByteSource {
 public:
  Recoder(std::unique_ptr<ByteSource> source, const char* encoding)
      : source_(std::move(source)), iconv_(iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(iconv_) == -1) {
      throw std::system_error(errno, std::generic_category(), encoding);
    }
  }
  ~Recoder() override { iconv_close(iconv_); }
  Recoder(const Recoder&) = delete;
  Recoder& operator=(const Recoder&) = delete;

  std::size_t read(std::span<char> buffer) override {
    while (unread_.empty() && recode_more()) {
    }
    return take_front(unread_, buffer);
  }

 private:
  bool recode_more() {
    const std::size_t got = source_->read(std::span(bytes_).subspan(held_));
    if (got == 0 && held_ > 0) throw InputError("its UTF-16 text is cut off");
    held_ += got;
    char* from = bytes_.data();
    char* to = text_.data();
    std::size_t room = text_.size();
    if (iconv(iconv_, &from, &held_, &to, &room) == SIZE_MAX && errno == EILSEQ) {
      throw InputError("it is a binary file, or its UTF-16 text is damaged");
    }
    std::memmove(bytes_.data(), from, held_);  // The start of the next character.
    unread_ = {text_.data(), to};
    return got > 0;
  }

  std::unique_ptr<ByteSource> source_;
  iconv_t iconv_;
  std::array<char, 8192> bytes_{};
  std::array<char, 2 * sizeof bytes_> text_{};
  std::size_t held_ = 0;
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<ByteSource> as_utf8(std::unique_ptr<ByteSource> source) {
  auto text = std::make_unique<PeekedSource>(std::move(source));
  // The rule of RFC 4627: the first character is the mark, or else ASCII with its zero byte.
  const std::string_view head = text->head();
  const bool big_endian = head == "\xfe\xff" || head.find_first_not_of('\0') == 1;
  if (!big_endian && head != "\xff\xfe" && head.find('\0') != 1) return text;
  return std::make_unique<Recoder>(std::move(text), big_endian ? "UTF-16BE" : "UTF-16LE");
}

}  // namespace ssdtlm
