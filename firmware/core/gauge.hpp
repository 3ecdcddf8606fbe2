#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "hw/base/stats/signals.hpp"
#include "hw/base/util/archive.hpp"

namespace ssdtlm {

/// A count that shows in the waveform.
class Gauge {
 public:
  Gauge(Signals& signals, std::string path, std::uint64_t initial = 0)
      : signal_(signals.declare({.path = std::move(path), .initial = initial})), value_(initial) {}

  [[nodiscard]] std::uint64_t value() const { return value_; }
  void up() { signal_.set(++value_); }
  void down() { signal_.set(--value_); }

  void persist(Archive& archive) {
    archive(value_);
    signal_.set(value_);
  }

 private:
  Signal signal_;
  std::uint64_t value_;
};

}  // namespace ssdtlm
