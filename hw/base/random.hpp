#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

inline const CountSetting seed_setting{
    {.key = "seed",
     .initial = "1",
     .description =
         "Seeds every random stream. The same settings and seed give the same results."}};

/// One named stream of random numbers (SplitMix64). The standard distributions differ between
/// libraries, and results must not.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view stream) : state_(seed) {
    for (const char c : stream) state_ = next() + static_cast<unsigned char>(c);
  }
  Random(const Settings& settings, std::string_view stream)
      : Random(settings.get(seed_setting), stream) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
    return z ^ (z >> 31U);
  }

  /// Uniform in [0, bound).
  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>((Wide{next()} * bound) >> 64U);
  }

  /// Uniform in [0, 1).
  double fraction() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  bool chance(double probability) { return fraction() < probability; }

 private:
  std::uint64_t state_;
};

/// The random streams of a drive, by name.
class RandomStreams {
 public:
  explicit RandomStreams(const Settings& settings) : settings_(settings) {}

  Random& stream(const std::string& name) {
    return streams_.try_emplace(name, settings_, name + suffix_).first->second;
  }

  /// The timed run draws the same numbers however many preconditioning has drawn.
  void restart() {
    suffix_ = ", timed";
    for (auto& [name, stream] : streams_) stream = Random(settings_, name + suffix_);
  }

 private:
  const Settings& settings_;
  std::map<std::string, Random> streams_;
  std::string suffix_;
};

}  // namespace ssdtlm
