#include "tb/files/atomic_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace ssdtlm {
namespace {

constexpr std::size_t flush_threshold = std::size_t{256} << 10U;

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path path)
    : draft_(std::make_unique<Draft>(std::move(path))) {}

void AtomicFile::write(std::string_view text) {
  buffer_.append(text);
  if (buffer_.size() >= flush_threshold) flush();
}

void AtomicFile::commit() {
  OutputSet alone;
  commit(alone);
  alone.publish();
}

void AtomicFile::commit(OutputSet& set) {
  flush();
  set.add(std::move(draft_));
}

bool AtomicFile::seekable() const { return lseek(draft_->descriptor(), 0, SEEK_CUR) >= 0; }

void AtomicFile::replace_start(std::string_view text) {
  flush();
  if (pwrite(draft_->descriptor(), text.data(), text.size(), 0) != std::ssize(text)) draft_->fail();
}

void AtomicFile::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t written = ::write(draft_->descriptor(), rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      draft_->fail();
    }
  }
  buffer_.clear();
}

}  // namespace ssdtlm
