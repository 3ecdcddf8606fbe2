#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace ssdtlm {

__extension__ using Wide = unsigned __int128;

/// An instant or a duration in picoseconds, up to `time_limit`.
using Time = std::chrono::duration<std::uint64_t, std::pico>;

/// Times added up over requests or resources, which can be many times as long as the run.
using TimeSum = std::chrono::duration<Wide, std::pico>;

/// `Time` wraps 12 hours later. So a delay of seconds can be added to an instant unchecked, and the
/// event queue refuses the result. Anything that can be longer goes through `later`.
inline constexpr Time time_limit = std::chrono::days(213);

/// Throws InputError.
[[noreturn, gnu::cold]] void refuse_time_beyond_limit();

/// `at + span`, which must be within the limit.
inline Time later(Time at, TimeSum span) {
  if (at + span > time_limit) refuse_time_beyond_limit();
  return at + span;
}

inline constexpr std::uint64_t ps_per_second = 1'000'000'000'000;
inline constexpr std::uint32_t sector_size = 512;

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t by) {
  return (value + by - 1) / by;
}

inline double to_ns(Time time) { return static_cast<double>(time.count()) / 1e3; }
inline double to_us(Time time) { return static_cast<double>(time.count()) / 1e6; }
inline double to_seconds(Time time) { return static_cast<double>(time.count()) / 1e12; }

/// Bytes, transfers or cycles a second. Zero stands for "unlimited": everything takes no time.
struct Rate {
  std::uint64_t per_second = 0;

  [[nodiscard]] bool unlimited() const { return per_second == 0; }

  /// The time that `amount` takes, rounded once, to the nearest picosecond.
  [[nodiscard]] Time time_for(std::uint64_t amount) const {
    if (unlimited()) return {};
    if (amount < (1U << 23U)) return Time{(amount * ps_per_second + per_second / 2) / per_second};
    return later({}, TimeSum{(Wide{amount} * ps_per_second + per_second / 2) / per_second});
  }
};

/// What a quantity measures. Its base unit is the picosecond, the byte, one a second, the picojoule
/// or the microwatt.
enum class Dimension { time, size, byte_rate, transfer_rate, frequency, energy, power };

/// Reads "75us", "1.5 GiB" or "333MT/s" exactly, in base units. Throws InputError.
std::uint64_t parse_quantity(std::string_view text, Dimension dimension);

/// The shortest exact spelling, which parse_quantity reads back.
std::string format_quantity(std::uint64_t value, Dimension dimension);

/// The units of a dimension, as "ps, ns, us, ...".
std::string unit_names(Dimension dimension);

/// Rounded for people to read: "3.10 ms", "476 GiB".
std::string readable_time(Time time);
std::string readable_size(std::uint64_t bytes);

}  // namespace ssdtlm
