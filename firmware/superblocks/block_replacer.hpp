#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "firmware/hal/hal_layer.hpp"
#include "firmware/superblocks/bad_block_table.hpp"

namespace ssdtlm {

/// The bad-block manager: it shows a flash with fewer blocks, none of which is bad or fails.
///
/// It skips the blocks that are bad from the factory. When a program or erase fails, a stand-in of
/// the same plane gets a copy of what the block holds, and the operation is repeated there. Only
/// the failure of a whole die passes up.
class BlockReplacer final : public HalLayer {
 public:
  /// Whether any block can be bad.
  static bool needed(const Settings& settings, const Geometry& geometry);
  /// Those that it shows. Throws an InputError if it cannot work on that flash.
  static std::uint32_t blocks_per_plane(const Settings& settings, const Geometry& geometry);

  BlockReplacer(const Environment& physical, Hal& below);

  /// Reads the makers' marks and its own tables: at the first boot, and first thing in a recovery.
  void boot(Task& task);

  /// Whether `physical` can change.
  [[nodiscard]] bool has_stand_ins() const { return shape_.pool != 0; }
  /// After `boot`.
  [[nodiscard]] PageAddress physical(PageAddress at) const {
    return {at.plane, planes_[raw(at.plane)].table.physical(at.block), at.page};
  }

  void submit(FlashOp& op) override;
  void forget_block(PageAddress block) override { below_.forget_block(physical(block)); }
  void forget_page(PageAddress page) override { below_.forget_page(physical(page)); }
  void set_preloaded_contents(const std::shared_ptr<const PreloadedContents>& contents) override {
    below_.set_preloaded_contents(contents);
  }
  void preload(PageAddress block, const Preload& state) override {
    below_.preload(physical(block), state);
  }

  /// After `boot`.
  void persist(Archive& archive);

 private:
  /// An operation in this layer's hands, with what it was given as.
  struct Ticket final : OpSender {
    explicit Ticket(BlockReplacer& replacer) : owner(replacer) {}
    void returned(FlashOp& /*op*/) override { owner.returned(*this); }

    BlockReplacer& owner;
    FlashOp* op = nullptr;
    OpSender* sender = nullptr;
    PageAddress address;
    PageAddress source;
    Cause cause = Cause::host;
    std::uint64_t number = 0;  ///< In the order of submission.
    bool changing = false;     ///< A program or erase that is with the hardware.
  };

  struct Plane {
    BadBlockTable table;
    std::vector<Ticket*> failed;
    bool has_thread = false;
    std::optional<std::uint32_t> mending;  ///< The block whose programs and erases are held back.
    std::deque<Ticket*> held;
    Task* mender = nullptr;  ///< While it waits for those that are under way.
  };

  void pass_down(Ticket& ticket);
  void returned(Ticket& ticket);
  void pass_up(Ticket& ticket);
  void mend(Task& task, Plane& plane);
  void hold_failed_operations(Task& task, Plane& plane, PageAddress block);
  BadBlockTable::Outcome copy(Task& task, PageAddress end, PageAddress to, bool slc);
  void release_held_operations(Task& task, Plane& plane, bool replaced);

  Environment physical_;
  BadBlockTable::Shape shape_;
  std::vector<Plane> planes_;
  std::deque<Ticket> tickets_;
  std::vector<Ticket*> idle_tickets_;
  std::uint64_t submitted_ = 0;
  std::uint64_t& programs_repeated_;
};

}  // namespace ssdtlm
