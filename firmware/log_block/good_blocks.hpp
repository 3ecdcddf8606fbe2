#pragma once

#include <cstdint>
#include <vector>

#include "firmware/hal/flash_batch.hpp"
#include "firmware/log_block/block_order.hpp"

namespace ssdtlm {

/// Shows a scheme flash without bad blocks. The last blocks of each plane are set aside, and one of
/// them stands in for each block of that plane that is or goes bad, so stripes stay whole.
class GoodBlocks {
 public:
  explicit GoodBlocks(FirmwareContext& context);

  /// The erase blocks that a scheme can use: the same number in each plane.
  [[nodiscard]] std::uint32_t count() const { return per_plane_ * context_.geometry.planes; }

  [[nodiscard]] PageAddress address(FlashPage at) const;

  /// Notes a program or erase that has succeeded.
  void changed(const PlannedStep& step);

  /// Puts another block in the place of one that has failed, with the pages that it holds.
  void replace(Task& task, std::uint32_t block);

  void persist(Archive& archive);

 private:
  void avoid_factory_bad_blocks();
  std::uint32_t take_stand_in(PlaneId plane);
  void run(Task& task, FlashBatch& batch) const;

  FirmwareContext& context_;
  Cost flash_op_;
  std::uint32_t per_plane_ = 0;
  std::vector<std::vector<std::uint32_t>> unused_;  ///< Stand-ins, by plane.
  AddressTable<std::uint32_t> stand_in_;            ///< Zero for a block that is itself.
  std::vector<bool> programmed_;                    ///< By page; empty if nothing can fail.
  std::uint64_t& replaced_;
};

}  // namespace ssdtlm
