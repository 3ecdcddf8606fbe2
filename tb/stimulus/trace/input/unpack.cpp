#include "tb/stimulus/trace/input/unpack.hpp"

#include <zstd.h>
#include <zstd_errors.h>

#include <vector>

#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filter/lzma.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

namespace io = boost::iostreams;
using namespace std::string_view_literals;

[[noreturn]] void refuse_archive(std::string_view kind) {
  throw InputError(fmt::format("the {} archive is cut off or corrupt", kind));
}

template <class Decompressor>
class BoostUnpacker final : public ByteSource {
 public:
  BoostUnpacker(std::unique_ptr<ByteSource> packed, std::string_view kind)
      : packed_{std::move(packed)}, kind_(kind) {}

  std::size_t read(std::span<char> buffer) override {
    try {
      std::streamsize got = 0;
      while (got == 0) got = decompressor_.read(packed_, buffer.data(), std::ssize(buffer));
      return got < 0 ? 0 : static_cast<std::size_t>(got);
    } catch (const io::lzma_error& error) {
      constexpr int lzma_memlimit_error = 6;
      if (error.error() != lzma_memlimit_error) refuse_archive(kind_);
      throw InputError("the xz archive's dictionary is past the limit; pipe it in from 'xz -dc'");
    } catch (const std::ios_base::failure&) {
      refuse_archive(kind_);
    }
  }

 private:
  struct Device {
    using char_type = char;
    using category = io::source_tag;

    std::streamsize read(char* data, std::streamsize size) const {
      const std::size_t got = source->read({data, static_cast<std::size_t>(size)});
      return got == 0 ? -1 : static_cast<std::streamsize>(got);
    }

    std::unique_ptr<ByteSource> source;
  };

  Device packed_;
  Decompressor decompressor_;
  std::string_view kind_;
};

/// Boost's filter for zstd takes a cut-off frame for the end of the data.
class ZstdUnpacker final : public ByteSource {
 public:
  explicit ZstdUnpacker(std::unique_ptr<ByteSource> packed) : packed_(std::move(packed)) {
    if (!context_) throw std::bad_alloc();
  }

  std::size_t read(std::span<char> buffer) override {
    ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
    while (out.pos == 0) {
      if (in_.pos == in_.size) in_ = {chunk_.data(), packed_->read(chunk_), 0};
      const bool exhausted = in_.size == 0;
      if (exhausted && !within_frame_) break;
      const std::size_t result = ZSTD_decompressStream(context_.get(), &out, &in_);
      if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
        throw InputError(
            "the zstd archive's window is past the limit; pipe it in from 'zstd -dc --long=31'");
      }
      if (ZSTD_isError(result) != 0) {
        throw InputError(fmt::format("the zstd archive is corrupt or cannot be unpacked: {}",
                                     ZSTD_getErrorName(result)));
      }
      within_frame_ = result != 0;
      if (exhausted && within_frame_ && out.pos == 0) refuse_archive("zstd");
    }
    return out.pos;
  }

 private:
  std::unique_ptr<ByteSource> packed_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  std::vector<char> chunk_ = std::vector<char>(ZSTD_DStreamInSize());
  ZSTD_inBuffer in_{};
  bool within_frame_ = false;
};

std::unique_ptr<ByteSource> decompressed(std::unique_ptr<PeekedSource> source) {
  const std::string_view head = source->head();
  if (head.starts_with("\x1f\x8b")) {
    return std::make_unique<BoostUnpacker<io::gzip_decompressor>>(std::move(source), "gzip");
  }
  if (head.starts_with("BZh")) {
    return std::make_unique<BoostUnpacker<io::bzip2_decompressor>>(std::move(source), "bzip2");
  }
  if (head.starts_with("\xfd\x37zXZ\0"sv)) {
    return std::make_unique<BoostUnpacker<io::lzma_decompressor>>(std::move(source), "xz");
  }
  // The second is a skippable frame, with which pzstd begins.
  if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18")) {
    return std::make_unique<ZstdUnpacker>(std::move(source));
  }
  return source;
}

/// Names the binary files that people mistake for a trace.
void refuse_containers(std::string_view head) {
  constexpr std::size_t tar_mark = 257;
  if (head.size() > tar_mark && head.substr(tar_mark).starts_with("ustar")) {
    throw InputError("this is a tar archive; unpack it and give one of its traces");
  }
  if (head.starts_with("PK\x03\x04")) {
    throw InputError("this is a zip archive or a workbook; unpack it, or save it as CSV");
  }
  if (head.starts_with("\x07\x74\x61\x65")) {
    throw InputError("this is binary output of blktrace; turn it into text with blkparse");
  }
}

}  // namespace

std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> source) {
  auto content = std::make_unique<PeekedSource>(
      decompressed(std::make_unique<PeekedSource>(std::move(source))));
  refuse_containers(content->head());
  return content;
}

}  // namespace ssdtlm
