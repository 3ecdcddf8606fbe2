#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ssdtlm {

/// Bytes, read once from start to end. Its InputErrors do not name the file; the caller adds that.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Returns how many bytes it stored, which is zero only at the end.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

/// A source whose first bytes can be looked at before they are read.
class PeekedSource final : public ByteSource {
 public:
  explicit PeekedSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {
    std::size_t filled = 0;
    while (const std::size_t got = source_->read(std::span(head_).subspan(filled))) {
      filled += got;
      if (filled == head_.size()) break;
    }
    head_.resize(filled);
  }

  [[nodiscard]] std::string_view head() const { return head_; }

  std::size_t read(std::span<char> buffer) override {
    if (given_ == head_.size()) return source_->read(buffer);
    const std::size_t count = head_.copy(buffer.data(), buffer.size(), given_);
    given_ += count;
    return count;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_ = std::string(512, '\0');
  std::size_t given_ = 0;
};

}  // namespace ssdtlm
