#include "firmware/superblocks/superblock_shape.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "firmware/core/allocation_order.hpp"
#include "hw/base/namespaces.hpp"
#include "hw/base/nand_limits.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint32_t undecided = std::numeric_limits<std::uint32_t>::max();

const CountSetting ftl_superblock_dies{
    {.key = "ftl.superblock_dies",
     .initial = "auto",
     .plain = "off",
     .min = "1",
     .max = "16384",
     .word = "auto",
     .word_value = undecided,
     .other_words = {{"off", 0}},
     .description = "A page-mapped scheme fills, collects and erases a block from each plane of so "
                    "many dies as one superblock. `auto` is all dies, or a namespace's share under "
                    "`ftl.reserved_namespaces`, wherever that can work."}};
const CountSetting ftl_parity_stripe{
    {.key = "ftl.parity_stripe",
     .initial = "auto",
     .plain = "off",
     .min = "2",
     .max = "65536",
     .word = "auto",
     .word_value = undecided,
     .other_words = {{"off", 0}},
     .description = "One page in so many is the XOR of the others, and rebuilds any one of them. "
                    "`auto` has a page on each die of the superblock, up to 32, and is off where "
                    "that would take over a third of the spare, unless a die is to fail."}};
const CountSetting ftl_reserved_namespaces{
    {.key = "ftl.reserved_namespaces",
     .initial = "0",
     .max = "1024",
     .description = "So many of the first namespaces each have their share of the dies to "
                    "themselves. The others share the rest."}};

std::uint32_t decided(const Settings& settings, const CountSetting& count) {
  return settings.get32(count) == undecided ? 0 : settings.get32(count);
}

/// One unless some have dies of their own, since nothing else in the firmware knows of them.
std::uint32_t namespaces_that_matter(const Settings& settings) {
  const std::uint32_t reserved = settings.get32(ftl_reserved_namespaces);
  if (reserved == 0) return 1;
  const std::uint32_t namespaces = namespace_count(settings);
  if (namespaces > 1 && reserved <= namespaces) return namespaces;
  throw InputError(fmt::format("ftl.reserved_namespaces: the drive has {}; raise nvme.namespaces",
                               namespaces == 1 ? "no second namespace" : "fewer namespaces"));
}

void refuse_what_needs_superblocks(const Settings& settings, const SuperblockShape& shape) {
  const char* key = shape.word_line != 1                ? "flash.one_shot"
                    : shape.stripe != 0                 ? "ftl.parity_stripe"
                    : shape.reserved_namespaces != 0    ? "ftl.reserved_namespaces"
                    : settings.holds("slc.cache", "on") ? "slc.cache"
                                                        : nullptr;
  if (key != nullptr)
    throw InputError(fmt::format("{}: it needs superblocks, and ftl.superblock_dies is off", key));
}

void check_sets(const Settings& settings, const Geometry& flash, const SuperblockShape& shape) {
  if (flash.dies % shape.dies != 0) {
    throw InputError(fmt::format("ftl.superblock_dies: {} does not divide the drive's {} dies",
                                 shape.dies, flash.dies));
  }
  if (shape.sets % shape.namespaces != 0) {
    throw InputError(fmt::format(
        "ftl.reserved_namespaces: {} namespaces cannot have equal shares of {} dies in sets of {} "
        "(ftl.superblock_dies)",
        shape.namespaces, flash.dies, shape.dies));
  }
  if (allocates_statically(settings, flash)) {
    throw InputError(
        "ftl.allocation: a superblock is filled in order, so `static` needs "
        "ftl.superblock_dies=off");
  }
  if (settings.holds("gc.copy_back", "true")) {
    throw InputError(
        "gc.copy_back: the copies out of a superblock go to other dies, so it needs "
        "ftl.superblock_dies=off");
  }
}

void check_stripe(const Geometry& flash, const SuperblockShape& shape) {
  if (shape.stripe == 0 || shape.dies % shape.stripe == 0) return;
  if (shape.stripe % shape.dies == 0 && flash.planes_per_die % (shape.stripe / shape.dies) == 0)
    return;
  throw InputError(fmt::format(
      "ftl.parity_stripe: {} must divide the {} dies of a superblock, or be those times a divisor "
      "of their {} planes",
      shape.stripe, shape.dies, flash.planes_per_die));
}

}  // namespace

std::optional<SuperblockShape> SuperblockShape::of(const Settings& settings,
                                                   const Geometry& flash) {
  SuperblockShape shape{.dies = decided(settings, ftl_superblock_dies),
                        .stripe = decided(settings, ftl_parity_stripe),
                        .word_line = pages_per_program(settings, flash),
                        .namespaces = namespaces_that_matter(settings),
                        .reserved_namespaces = settings.get32(ftl_reserved_namespaces)};
  if (a_die_will_fail(settings) && (shape.stripe == 0 || shape.stripe > shape.dies)) {
    throw InputError(
        "nand.failed_die: only parity with each page of a stripe on another die survives it; "
        "ftl.parity_stripe must be on, and at most ftl.superblock_dies");
  }
  if (shape.dies == 0) {
    refuse_what_needs_superblocks(settings, shape);
    return std::nullopt;
  }
  shape.sets = flash.dies / shape.dies;
  check_sets(settings, flash, shape);
  check_stripe(flash, shape);
  return shape;
}

std::uint32_t SuperblockShape::usual_dies(const Settings& settings, const Geometry& flash) {
  return std::max(1U, flash.dies / namespaces_that_matter(settings));
}

std::uint32_t SuperblockShape::usual_stripe(std::uint32_t dies) {
  constexpr std::uint32_t longest = 32;
  std::uint32_t stripe = std::clamp(dies, 1U, longest);
  while (dies % stripe != 0) --stripe;
  return stripe;
}

ReservedDies SuperblockShape::reserved_dies(std::uint32_t units, std::uint32_t page_units) const {
  return {.parts = std::min(reserved_namespaces + 1, namespaces),
          .units = units,
          .units_each = std::max(1U, units / page_units / namespaces * page_units),
          .sets_each = sets / namespaces};
}

}  // namespace ssdtlm
