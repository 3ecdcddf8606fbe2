// A file is the magic, the format version (4 bytes), one zstd frame, the file's size (8 bytes), and
// the XXH3 of all before (8 bytes). Numbers are little-endian.

#include "tb/drive/snapshot/snapshot_file.hpp"

#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <fmt/format.h>
#include <xxhash.h>

#include "hw/base/util/errors.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/files/command_files.hpp"

namespace ssdtlm {
namespace {

constexpr std::string_view snapshot_magic = "ssdtlm snapshot\n";
constexpr std::size_t version_bytes = 4;
constexpr std::size_t trailer_word_bytes = 8;
constexpr std::size_t snapshot_head_bytes = snapshot_magic.size() + version_bytes;
constexpr std::size_t snapshot_page_bytes = std::size_t{1} << 17U;

/// Most of an aged drive is random numbers, on which a higher level gains little.
constexpr int snapshot_compression = 1;

std::string to_little_endian(std::uint64_t number, std::size_t bytes) {
  std::string text;
  for (; text.size() < bytes; number >>= 8U) text.push_back(static_cast<char>(number & 0xffU));
  return text;
}

std::uint64_t from_little_endian(std::string_view text) {
  std::uint64_t number = 0;
  for (std::size_t place = text.size(); place-- > 0;)
    number = number << 8U | static_cast<unsigned char>(text[place]);
  return number;
}

class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(state_.get()); }

  void add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }
  [[nodiscard]] std::uint64_t value() const { return XXH3_64bits_digest(state_.get()); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
};

}  // namespace

struct SnapshotWriter::Output {
  explicit Output(const std::filesystem::path& path) : file(path) {}

  void write(std::string_view bytes) {
    checksum.add(bytes);
    file.write(bytes);
    size += bytes.size();
  }

  /// The page, up to `end`.
  void compress(const std::byte* end, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{page.data(), static_cast<std::size_t>(end - page.data()), 0};
    for (bool more = true; more;) {
      ZSTD_outBuffer out{packed.data(), packed.size(), 0};
      const std::size_t left = ZSTD_compressStream2(stream.get(), &out, &in, directive);
      if (ZSTD_isError(left) != 0) throw std::runtime_error(ZSTD_getErrorName(left));
      write({packed.data(), out.pos});
      more = directive == ZSTD_e_end ? left != 0 : in.pos < in.size;
    }
  }

  AtomicFile file;
  Checksum checksum;
  std::uint64_t size = 0;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::vector<std::byte> page = std::vector<std::byte>(snapshot_page_bytes);
  std::string packed = std::string(snapshot_page_bytes, '\0');
};

SnapshotWriter::SnapshotWriter(const std::filesystem::path& path)
    : Archive(false), output_(std::make_unique<Output>(path)) {
  ZSTD_CCtx_setParameter(output_->stream.get(), ZSTD_c_compressionLevel, snapshot_compression);
  output_->write(snapshot_magic);
  output_->write(to_little_endian(snapshot_format_version, version_bytes));
  next_ = output_->page.data();
  end_ = next_ + output_->page.size();
}

SnapshotWriter::~SnapshotWriter() = default;

void SnapshotWriter::turn_page() {
  output_->compress(next_, ZSTD_e_continue);
  next_ = output_->page.data();
}

void SnapshotWriter::commit() {
  output_->compress(next_, ZSTD_e_end);
  output_->write(to_little_endian(output_->size + 2 * trailer_word_bytes, trailer_word_bytes));
  output_->write(to_little_endian(output_->checksum.value(), trailer_word_bytes));
  output_->file.commit();
}

struct SnapshotReader::Input {
  /// It lasts until the next call.
  std::string_view read(std::uint64_t offset, std::uint64_t most) {
    packed.resize(std::min<std::uint64_t>(most, snapshot_page_bytes));
    errno = 0;
    if (!file.seekg(static_cast<std::streamoff>(offset)).read(packed.data(), std::ssize(packed)))
      throw InputError(errno != 0 ? std::generic_category().message(errno) : "it is cut off");
    return packed;
  }

  /// Returns the bytes that it has put into the page: none only at the end of the frame.
  std::size_t unpack() {
    ZSTD_outBuffer out{page.data(), page.size(), 0};
    while (out.pos == 0 && !ended) {
      if (in.pos == in.size) {
        const std::string_view bytes = read(place, frame_end - place);
        place += bytes.size();
        in = {bytes.data(), bytes.size(), 0};
      }
      const std::size_t left = ZSTD_decompressStream(stream.get(), &out, &in);
      if (ZSTD_isError(left) != 0)
        throw InputError(fmt::format("it cannot be unpacked: {}", ZSTD_getErrorName(left)));
      ended = left == 0 || (in.size == 0 && out.pos == 0);
    }
    return out.pos;
  }

  std::ifstream file;
  std::uint64_t place = snapshot_head_bytes;
  std::uint64_t frame_end = 0;
  bool ended = false;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string packed;
  ZSTD_inBuffer in{};
  std::vector<std::byte> page = std::vector<std::byte>(snapshot_page_bytes);
};

SnapshotReader::SnapshotReader(const std::filesystem::path& path)
    : Archive(true), input_(std::make_unique<Input>()) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) throw InputError(error.message());
  if (!is_regular_file(status)) throw InputError("it is not a regular file");
  note_input(path, "snapshot");
  input_->file.open(path, std::ios::binary | std::ios::ate);
  if (!input_->file) throw InputError(std::generic_category().message(errno));
  verify();
}

SnapshotReader::~SnapshotReader() = default;

void SnapshotReader::verify() {
  const auto size = static_cast<std::uint64_t>(input_->file.tellg());
  if (size == 0) throw InputError("it is empty");
  if (!snapshot_magic.starts_with(input_->read(0, std::min(size, snapshot_magic.size()))))
    throw InputError("it is not a snapshot of ssdtlm");
  if (size < snapshot_head_bytes + 2 * trailer_word_bytes) throw InputError("it is cut off");
  const auto number_at = [this](std::uint64_t offset, std::size_t bytes) {
    return from_little_endian(input_->read(offset, bytes));
  };
  version_ = static_cast<std::uint32_t>(number_at(snapshot_magic.size(), version_bytes));
  if (version_ > snapshot_format_version) {
    throw InputError(fmt::format("its format version is {}, and this ssdtlm reads up to {}",
                                 version_, snapshot_format_version));
  }
  const std::uint64_t covered = size - trailer_word_bytes;
  input_->frame_end = covered - trailer_word_bytes;
  if (number_at(input_->frame_end, trailer_word_bytes) != size)
    throw InputError("it is cut off, or its end is damaged");
  checksum_ = number_at(covered, trailer_word_bytes);
  Checksum found;
  for (std::uint64_t done = 0; done < covered; done += snapshot_page_bytes)
    found.add(input_->read(done, covered - done));
  if (found.value() != checksum_) throw InputError("it is damaged: its checksum is wrong");
}

void SnapshotReader::turn_page() {
  next_ = input_->page.data();
  end_ = next_ + input_->unpack();
  require(next_ != end_, "it ends too early");
}

void SnapshotReader::finish() {
  require(next_ == end_ && input_->unpack() == 0, "more follows than the drive has");
}

}  // namespace ssdtlm
