#include "tb/drive/drive_size.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "firmware/core/context.hpp"
#include "firmware/yielding_defaults.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

/// With fewer, the padding and the pause at the end of each victim weigh more than at full size.
constexpr std::uint64_t least_word_lines = 8;

std::uint64_t count_of(const Settings& settings, const char* key) {
  return std::get<std::uint64_t>(settings.value(key));
}

void set_count(Settings& settings, const char* key, std::uint64_t count) {
  settings.set(key, find_setting(key).format(count));
}

/// It keeps what its streams need in flight, as much as `auto` gives.
std::uint64_t shrunk_buffer(const Settings& full, std::uint32_t factor) {
  constexpr std::uint64_t pages_per_plane = 16;
  const Geometry geometry(full);
  const std::uint64_t bytes = count_of(full, "buffer.size");
  return std::clamp(pages_per_plane * geometry.planes * geometry.page_size, bytes / factor, bytes);
}

Settings divided(const Settings& full, std::uint32_t factor) {
  Settings small = full;
  set_count(small, "geometry.shrink", factor);
  for (const char* key : {"geometry.pages_per_block", "ftl.capacity", "ftl.map_cache",
                          "energy.erase", "power.cut_after", "nand.die_fails_after"}) {
    if (count_of(full, key) != 0) set_count(small, key, divide_up(count_of(full, key), factor));
  }
  auto erase_times = std::get<std::vector<Time>>(full.value("nand.t_erase"));
  for (Time& time : erase_times) time /= factor;
  small.set("nand.t_erase", find_setting("nand.t_erase").format(erase_times));
  if (full.holds("memory.tables", "host"))
    set_count(small, "nvme.host_memory", count_of(full, "nvme.host_memory") / factor);
  const std::uint64_t buffer = count_of(full, "buffer.size");
  set_count(small, "buffer.size", shrunk_buffer(full, factor));
  if (const std::uint64_t ram = count_of(full, "ftl.ram"); ram > buffer)
    set_count(small, "ftl.ram", (ram - buffer) / factor + shrunk_buffer(full, factor));
  return small;
}

/// Why the drive cannot be shrunk by that factor; empty if it can.
std::string obstacle(const Settings& full, std::uint32_t factor) {
  const bool has_word_lines = full.holds("flash.one_shot", "on") || full.holds("slc.cache", "on");
  const std::uint64_t word_line = has_word_lines ? count_of(full, "nand.bits_per_cell") : 1;
  const std::uint64_t word_lines = count_of(full, "geometry.pages_per_block") / word_line;
  if (word_lines % factor != 0 || word_lines / factor < least_word_lines) {
    return fmt::format("it must divide the {} word lines of a block, and leave at least {}",
                       word_lines, least_word_lines);
  }
  try {
    if (can_be_built(divided(full, factor))) return {};
  } catch (const InputError& error) {
    return error.what();
  }
  return "the scheme has too little spare or RAM on so small a drive";
}

}  // namespace

Settings with_spare_for_capacity(Settings settings) {
  if (settings.holds("ftl.capacity", "auto")) return settings;
  const Geometry geometry(settings.apart());
  const double spare =
      1 - 1.0 * exported_units(settings, geometry) / static_cast<double>(geometry.slots());
  if (spare > 0.99) throw InputError("ftl.capacity: it must be at least a hundredth of the flash");
  settings.set("ftl.spare_factor", fmt::format("{:.9f}", spare));
  settings.note_read("ftl.spare_factor");
  return settings;
}

Settings shrunk_drive(const Settings& full) {
  const std::uint32_t factor = shrink_factor(full);
  // A drive that cannot be built at all is to say why itself.
  if (factor == 1 || !can_be_built(divided(full, 1))) return full;
  const std::string reason = obstacle(full, factor);
  if (reason.empty()) return divided(full, factor);
  auto largest = static_cast<std::uint32_t>(count_of(full, "geometry.pages_per_block"));
  while (largest > 1 && !obstacle(full, largest).empty()) --largest;
  throw InputError(fmt::format(
      "geometry.shrink: {} does not work: {}; the largest that works on this drive is {}", factor,
      reason, largest));
}

}  // namespace ssdtlm
