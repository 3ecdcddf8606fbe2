#include "tb/output/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "hw/base/errors.hpp"

namespace ssdtlm {
namespace {

constexpr std::size_t flush_threshold = std::size_t{256} << 10U;

bool is_open_as(int descriptor, const struct stat& file) {
  struct stat opened {};
  return fstat(descriptor, &opened) == 0 && opened.st_dev == file.st_dev &&
         opened.st_ino == file.st_ino;
}

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)) {
  descriptor_ = open_target();
  if (descriptor_ < 0) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError(fmt::format("cannot write '{}': {}", path_.string(), reason));
  }
}

AtomicFile::~AtomicFile() { discard(); }

int AtomicFile::open_target() {
  struct stat existing {};
  if (stat(path_.c_str(), &existing) != 0) {
    return errno == ENOENT && path_.has_filename() ? open_temporary() : -1;
  }
  // Standard output may be redirected to a regular file, which the shell still holds open.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_open_as(stream, existing)) return dup(stream);
  }
  if (!S_ISREG(existing.st_mode)) return open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (access(path_.c_str(), W_OK) != 0) return -1;
  const int descriptor = open_temporary();
  if (descriptor >= 0) fchmod(descriptor, existing.st_mode & ACCESSPERMS);
  return descriptor;
}

int AtomicFile::open_temporary() {
  std::error_code error;
  target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path_), error);
  if (error) target_ = path_;
  for (unsigned attempt = 0;; ++attempt) {
    temporary_ = target_.parent_path() / fmt::format(".ssdtlm-{}-{}.tmp", getpid(), attempt);
    const int descriptor =
        open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
  }
}

void AtomicFile::write(std::string_view text) {
  buffer_.append(text);
  if (buffer_.size() >= flush_threshold) flush();
}

void AtomicFile::commit() {
  flush();
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

bool AtomicFile::seekable() const { return lseek(descriptor_, 0, SEEK_CUR) >= 0; }

void AtomicFile::replace_start(std::string_view text) {
  flush();
  if (pwrite(descriptor_, text.data(), text.size(), 0) != std::ssize(text)) fail();
}

void AtomicFile::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      fail();
    }
  }
  buffer_.clear();
}

void AtomicFile::discard() noexcept {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (!temporary_.empty()) unlink(temporary_.c_str());
  temporary_.clear();
}

void AtomicFile::fail() {
  const int cause = errno;
  discard();
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot write '{}'", path_.string()));
}

}  // namespace ssdtlm
