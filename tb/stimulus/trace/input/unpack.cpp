#include "tb/stimulus/trace/input/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <vector>

#include <boost/iostreams/filter/gzip.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

[[noreturn]] void refuse_archive(const char* cause) {
  throw InputError(fmt::format("the archive is cut off, corrupt or not supported{}",
                               cause == nullptr ? "" : fmt::format(" ({})", trim(cause))));
}

/// libarchive 3.6 does not check gzip's CRC. Of 1,000 copies of a trace with one bit flipped, it
/// unpacks 794 to other text without an error.
class Gunzip final : public ByteSource {
 public:
  explicit Gunzip(std::unique_ptr<ByteSource> packed) : packed_{std::move(packed)} {}

  std::size_t read(std::span<char> buffer) override {
    try {
      std::streamsize got = 0;
      while (got == 0) got = gzip_.read(packed_, buffer.data(), std::ssize(buffer));
      return got < 0 ? 0 : static_cast<std::size_t>(got);
    } catch (const std::ios_base::failure&) {
      refuse_archive("gzip");
    }
  }

 private:
  struct Device {
    using char_type = char;
    using category = boost::iostreams::source_tag;

    std::streamsize read(char* data, std::streamsize size) const {
      const std::size_t got = source->read({data, static_cast<std::size_t>(size)});
      return got == 0 ? -1 : static_cast<std::streamsize>(got);
    }

    std::unique_ptr<ByteSource> source;
  };

  Device packed_;
  boost::iostreams::gzip_decompressor gzip_;
};

/// The files that libarchive finds in a source. To it, what is no archive is one "raw" file.
class Archive final : public ByteSource {
 public:
  using Support = int (*)(archive*);

  Archive(std::unique_ptr<ByteSource> source, std::initializer_list<Support> kinds,
          std::string member = {})
      : source_(std::move(source)), member_(std::move(member)) {
    if (!handle_) throw std::bad_alloc();
    for (const Support support : kinds) support(handle_.get());
    archive_read_support_format_raw(handle_.get());
    archive_read_support_format_empty(handle_.get());
    check(archive_read_open(handle_.get(), this, nullptr, feed, nullptr));
    in_file_ = find_file();
    if (!has_members() && !member_.empty()) {
      throw InputError("trace.member is set, but this is no tar or zip archive");
    }
    if (has_members() && !in_file_) refuse_choice();
  }

  [[nodiscard]] bool has_members() const {
    const int format = archive_format(handle_.get());
    return format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY;
  }

  std::size_t read(std::span<char> buffer) override {
    if (!in_file_) return 0;
    if (!has_members() && archive_filter_count(handle_.get()) == 1) {
      // Plain bytes are spared a copy, once those that libarchive has looked at are read.
      if (given_ == fed_) return source_->read(buffer);
      buffer = buffer.first(std::min(buffer.size(), fed_ - given_));
    }
    const std::size_t got = check(archive_read_data(handle_.get(), buffer.data(), buffer.size()));
    given_ += got;
    if (got == 0) finish();
    return got;
  }

 private:
  static constexpr std::size_t most_names = 10;

  static la_ssize_t feed(archive* /*handle*/, void* client, const void** block) {
    auto& self = *static_cast<Archive*>(client);
    try {
      *block = self.block_.data();
      const std::size_t got = self.source_->read(self.block_);
      self.fed_ += got;
      return static_cast<la_ssize_t>(got);
    } catch (...) {
      self.failure_ = std::current_exception();  // It must not pass through C.
      return ARCHIVE_FATAL;
    }
  }

  std::size_t check(la_ssize_t result) const {
    if (failure_) std::rethrow_exception(failure_);
    if (result < 0) refuse_archive(archive_error_string(handle_.get()));
    return static_cast<std::size_t>(result);
  }

  /// Moves on to the next file that could be meant. Hidden ones, which macOS adds, are not.
  bool find_file() {
    for (archive_entry* entry = nullptr; next_entry(entry);) {
      if (!has_members()) return true;
      const char* const stored = archive_entry_pathname(entry);
      const std::string path = fmt::format("/{}", stored == nullptr ? "?" : stored);
      if (archive_entry_filetype(entry) != AE_IFREG || path[path.rfind('/') + 1] == '.') continue;
      if (names_.size() < most_names) names_.push_back(quote(path.substr(1)));
      if (!member_.empty() && !path.ends_with('/' + member_)) continue;
      ++meant_;
      return true;
    }
    return false;
  }

  bool next_entry(archive_entry*& entry) {
    // libarchive drops a name that the locale cannot spell, with a warning.
    static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    auto* const before = uselocale(utf8);
    const int status = archive_read_next_header(handle_.get(), &entry);
    uselocale(before);
    return check(status == ARCHIVE_WARN ? ARCHIVE_OK : status) != ARCHIVE_EOF;
  }

  [[noreturn]] void refuse_choice() const {
    if (names_.empty()) throw InputError("it is a binary file, or an archive without a file");
    throw InputError(fmt::format(
        "the archive holds {}{}; set trace.member to one of {}{}. A workbook must be saved as CSV",
        meant_ == 0 ? "no file" : "several files",
        member_.empty() ? "" : " called " + quote(member_), join(names_, ", "),
        names_.size() == most_names ? ", ..." : ""));
  }

  /// Only the rest of an archive shows whether it is whole, and whether a second file is meant.
  void finish() {
    in_file_ = false;
    if (!has_members()) {
      // libarchive takes the cut-off start of a further stream for the end.
      const auto used = static_cast<std::size_t>(archive_filter_bytes(handle_.get(), -1));
      if (used < fed_) refuse_archive("bytes follow its end");
      return;
    }
    while (find_file() && names_.size() < most_names) {
    }
    if (meant_ > 1) refuse_choice();
    // The checksum of a compressed tar follows the tar's own end.
    while (source_->read(block_) > 0) {
    }
  }

  std::unique_ptr<ByteSource> source_;
  std::string member_;
  std::vector<char> block_ = std::vector<char>(1U << 16U);
  std::exception_ptr failure_;
  std::size_t fed_ = 0;
  std::size_t given_ = 0;
  std::size_t meant_ = 0;
  std::vector<std::string> names_;
  bool in_file_ = false;
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(),
                                                                 &archive_read_free};
};

std::unique_ptr<ByteSource> decompressed(std::unique_ptr<ByteSource> source) {
  auto packed = std::make_unique<PeekedSource>(std::move(source));
  if (packed->head() == "\x1f\x8b") return std::make_unique<Gunzip>(std::move(packed));
  // Not all filters, since some of them start programs.
  return std::make_unique<Archive>(
      std::move(packed), std::initializer_list<Archive::Support>{archive_read_support_filter_bzip2,
                                                                 archive_read_support_filter_xz,
                                                                 archive_read_support_filter_zstd});
}

}  // namespace

std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> source,
                                     const std::string& member) {
  auto files = std::make_unique<Archive>(
      decompressed(std::move(source)),
      std::initializer_list<Archive::Support>{archive_read_support_format_tar,
                                              archive_read_support_format_zip_streamable},
      member);
  if (!files->has_members()) return files;
  return decompressed(std::move(files));  // Publishers compress each trace in a tar.
}

}  // namespace ssdtlm
