#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ssdtlm {

/// Writes seven bits a byte, the lowest first; a byte's top bit says that more follow.
inline char* put_varint(char* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *out++ = static_cast<char>(value | 0x80U);
  *out++ = static_cast<char>(value);
  return out;
}

/// A part of an FST file, with the format's encodings.
class FstBytes {
 public:
  FstBytes& byte(unsigned value);
  FstBytes& u64(std::uint64_t value);  ///< Big-endian.
  FstBytes& varint(std::uint64_t value);
  /// A positive number where the reader expects a sign, in the top bit of the last seven.
  FstBytes& signed_varint(std::uint64_t value);
  FstBytes& raw(std::string_view bytes);
  /// With a zero after it, or with as many as fill `field`.
  FstBytes& text(std::string_view text, std::size_t field = 0);

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::string_view view() const { return bytes_; }

 private:
  std::string bytes_;
};

/// A zlib stream, or the bytes themselves if that would be no shorter. Readers tell by the length.
std::string zlib_if_shorter(std::string_view bytes);
std::string gzipped(std::string_view bytes);

}  // namespace ssdtlm
