#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace ssdtlm {

/// Bytes, read once from start to end. Its InputErrors do not name the file; the caller adds that.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Returns how many bytes it stored, which is zero only at the end.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

/// Moves as many of the bytes as fit into the buffer, and returns their count.
inline std::size_t take_front(std::string_view& bytes, std::span<char> buffer) {
  const std::size_t count = bytes.copy(buffer.data(), buffer.size());
  bytes.remove_prefix(count);
  return count;
}

/// A source whose first two bytes can be looked at before they are read.
class PeekedSource final : public ByteSource {
 public:
  explicit PeekedSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {
    std::size_t filled = source_->read(bytes_);
    if (filled == 1) filled += source_->read(std::span(bytes_).subspan(1));
    head_ = {bytes_.data(), filled};
  }

  [[nodiscard]] std::string_view head() const { return head_; }

  std::size_t read(std::span<char> buffer) override {
    return head_.empty() ? source_->read(buffer) : take_front(head_, buffer);
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::array<char, 2> bytes_{};
  std::string_view head_;
};

}  // namespace ssdtlm
