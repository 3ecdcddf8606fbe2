#include "tb/files/draft.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr const char* own_descriptors = "/proc/self/fd";

bool is_open_as(int descriptor, const struct stat& file) {
  struct stat opened {};
  return fstat(descriptor, &opened) == 0 && opened.st_dev == file.st_dev &&
         opened.st_ino == file.st_ino;
}

/// Offers names to `create` until one is not taken. Empty if it fails for another reason.
template <class Create>
std::filesystem::path create_beside(const std::filesystem::path& target, Create create) {
  for (unsigned attempt = 0;; ++attempt) {
    std::filesystem::path name =
        target.parent_path() / fmt::format(".ssdtlm-{}-{}.tmp", getpid(), attempt);
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
}

}  // namespace

Draft::Draft(std::filesystem::path path) : path_(std::move(path)) {
  descriptor_ = open_target();
  if (descriptor_ < 0) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError(fmt::format("cannot write '{}': {}", path_.string(), reason));
  }
}

Draft::~Draft() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

int Draft::open_target() {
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

int Draft::open_temporary() {
  target_ = real_path(path_);
  int descriptor = -1;
  if (access(own_descriptors, X_OK) == 0)
    descriptor = open(target_.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, DEFFILEMODE);
  if (descriptor >= 0) return descriptor;
  temporary_ = create_beside(target_, [&](const char* name) {
    descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    return descriptor >= 0;
  });
  return descriptor;
}

void Draft::close() {
  if (!target_.empty() && temporary_.empty()) {
    const std::string nameless = fmt::format("{}/{}", own_descriptors, descriptor_);
    temporary_ = create_beside(target_, [&](const char* name) {
      return linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (temporary_.empty()) fail();
  }
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void Draft::put_in_place() {
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void Draft::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot write '{}'", path_.string()));
}

}  // namespace ssdtlm
