#include "tb/app/config/encoding.hpp"

#include <boost/locale/encoding_utf.hpp>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) throw InputError("its UTF-16 text is cut off");
  std::u16string units;
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    const unsigned first = static_cast<unsigned char>(bytes[i]);
    const unsigned second = static_cast<unsigned char>(bytes[i + 1]);
    units += static_cast<char16_t>(big_endian ? first << 8U | second : second << 8U | first);
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw InputError("its UTF-16 text is damaged");
  }
}

std::string decode(std::string_view bytes) {
  if (bytes.size() < 2) return std::string(bytes);
  // Without a mark, the zero half of the first character gives UTF-16 away.
  if (bytes.starts_with("\xfe\xff") || bytes[0] == 0) return from_utf16(bytes, true);
  if (bytes.starts_with("\xff\xfe") || bytes[1] == 0) return from_utf16(bytes, false);
  return std::string(bytes);
}

}  // namespace

std::string to_plain_utf8(std::string_view bytes) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string decoded = decode(bytes);
  if (decoded.starts_with(byte_order_mark)) decoded.erase(0, byte_order_mark.size());

  std::string text;
  char previous = 0;
  for (const char c : decoded) {
    if (c == 0) throw InputError("it is not text in UTF-8 or UTF-16");
    if (c != '\n' || previous != '\r') text += c == '\r' ? '\n' : c;
    previous = c;
  }
  return text;
}

}  // namespace ssdtlm
