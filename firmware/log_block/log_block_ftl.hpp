#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "firmware/core/ftl.hpp"
#include "firmware/log_block/merge_engine.hpp"
#include "firmware/log_block/plan_runner.hpp"

namespace ssdtlm {

/// What a scheme asks of the flash.
struct LogLayout {
  std::uint32_t least_logs = 1;
  /// Logical blocks that take their data blocks together.
  std::uint32_t group = 1;
  /// The part of the usable spare that is logs, unless `ftl.log_fraction` says otherwise.
  double log_share = 1;
  /// Whether RAM holds a page map for each log.
  bool log_maps_in_ram = true;
  /// Makes the pool over that many erase blocks. Without it, blocks are physical ones.
  std::function<std::unique_ptr<BlockPool>(BlockOrder&, std::uint32_t)> make_pool;
};

/// One page that the host writes.
struct PageWrite {
  std::uint32_t block = 0;  ///< The logical one.
  std::uint32_t offset = 0;
  std::uint64_t request_bytes = 0;
  Slot slot;
};

/// What the block and log-block schemes have in common. A scheme says where an update goes, and
/// what is merged to make room for it. It does so without blocking; see BlockOrder.
class LogBlockFtl : public Ftl {
 public:
  /// Refuses a drive on which the layout has no room.
  LogBlockFtl(FirmwareContext& context, const LogLayout& layout);

  void read(Task& task, std::span<Piece> pieces) override;
  void write(Task& task, std::span<Piece> pieces) override;
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override;
  [[nodiscard]] bool merges_blocks() const override { return true; }

  /// A scheme that keeps more from one write to the next must add it.
  void persist(Archive& archive) override;

 protected:
  /// Finds room for a page that cannot go to its data block, and writes it there.
  virtual void update(PageWrite& write) = 0;

  /// A first write goes to the data block if its page can still be programmed, and all else to
  /// `update`.
  virtual void place(PageWrite& write);

  /// Takes whole pages from the host, and returns when they are as safe as the scheme makes them.
  virtual void store(Task& task, std::span<PageWrite> writes);

  /// Where the map has the unit.
  virtual std::optional<FlashPage> locate(std::uint32_t unit);

  /// The newest data of a unit, if the scheme holds that in RAM.
  [[nodiscard]] virtual const Data* buffered(std::uint32_t /*unit*/) const { return nullptr; }

  /// The blocks that are left when all data blocks, all logs and a merge have theirs.
  [[nodiscard]] std::uint32_t blocks_left_over() const;
  void append(MappedBlock& log, PageWrite& write);
  /// Pays for changing so many map entries and for the searches, and runs what has been planned.
  void carry_out(Task& task, std::size_t entries);

  FirmwareContext& context_;
  std::uint32_t data_blocks_;
  BlockOrder order_;
  GoodBlocks good_blocks_;
  PlanRunner runner_;
  std::unique_ptr<BlockPool> pool_;
  BlockMap map_;
  LogPool logs_;
  MergeEngine merges_;

 private:
  /// Fills in the pieces' data.
  void fetch(Task& task, Cause cause, std::span<Piece> pieces);
  void declare_figures(const LogLayout& layout);

  Cost lookup_;
  Cost update_;
  Cost search_;
  std::uint64_t& lookups_;
};

}  // namespace ssdtlm
