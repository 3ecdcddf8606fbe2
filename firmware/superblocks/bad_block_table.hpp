#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "firmware/hal/flash_batch.hpp"
#include "hw/base/environment.hpp"
#include "hw/base/util/archive.hpp"

namespace ssdtlm {

/// One plane's bad-block table (BBT): the physical block behind each block that is shown.
///
/// The good blocks beyond those are a pool: one for each that may fail, and one for a log of the
/// table's versions. A failure takes one block from the pool, wherever it strikes. So while one is
/// being mended a block is free, and a full log can move there first.
class BadBlockTable {
 public:
  struct Shape {
    Shape(const Settings& settings, const Geometry& geometry);

    std::uint32_t pool;
    std::uint32_t shown;
    std::uint32_t program_unit;
  };

  /// How some operations have ended.
  enum class Outcome : std::uint8_t { done, block_failed, die_failed };
  static Outcome run(FlashBatch& batch);

  /// With no block replaced yet. `marked` are bad from the factory, in ascending order.
  BadBlockTable(const Environment& physical, const Shape& shape, Hal& hal, PlaneId plane,
                const std::vector<std::uint32_t>& marked);

  [[nodiscard]] std::uint32_t physical(std::uint32_t block) const { return physical_[block]; }
  [[nodiscard]] PageAddress pool_block(std::uint32_t index) const { return {plane_, pool_[index]}; }

  /// Whether that read has found a version of a table.
  static bool holds_table(const FlashOp& read);
  /// At a boot, for each block of the pool whose first page does: takes over any newer version.
  void read_log(Task& task, std::uint32_t index);

  /// Erases a stand-in, has `fill` program it, and makes it that block, in flash too. False if the
  /// die has failed meanwhile.
  bool replace(Task& task, std::uint32_t block, const std::function<Outcome(PageAddress)>& fill);

  void persist(Archive& archive);

 private:
  /// What a block of the pool is used for, if it stands in for none. The log's is `unused`.
  static constexpr std::uint32_t unused = ~std::uint32_t{0};
  static constexpr std::uint32_t gone_bad = unused - 1;
  static constexpr std::uint32_t no_log = ~std::uint32_t{0};

  /// A block of the pool, erased; nothing if the die has failed.
  std::optional<std::uint32_t> take_erased(Task& task);
  void retire(std::uint32_t index);
  bool save(Task& task);
  Outcome program_table(Task& task, PageAddress first);
  void read_table(Task& task, PageAddress page);
  void follow_uses();

  const Geometry& geometry_;
  const Shape& shape_;
  Hal& hal_;
  PlaneId plane_;
  std::vector<std::uint32_t> physical_;
  std::vector<std::uint32_t> pool_;
  std::vector<std::uint32_t> uses_;  ///< Of the pool's blocks. This is what the log holds.
  std::uint64_t version_ = 0;
  std::uint32_t log_ = no_log;  ///< In the pool.
  std::uint32_t log_pages_ = 0;
  std::uint64_t& retired_;
};

}  // namespace ssdtlm
