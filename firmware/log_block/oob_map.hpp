#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "firmware/log_block/block_map.hpp"
#include "firmware/log_block/plan_runner.hpp"

namespace ssdtlm {

/// The LPNs from `begin` up to `end`.
struct UnitRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// An L2P table that lives in the spare areas (OOB) of the pages that it maps.
///
/// Each logical block's table is cut into pieces. A page is programmed with the piece that covers
/// its LPN, so a piece's current version is in its newest page: its carrier. A logical block's
/// directory points to its carriers. It is in RAM, or else is programmed with every page too, and
/// RAM points to the newest. So RAM has only those root pointers and a cache of pieces.
///
/// A trim has no data to carry the changed piece, and programs a page that holds only the map.
class OobMap {
 public:
  /// Keeps pieces in RAM, cached or not. A thread holds those that it uses, and goes on holding
  /// those that it has changed until its plan has run. So flash has every piece that RAM lacks.
  class Hold {
   public:
    explicit Hold(OobMap& map) : map_(map) {}
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    friend class OobMap;

    void add(std::uint32_t piece);

    OobMap& map_;
    Scratch<std::uint32_t> pieces_;
  };

  /// What has left a victim.
  struct Moved {
    std::uint32_t copies = 0;
    std::uint32_t logical_blocks = 0;
  };

  OobMap(FirmwareContext& context, BlockOrder& order, PlanRunner& runner,
         std::uint32_t logical_blocks, bool directory_in_flash);

  /// The LPNs that share a piece with `unit`; and those that share a root pointer with it.
  [[nodiscard]] UnitRange piece_around(std::uint32_t unit) const;
  [[nodiscard]] UnitRange root_around(std::uint32_t unit) const;

  /// Holds the unit's piece, and caches it. A miss may read flash.
  void look_up(Task& task, Hold& hold, std::uint32_t unit);
  /// Holds all pieces of the range, and reads side by side those that RAM lacks. It caches none.
  void load(Task& task, Hold& hold, UnitRange units);
  void empty_cache();

  // These do not block, and need the pieces to be held. Those that change the map plan the flash
  // operations that go with it, and keep the blocks' counts of valid pages.

  [[nodiscard]] std::optional<FlashPage> locate(std::uint32_t unit) const;
  /// To the next page of `to`.
  void write(MappedBlock& to, Slot slot);
  /// Unmaps LPNs of one piece, and writes that piece to the next page of `to`.
  void unmap(MappedBlock& to, UnitRange units);
  /// Unmaps all that one root pointer covers, which needs no write.
  void unmap_root(UnitRange units);
  /// Moves the victim's valid pages, whose LPNs are in `units`, to the blocks that `next` names.
  Moved evacuate(MappedBlock& victim, UnitRange units, const std::function<MappedBlock&()>& next);

  /// `blocks` are those in use.
  void persist(Archive& archive, const std::deque<MappedBlock*>& blocks);
  /// For a migration: enters a page that is in flash already, and returns what its spare area must
  /// hold. A logical block's pages come under one `hold`, in the order of their programs.
  std::span<const std::uint32_t> adopt(Hold& hold, std::uint32_t unit, BlockPage page);

 private:
  /// One more than a PPN, or zero for none.
  using Pointer = std::uint32_t;

  enum class Level : std::uint8_t { directory, piece };
  enum class State : std::uint8_t { absent, being_read, present };

  /// A piece or a directory that is held or cached.
  struct Table {
    State state = State::absent;
    bool bare_carrier = false;  ///< Of a piece: its carrier holds no data.
    std::uint32_t holders = 0;
    std::vector<Pointer> pointers;
  };

  // A piece goes by its first LPN.
  void acquire(std::uint32_t piece);
  void release(std::uint32_t piece);
  Table& table(Level level, std::uint32_t piece);
  [[nodiscard]] std::uint32_t place_in_directory(std::uint32_t piece) const;
  [[nodiscard]] std::uint32_t root_of(std::uint32_t piece) const;
  [[nodiscard]] Pointer carrier(std::uint32_t piece) const;
  void set_carrier(std::uint32_t piece, Pointer page);
  Pointer& entry(std::uint32_t unit);

  void fetch(Task& task, std::span<const std::uint32_t> pieces);
  void fetch_level(Task& task, Level level, std::span<const std::uint32_t> pieces);
  void make_blank(Level level, Table& table) const;
  /// Takes the table out of a page that has been read.
  void decode(Level level, std::uint32_t piece, const PageRead& read);

  [[nodiscard]] FlashPage page_of(Pointer page) const;
  [[nodiscard]] bool is_in_use(Pointer page) const;
  void note_block(MappedBlock& block);
  /// Both count the page as valid.
  Pointer enter(BlockPage page);
  Pointer append(MappedBlock& block);
  MappedBlock& invalidate(Pointer page);
  void discard(std::uint32_t unit);
  /// Makes `page` the carrier, and returns the words of its spare area, which last until the next
  /// call.
  std::span<const std::uint32_t> carry(std::uint32_t piece, Pointer page);
  void write_bare(MappedBlock& to, std::uint32_t piece);

  FirmwareContext& context_;
  BlockOrder& order_;
  PlanRunner& runner_;
  bool directory_in_flash_;
  std::uint32_t block_pages_;
  std::uint32_t piece_entries_;
  std::uint32_t directory_entries_;
  std::uint32_t cache_size_;

  AddressTable<Pointer> roots_;
  std::vector<MappedBlock*> blocks_;  ///< By erase block.
  std::unordered_map<std::uint32_t, Table> pieces_;
  std::unordered_map<std::uint32_t, Table> directories_;  ///< By logical block.
  std::vector<std::uint32_t> cached_;                     ///< Most recently used first.
  std::vector<Task*> waiters_;  ///< For tables that other threads are reading.
  std::vector<std::uint32_t> words_;
  std::uint64_t& uses_;
  std::uint64_t& hits_;
};

}  // namespace ssdtlm
