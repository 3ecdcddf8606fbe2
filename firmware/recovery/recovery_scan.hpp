#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "firmware/core/context.hpp"
#include "firmware/recovery/recovery_figures.hpp"
#include "firmware/recovery/scan_window.hpp"

namespace ssdtlm {

/// What recovery has learnt from the dies. It learns only by flash operations.
///
/// It has only the RAM that the firmware has anyway. So it keeps no sequence number for an address,
/// and reads the one of a rival version again; and it takes several passes over the data if its
/// table does not fit.
class RecoveryScan {
 public:
  struct Plan {
    std::uint32_t addresses;  ///< Of data, in the spare areas. Those of the records follow.
    std::uint32_t records;
    std::uint32_t in_l2p;      ///< So many of the first addresses have their entry in RAM anyway.
    std::uint64_t idle_bytes;  ///< RAM for the others.
    SpareField erase_count;
  };

  struct Block {
    /// `unknown` until a page of it could be read. `retired` blocks have gone bad, and are empty.
    enum class Kind : std::uint8_t { unknown, erased, marked_bad, retired, data, map };

    PageAddress address;  ///< Its `page` is the next to read.
    Kind kind = Kind::unknown;
    bool scanned = false;
    bool slc = false;
    /// A saved directory vouches that the translation pages lead to all that is valid in it.
    bool vouched = false;
    bool failed = false;                         ///< It has gone bad, and is yet to be emptied.
    std::optional<std::uint16_t> marked_erases;  ///< The low bits, as its spare areas have them.
    std::uint32_t erases = 0;                    ///< Known once the saved block table is read.
    std::optional<std::uint32_t> number;         ///< That it had in the numbers of its slots.
    Spare first_spare;
    /// The sequence numbers of the slots read: the first one's, and their range.
    std::uint64_t first = 0;
    std::uint64_t oldest = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t newest = 0;
    /// The range of their addresses, by which a later pass can leave the block out.
    std::uint32_t lowest = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t highest = 0;
  };

  /// An address that held nothing when all writes up to that sequence number had ended.
  struct Trimmed {
    std::uint32_t address;
    std::uint64_t sequence;
  };

  /// Finds out what each block is for.
  RecoveryScan(FirmwareContext& context, Task& task, const Plan& plan);

  /// Each reads the remaining spare areas in the blocks of its kind for which nothing vouches.
  void scan_map(Task& task);
  void scan_data(Task& task);
  /// Drops what it knows of the data, so that the next `scan_data` reads all of it.
  void distrust_directory();
  /// Adds the versions in these slots of blocks that it has not scanned.
  void examine(Task& task, std::span<const SlotId> slots);
  /// Drops the versions that are no newer than their trim.
  void forget_trimmed(Task& task, std::span<const Trimmed> trims);
  /// See Versions::choose_copies. None is left in a retired block.
  void choose_copies(Versions& versions);
  /// Erases the blocks that hold only noise.
  void erase_noise(Task& task);

  std::map<SlotId, Spare> read_spares(Task& task, std::vector<SlotId> slots);
  /// Reads the whole pages that hold these slots, and hands each over with its place.
  void read_pages(Task& task, std::span<const SlotId> slots,
                  const std::function<void(std::size_t, std::span<Slot>)>& take);
  /// Hands over the newest version of each of these records that has one, with its number.
  void read_records(Task& task, std::uint32_t first, std::uint32_t count,
                    const std::function<void(std::uint32_t, const Data&)>& take);

  /// Whether the newest versions of data take fewer blocks in every plane than its quota.
  [[nodiscard]] bool leaves_room(std::span<const std::uint32_t> quotas) const;
  /// Whether the slot is newer than that sequence number, if its block's range tells.
  [[nodiscard]] std::optional<bool> newer_than(SlotId slot, std::uint64_t sequence) const;

  [[nodiscard]] std::uint32_t units() const { return context_.units; }
  Block& block(PageAddress at) { return blocks[index_of(at)]; }
  [[nodiscard]] std::size_t index_of(PageAddress at) const {
    return std::size_t{raw(at.plane)} * context_.geometry.blocks_per_plane + at.block;
  }

  std::vector<Block> blocks;        ///< By plane and block.
  Versions data;                    ///< By the address in the spare area.
  Versions map;                     ///< The first slots of translation pages.
  std::uint64_t newest_of_map = 0;  ///< The highest sequence number among those.
  bool shortened = false;           ///< By a saved directory.
  RecoveryFigures figures;

 private:
  struct Version {
    Versions* table;
    std::uint32_t address;
    SlotId slot;
    std::uint64_t sequence;
  };

  [[nodiscard]] const Block& holder_of(SlotId slot) const {
    return blocks[index_of(context_.geometry.locate(slot).page)];
  }
  /// Enough that pages in no particular order keep most dies busy.
  [[nodiscard]] std::size_t reads_at_once() const { return std::size_t{8} * context_.flash.planes; }

  /// The pages that it reads at once: one of each block in a superblock's row of word lines.
  [[nodiscard]] std::uint32_t row_pages(const Block& each) const;
  [[nodiscard]] std::uint32_t pages_of(const Block& each) const;
  void classify_superblocks(Task& task);
  [[nodiscard]] bool rest_of_row_is_erased(Task& task, const Block& each);
  void read_on(Task& task, const std::function<bool(const Block&)>& wanted);
  /// A spare area that was read in the wrong mode has no slots.
  void read(Task& task, std::span<const PageAddress> pages, std::uint32_t sectors,
            const std::function<void(std::size_t, std::span<Slot>)>& take);
  void note(PageAddress page, std::span<const Slot> slots);
  void note_data(Block& holder, const Version& version);
  void offer(const Version& version);
  void settle_rivals(Task& task);

  FirmwareContext& context_;
  Plan plan_;
  Cost flash_op_;
  Cost update_;
  ScanWindow window_;
  bool first_pass_ = true;
  std::vector<Version> rivals_;  ///< Of an entry whose sequence number must be read again.
};

}  // namespace ssdtlm
