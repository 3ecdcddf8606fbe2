#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "tb/files/byte_source.hpp"

namespace ssdtlm {

/// The text of a trace, which can be read any number of times.
class TraceInput {
 public:
  /// "-" is standard input. A pipe is kept in a temporary file as it is read.
  static TraceInput from_file(const std::string& path);
  static TraceInput from_memory(std::string name, std::string content);

  /// The file of this name within a tar or zip archive. Without a name, it is the only file.
  [[nodiscard]] TraceInput with_member(std::string member) const;

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The text from its start, unpacked and in UTF-8.
  [[nodiscard]] std::unique_ptr<ByteSource> open() const;

  using ReadAt = std::function<std::size_t(std::uint64_t offset, std::span<char> buffer)>;

 private:
  TraceInput(std::string name, ReadAt read_at)
      : name_(std::move(name)), read_at_(std::move(read_at)) {}

  std::string name_;
  ReadAt read_at_;
  std::string member_;
};

}  // namespace ssdtlm
