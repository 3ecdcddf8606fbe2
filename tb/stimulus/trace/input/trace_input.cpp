#include "tb/stimulus/trace/input/trace_input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <system_error>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/files/command_files.hpp"
#include "tb/files/utf16.hpp"
#include "tb/stimulus/trace/input/unpack.hpp"

namespace ssdtlm {
namespace {

template <class Call>
std::size_t bytes_read_by(Call call) {
  while (true) {
    if (const ssize_t got = call(); got >= 0) return static_cast<std::size_t>(got);
    if (errno != EINTR) throw InputError(fmt::format("cannot read: {}", std::strerror(errno)));
  }
}

class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
  ~OpenFile() { close(descriptor_); }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }

  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const {
    return bytes_read_by([&] {
      return pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset));
    });
  }

 private:
  int descriptor_;
};

int create_nameless_file() {
  std::string path = std::filesystem::temp_directory_path() / "ssdtlm-spool-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "creating " + path);
  unlink(path.c_str());
  return descriptor;
}

/// Copies a pipe only as far as it is read, so that endless nonsense is refused early.
class Spool {
 public:
  explicit Spool(std::shared_ptr<OpenFile> pipe) : pipe_(std::move(pipe)) {}

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) {
    if (offset < kept_ || ended_) return copy_.read_at(offset, buffer);
    const std::size_t got =
        bytes_read_by([&] { return read(pipe_->descriptor(), buffer.data(), buffer.size()); });
    for (std::span<char> rest = buffer.first(got); !rest.empty();) {
      const ssize_t put = write(copy_.descriptor(), rest.data(), rest.size());
      if (put < 0) {
        throw std::system_error(errno, std::generic_category(),
                                "keeping a piped trace in the temporary folder (TMPDIR)");
      }
      rest = rest.subspan(static_cast<std::size_t>(put));
    }
    kept_ += got;
    ended_ = got == 0;
    return got;
  }

 private:
  std::shared_ptr<OpenFile> pipe_;
  OpenFile copy_{create_nameless_file()};
  std::uint64_t kept_ = 0;
  bool ended_ = false;
};

class StoredBytes final : public ByteSource {
 public:
  explicit StoredBytes(TraceInput::ReadAt read_at) : read_at_(std::move(read_at)) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t got = read_at_(offset_, buffer);
    offset_ += got;
    return got;
  }

 private:
  TraceInput::ReadAt read_at_;
  std::uint64_t offset_ = 0;
};

}  // namespace

TraceInput TraceInput::from_file(const std::string& path) {
  // A pipe gives its bytes once in a process, however often it is named.
  static std::map<std::string, TraceInput> pipes;
  if (const auto known = pipes.find(path); known != pipes.end()) return known->second;

  const bool standard = path == "-";
  note_input(standard ? "/dev/stdin" : path, "trace");
  const std::string name = standard ? "standard input" : path;
  const int descriptor = standard ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status {};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) {
    throw InputError(fmt::format("{}: cannot open the trace: {}", name, std::strerror(errno)));
  }
  const auto file = std::make_shared<OpenFile>(descriptor);
  if (S_ISDIR(status.st_mode)) throw InputError(name + ": this is a folder, not a trace");
  if (S_ISREG(status.st_mode) && !standard) {
    return {name, [file](auto offset, auto buffer) { return file->read_at(offset, buffer); }};
  }
  const auto spool = std::make_shared<Spool>(file);
  const TraceInput input(
      name, [spool](auto offset, auto buffer) { return spool->read_at(offset, buffer); });
  return pipes.emplace(path, input).first->second;
}

TraceInput TraceInput::from_memory(std::string name, std::string content) {
  const auto bytes = std::make_shared<const std::string>(std::move(content));
  return {std::move(name), [bytes](std::uint64_t offset, std::span<char> buffer) {
            return bytes->copy(buffer.data(), buffer.size(), offset);
          }};
}

TraceInput TraceInput::with_member(std::string member) const {
  TraceInput input(member.empty() ? name_ : fmt::format("{} ({})", name_, member), read_at_);
  input.member_ = std::move(member);
  return input;
}

std::unique_ptr<ByteSource> TraceInput::open() const {
  return as_utf8(unpacked(std::make_unique<StoredBytes>(read_at_), member_));
}

}  // namespace ssdtlm
