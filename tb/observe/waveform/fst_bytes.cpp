#include "tb/observe/waveform/fst_bytes.hpp"

#include <array>

#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filter/zlib.hpp>

namespace ssdtlm {
namespace {

template <class Compressor>
std::string compressed(Compressor compressor, std::string_view bytes) {
  std::string packed;
  auto sink = boost::iostreams::back_inserter(packed);
  compressor.write(sink, bytes.data(), std::ssize(bytes));
  compressor.close(sink, std::ios_base::out);
  return packed;
}

}  // namespace

FstBytes& FstBytes::byte(unsigned value) {
  bytes_ += static_cast<char>(value);
  return *this;
}

FstBytes& FstBytes::u64(std::uint64_t value) {
  for (unsigned shift = 64; shift != 0; shift -= 8) byte((value >> (shift - 8)) & 0xffU);
  return *this;
}

FstBytes& FstBytes::varint(std::uint64_t value) {
  std::array<char, 10> digits{};
  return raw({digits.data(), put_varint(digits.data(), value)});
}

FstBytes& FstBytes::signed_varint(std::uint64_t value) {
  for (; value >= 0x40; value >>= 7U) byte((value & 0x7fU) | 0x80U);
  return byte(value);
}

FstBytes& FstBytes::raw(std::string_view bytes) {
  bytes_ += bytes;
  return *this;
}

FstBytes& FstBytes::text(std::string_view text, std::size_t field) {
  bytes_.append(text).append(field > text.size() ? field - text.size() : 1, '\0');
  return *this;
}

std::string zlib_if_shorter(std::string_view bytes) {
  constexpr std::size_t worth_trying = 64;
  if (bytes.size() < worth_trying) return std::string(bytes);
  std::string packed =
      compressed(boost::iostreams::zlib_compressor(boost::iostreams::zlib::best_speed), bytes);
  if (packed.size() >= bytes.size()) packed = bytes;
  return packed;
}

std::string gzipped(std::string_view bytes) {
  return compressed(boost::iostreams::gzip_compressor(), bytes);
}

}  // namespace ssdtlm
