#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "firmware/hal/hal_layer.hpp"
#include "firmware/superblocks/stripe_parity.hpp"

namespace ssdtlm {

class BlockReplacer;

/// Shows a scheme superblocks in place of blocks; see SuperblockMap. It gathers pages into program
/// units, and keeps the parity. The pages of a superblock must come in order, and none is sent on
/// until its program unit is whole.
///
/// Its blocks do not change at one moment, so a superblock's first page speaks for it after a power
/// cut. No other program is reported done before that one, and its die is erased before the others.
/// A superblock whose first page cannot be read therefore holds nothing that counts.
class Superblocks final : public HalLayer {
 public:
  /// A flash that can have bad blocks is reached through `replacer`, which is otherwise null. The
  /// scheme sees the first `blocks` of each set, and `zone_blocks` more follow them.
  Superblocks(const Environment& environment, Hal& below, BlockReplacer* replacer,
              const SuperblockShape& shape, std::uint32_t blocks, std::uint32_t zone_blocks);

  [[nodiscard]] std::uint32_t zone_blocks() const { return zone_blocks_; }

  [[nodiscard]] const SuperblockMap& map() const { return map_; }

  [[nodiscard]] bool has_open_stripe() const { return parity_ && parity_->has_open_stripe(); }

  void submit(FlashOp& op) override;
  void forget_block(PageAddress block) override;
  void forget_page(PageAddress page) override;
  void set_preloaded_contents(const std::shared_ptr<const PreloadedContents>& contents) override;
  /// Only whole rows can be, so that no stripe is open.
  void preload(PageAddress block, const Preload& state) override;

  /// Erases the superblock's blocks on `count` of its dies. Those from 0 on come first.
  void erase(Task& task, Cause cause, PageAddress block, std::uint32_t first, std::uint32_t count);

  /// No more of it will be programmed before it is erased, and none of it is under way.
  void abandon_stripes(PageAddress block);

  /// Whether a superblock always has the same blocks, none being replaced.
  [[nodiscard]] bool keeps_its_blocks() const;
  /// The address in the dies of a superblock's first block.
  [[nodiscard]] PageAddress first_block(PageAddress block) const;

  void persist(Archive& archive);

 private:
  /// Stands in for the sender of an operation that has been passed on.
  struct Relay final : OpSender {
    explicit Relay(Superblocks& owner) : layer(owner) {}
    void returned(FlashOp& op) override { layer.returned(*this, op); }

    Superblocks& layer;
    OpSender* sender = nullptr;
    PageAddress address;
  };
  /// A superblock that has programs here.
  struct Open {
    std::uint32_t block = 0;
    bool anchored = true;         ///< Its first page is programmed.
    std::vector<FlashOp*> unit;   ///< Those that wait for the rest of their program unit.
    std::vector<FlashOp*> early;  ///< Those that have ended before the first page.
  };

  void pass_on(FlashOp& op);
  void returned(Relay& relay, FlashOp& op);
  void program(FlashOp& op);
  void programmed(FlashOp& op);
  void read_ended(FlashOp& op);
  /// Runs `work` for the operation in a thread, and then returns it to its sender.
  void serve(FlashOp& op, const char* duty, std::function<void(Task&)> work);
  Open& open(PageAddress block);

  const BlockReplacer* replacer_;
  std::uint32_t zone_blocks_;
  SuperblockMap map_;
  std::optional<StripeParity> parity_;
  std::vector<std::vector<Open>> open_;  ///< By set.
  std::vector<FlashOp*> leaving_;
  std::deque<Relay> relays_;
  std::vector<Relay*> unused_relays_;
};

}  // namespace ssdtlm
