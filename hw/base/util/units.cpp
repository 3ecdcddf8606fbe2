#include "hw/base/util/units.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t scale;
  bool printed = true;
};

constexpr std::uint64_t kilo = 1000;
constexpr std::uint64_t mega = kilo * kilo;
constexpr std::uint64_t giga = mega * kilo;
constexpr std::uint64_t tera = giga * kilo;

constexpr auto time_units = std::to_array<Unit>({{"ps", 1},
                                                 {"ns", kilo},
                                                 {"us", mega},
                                                 {"µs", mega, false},
                                                 {"μs", mega, false},
                                                 {"ms", giga},
                                                 {"s", tera},
                                                 {"h", 3600 * tera, false},
                                                 {"d", 86400 * tera, false}});
constexpr auto size_units = std::to_array<Unit>({{"B", 1},
                                                 {"KiB", 1ULL << 10U},
                                                 {"MiB", 1ULL << 20U},
                                                 {"GiB", 1ULL << 30U},
                                                 {"TiB", 1ULL << 40U},
                                                 {"kB", kilo, false},
                                                 {"MB", mega, false},
                                                 {"GB", giga, false},
                                                 {"TB", tera, false}});
constexpr auto byte_rate_units = std::to_array<Unit>({{"B/s", 1},
                                                      {"kB/s", kilo},
                                                      {"MB/s", mega},
                                                      {"GB/s", giga},
                                                      {"MiB/s", 1ULL << 20U, false},
                                                      {"GiB/s", 1ULL << 30U, false}});
constexpr auto transfer_rate_units = std::to_array<Unit>(
    {{"T/s", 1}, {"kT/s", kilo}, {"MT/s", mega}, {"GT/s", giga, false}, {"MB/s", mega, false}});
constexpr auto frequency_units =
    std::to_array<Unit>({{"Hz", 1}, {"kHz", kilo}, {"MHz", mega}, {"GHz", giga}});

constexpr auto energy_units =
    std::to_array<Unit>({{"pJ", 1}, {"nJ", kilo}, {"uJ", mega}, {"mJ", giga}, {"J", tera}});
constexpr auto power_units = std::to_array<Unit>({{"uW", 1}, {"mW", kilo}, {"W", mega}});

std::span<const Unit> units_of(Dimension dimension) {
  switch (dimension) {
    case Dimension::time:
      return time_units;
    case Dimension::size:
      return size_units;
    case Dimension::byte_rate:
      return byte_rate_units;
    case Dimension::transfer_rate:
      return transfer_rate_units;
    case Dimension::energy:
      return energy_units;
    case Dimension::power:
      return power_units;
    case Dimension::frequency:
      break;
  }
  return frequency_units;
}

/// The largest printed unit that `value` fills at least once and that `suits` it.
template <class Predicate>
Unit largest_unit(std::uint64_t value, Dimension dimension, Predicate suits) {
  Unit best = units_of(dimension).front();
  for (const Unit& unit : units_of(dimension)) {
    if (unit.printed && value >= unit.scale && suits(unit)) best = unit;
  }
  return best;
}

std::string readable(std::uint64_t value, Dimension dimension) {
  const Unit unit = largest_unit(value, dimension, [](const Unit&) { return true; });
  const double scaled = static_cast<double>(value) / static_cast<double>(unit.scale);
  int decimals = scaled < 10 ? 2 : 1;
  if (scaled >= 100 || value % unit.scale == 0) decimals = 0;
  return fmt::format("{:.{}f} {}", scaled, decimals, unit.name);
}

}  // namespace

void refuse_time_beyond_limit() {
  throw InputError(fmt::format(
      "the run would pass the simulated clock's limit of {} days. Shorten the load, or look for a "
      "rate or delay in the wrong unit; 'ssdtlm config show' lists the settings",
      std::chrono::floor<std::chrono::days>(time_limit).count()));
}

std::string unit_names(Dimension dimension) {
  std::vector<std::string> names;
  for (const Unit& unit : units_of(dimension)) {
    if (unit.name.front() > 0 && unit.name.front() <= 'z') names.emplace_back(unit.name);
  }
  return join(names, ", ");
}

std::uint64_t parse_quantity(std::string_view text, Dimension dimension) {
  text = trim(text);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view suffix = trim(text.substr(number.size()));
  const auto points = static_cast<std::size_t>(std::ranges::count(number, '.'));
  if (points > 1 || number.size() == points) {
    throw InputError(fmt::format("{} is not a number of zero or more with a unit ({})", quote(text),
                                 unit_names(dimension)));
  }
  if (text == "0") return 0;

  const auto units = units_of(dimension);
  const auto unit = std::ranges::find(units, suffix, &Unit::name);
  if (unit == units.end()) {
    const std::string problem = suffix.empty() ? "no unit" : "the unknown unit " + quote(suffix);
    throw InputError(
        fmt::format("{} has {}; use one of {}", quote(text), problem, unit_names(dimension)));
  }

  // Times the scale, still within 128 bits.
  const std::size_t most_digits = unit->scale < 100 * tera ? 24 : 21;
  if (number.size() > most_digits) throw InputError(quote(text) + " has too many digits");
  Wide digits = 0;
  Wide divisor = 1;
  bool in_fraction = false;
  for (const char c : number) {
    if (c == '.') {
      in_fraction = true;
      continue;
    }
    digits = digits * 10 + static_cast<unsigned>(c - '0');
    if (in_fraction) divisor *= 10;
  }
  const Wide value = (digits * unit->scale + divisor / 2) / divisor;
  if (value > std::numeric_limits<std::uint64_t>::max()) {
    throw InputError(quote(text) + " is too large");
  }
  if (value == 0 && digits != 0) {
    throw InputError(fmt::format("{} is less than 1{}", quote(text), units.front().name));
  }
  return static_cast<std::uint64_t>(value);
}

std::string format_quantity(std::uint64_t value, Dimension dimension) {
  if (value == 0)
    return dimension == Dimension::time ? "0ns" : fmt::format("0{}", units_of(dimension)[0].name);
  // Decimal units may carry up to three decimals; binary ones must divide the value.
  const Unit unit = largest_unit(value, dimension, [&](const Unit& candidate) {
    const bool decimal = candidate.scale % kilo == 0;
    return value % (decimal ? candidate.scale / kilo : candidate.scale) == 0;
  });
  std::string text = std::to_string(value / unit.scale);
  if (const std::uint64_t rest = value % unit.scale; rest != 0) {
    text += fmt::format(".{:03}", rest / (unit.scale / kilo));
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text.append(unit.name);
}

std::string readable_time(Time time) {
  return time == Time{} ? "0 us" : readable(time.count(), Dimension::time);
}

std::string readable_size(std::uint64_t bytes) { return readable(bytes, Dimension::size); }

}  // namespace ssdtlm
