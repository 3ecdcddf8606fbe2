#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "firmware/core/context.hpp"
#include "firmware/recovery/recovery_figures.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// The newest version of each address that a scan has met. Slots have Geometry's numbers.
class Versions {
 public:
  struct Version {
    SlotId slot = no_slot;
    std::uint64_t sequence = 0;  ///< With its marks; zero if its spare area was not read.
  };

  Versions(const Geometry& geometry, std::uint32_t addresses)
      : geometry_(geometry), addresses_(addresses), slots_(addresses), sequences_(addresses) {}

  void offer(std::uint32_t address, Version version);
  void forget(std::uint32_t address) { slots_.at(address) = 0; }
  [[nodiscard]] Version find(std::uint32_t address) const;
  /// Those that have a version, in ascending order.
  [[nodiscard]] std::vector<std::uint32_t> addresses() const;

  /// Decides between the copies of one version that an interrupted collection has left, such that
  /// it costs no block: either its victim or the block that it last opened ends up empty.
  void choose_copies();

 private:
  struct Copy {
    std::uint32_t address;
    Version version;
  };

  const Geometry& geometry_;
  std::uint32_t addresses_;
  AddressTable<std::uint32_t> slots_;  ///< Complements, so that zero is `no_slot`.
  AddressTable<std::uint64_t> sequences_;
  std::vector<Copy> copies_;
};

/// What recovery has learnt from the dies. It learns only by flash operations.
class RecoveryScan {
 public:
  struct Block {
    /// `unknown` until a page of it could be read. `bad` blocks have failed an erase.
    enum class Kind : std::uint8_t { unknown, erased, marked_bad, bad, data, map };

    PageAddress address;  ///< Its `page` is the next to read.
    Kind kind = Kind::unknown;
    bool scanned = false;
    /// A saved directory vouches that the translation pages lead to all that is valid in it.
    bool vouched = false;
    std::optional<std::uint16_t> erases;  ///< As its first page has them.
    std::optional<std::uint32_t> number;  ///< That it had in the numbers of its slots.
    std::uint64_t first = 0;              ///< The order of the first slot read, and of the newest.
    std::uint64_t newest = 0;
  };

  /// Finds out what each block is for, and erases those that hold only noise.
  RecoveryScan(FirmwareContext& context, Task& task);

  /// Reads the remaining spare areas in the blocks of that kind for which nothing vouches.
  void read_oob(Task& task, Block::Kind kind);
  /// Reads the spare areas of the pages that hold these slots.
  void examine(Task& task, std::span<const SlotId> slots);
  /// Reads the whole pages that begin with these slots, and hands each over with its place.
  void read_pages(Task& task, std::span<const SlotId> firsts,
                  const std::function<void(std::size_t, std::span<Slot>)>& take);

  /// Whether the newest versions of data take fewer than `quota` blocks in every plane.
  [[nodiscard]] bool leaves_room(std::uint32_t quota) const;

  /// Reports the RAM of its own tables, with so many bytes of its user's.
  void count_ram(std::uint64_t other_bytes) const;

  [[nodiscard]] std::uint32_t units() const { return context_.units; }
  Block& block(PageAddress at) { return blocks[index_of(at)]; }
  [[nodiscard]] std::size_t index_of(PageAddress at) const {
    return std::size_t{raw(at.plane)} * context_.geometry.blocks_per_plane + at.block;
  }

  std::vector<Block> blocks;  ///< By plane and block.
  Versions data;              ///< By the address in the spare area, below twice the units.
  Versions map;               ///< The first slots of translation pages.
  RecoveryFigures figures;

 private:
  void read_on(Task& task, const std::function<bool(const Block&)>& wanted);
  void read(Task& task, std::span<const PageAddress> pages, std::uint32_t sectors,
            const std::function<void(std::size_t, std::span<Slot>)>& take);
  void note(PageAddress page, std::span<const Slot> slots);
  void erase_noise(Task& task);

  FirmwareContext& context_;
  Cost flash_op_;
  Cost update_;
};

}  // namespace ssdtlm
