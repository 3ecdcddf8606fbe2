#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "hw/base/nand_limits.hpp"
#include "hw/nand/cell_ageing.hpp"
#include "hw/nand/packed_slots.hpp"
#include "hw/protocol/preload.hpp"

namespace ssdtlm {

class Archive;
class SlotArchive;

/// What cells hold that cannot be read.
inline Slot noise_slot() { return {Data::lost(), {.kind = SlotKind::padding}}; }

/// The cells of one die: what they hold, how they wear and fail, and the rules on programming
/// them. A block that was never programmed takes no memory. A die cannot tell stale pages from
/// valid ones, so it keeps both until told to forget them, and packs the blocks that go unused.
class NandArray {
 public:
  /// How a block's cells hold their bits. One that is erased, or half erased, reads in either mode.
  enum class Mode : std::uint8_t { either, native, slc };

  struct Page {
    std::span<const Slot> slots;  ///< None above the block's last programmed page.
    std::uint32_t erases;         ///< Of its block.
    Mode mode = Mode::either;
  };

  NandArray(const HardwareContext& context, DiePosition position);

  /// From here on data ages, reads disturb it, and the die can fail.
  void begin_timed_run();
  /// It takes no program or erase, and what it holds is out of reach.
  [[nodiscard]] bool dead() const { return fails_after_ && context_.event_queue.now() >= dies_at_; }

  /// Only before the first program. The blocks that are then preloaded hold these.
  void set_preloaded_contents(std::shared_ptr<const PreloadedContents> contents) {
    contents_ = std::move(contents);
  }
  void preload(PageAddress address, const Preload& state);

  /// The slots last until the next call. Only those from `first` up to `end` need to be right.
  [[nodiscard]] Page page(PageAddress address, std::uint32_t first = 0, std::uint32_t end = ~0U);
  /// The page is read, which disturbs its block.
  void disturb(PageAddress address) {
    if (ageing_) ageing_->sensed(address);
  }
  /// See Tenure::ageing.
  [[nodiscard]] double ageing(PageAddress address) {
    return ageing_ ? ageing_->error_factor(address) : 1;
  }

  /// Each returns whether it succeeded, and throws a Fault if it breaks a rule.
  bool program(PageAddress address, std::span<const Slot> slots, bool slc = false);
  bool copy_back(PageAddress from, PageAddress to, bool slc = false);
  bool erase(PageAddress address);
  /// Throws a Fault unless the page exists in that mode, and its block is in no other.
  void require_mode(PageAddress address, bool slc);

  /// They spare the simulator's memory: until its erase, what has been programmed there reads as
  /// Data::forgotten().
  void forget_block(PageAddress address);
  void forget_page(PageAddress address);

  /// The program of that page, or the erase of that block, was cut short: it reads as noise, and
  /// takes no program until it is erased.
  void tear_page(PageAddress address);
  void tear_block(PageAddress address);

  void persist(Archive& archive, SlotArchive& slots);
  /// See Archive::amend_oob.
  void amend_oob(PageAddress address, std::span<const std::uint32_t> words);

 private:
  enum class Health : std::uint8_t { good, bad_from_factory, gone_bad };

  struct Block {
    std::vector<Slot> slots;  ///< Up to the last programmed page; skipped pages stay erased.
    std::unique_ptr<PackedSlots> packed;  ///< If set, it stands for `slots`, which is empty.
    std::uint32_t preloaded = 0;          ///< Pages. If there are any, they stand for both.
    std::uint32_t tag = 0;                ///< Of those.
    std::uint32_t erases = 0;
    Health health = Health::good;
    Mode mode = Mode::either;
    bool in_use = false;  ///< Read or programmed since the last round of packing.
    bool bulky = false;   ///< Some slot is more than a run of stamps, and not parity.
  };

  struct Plane {
    std::vector<Block> blocks;
    std::uint32_t gone_bad = 0;
    std::vector<std::uint32_t> holes;  ///< By block; empty until a page is skipped.
  };

  Plane& plane(PageAddress address) { return planes_[geometry_.plane_in_die(address.plane)]; }
  Block& block(PageAddress address);
  Block& unpacked_block(PageAddress address);
  void fill_page(PageAddress address, const Slot& slot);
  void unpack(Block& block) const;
  static Preload preload_of(const Block& block) {
    return {block.erases, block.preloaded, block.tag, block.mode == Mode::slc};
  }
  [[nodiscard]] std::size_t programmed_slots(const Block& block) const;
  void pack_unused_blocks();
  void persist_block(Archive& archive, SlotArchive& slots, Block& held) const;
  void persist_modes(Archive& archive, unsigned version);
  std::uint32_t slc_pages();
  void skip_to(Block& block, PageAddress address);
  bool fails(Block& block, PageAddress address, double rate);
  [[noreturn]] void refuse(const char* what, PageAddress address) const;

  const HardwareContext& context_;
  const Settings& settings_;
  const Geometry& geometry_;
  std::vector<Plane> planes_;
  std::vector<Slot> marked_page_;  ///< The first page of each block that is bad from the factory.
  std::shared_ptr<const PreloadedContents> contents_;
  std::vector<Slot> preloaded_page_;  ///< The last that was asked for.
  FailureRates failure_rates_;
  std::uint32_t most_gone_bad_;
  Random* random_ = nullptr;
  std::unique_ptr<CellAgeing> ageing_;
  std::optional<Time> fails_after_;
  Time dies_at_ = Time::max();
  std::uint32_t copy_back_limit_ = 0;  ///< Read at the first copy-back.
  std::uint32_t slc_pages_ = 0;        ///< Read at the first use of SLC mode.
  std::uint32_t pages_per_program_;
  std::int64_t slots_until_packing_ = 0;
  bool crowded_ = false;  ///< At the last round of packing.

  std::uint64_t& holes_;
  std::uint64_t& unused_pages_erased_;
  std::uint64_t& program_failures_;
  std::uint64_t& erase_failures_;
  std::uint32_t gone_bad_ = 0;
  Signal gone_bad_signal_;
};

}  // namespace ssdtlm
