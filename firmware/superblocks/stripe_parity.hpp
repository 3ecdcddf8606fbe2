#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "firmware/hal/flash_batch.hpp"
#include "firmware/superblocks/superblock_map.hpp"
#include "hw/base/util/archive.hpp"
#include "hw/protocol/parity.hpp"

namespace ssdtlm {

/// Writes the parity of the stripes, and rebuilds a page from the rest of its stripe. Until its
/// parity is in flash, a stripe has it in RAM.
class StripeParity final : private OpSender {
 public:
  StripeParity(const Environment& environment, Hal& below, const SuperblockMap& map);

  /// The program of that page of a superblock is about to be submitted.
  void add(PageAddress page, const FlashOp& program);
  /// Submits the parity of the stripes that are complete. `now` is when the last page was added.
  void write_complete_stripes(Time now);
  void programmed(PageAddress page, bool slc);
  /// Drops the stripes of that superblock that are not complete.
  void abandon(PageAddress block);
  [[nodiscard]] bool has_open_stripe() const { return !open_.empty(); }

  /// Fills in what the read of that page has lost, unless a second page of the stripe is lost too.
  void rebuild(Task& task, PageAddress page, FlashOp& read);

  void persist(Archive& archive);

 private:
  struct Key {
    PlaneId set{};
    std::uint32_t block = 0;
    std::uint32_t parity_page = 0;

    auto operator<=>(const Key&) const = default;
  };
  struct Stripe {
    bool slc = false;
    std::vector<Parity> sums;  ///< Of each slot of a page.
    /// Of the members so far: the program while it is under way, and then null.
    std::vector<const FlashOp*> programs;
    std::uint32_t under_way = 0;  ///< With the parity's.
    bool closed = false;          ///< Its parity has been submitted.
  };
  using Stripes = std::map<Key, Stripe>;

  [[nodiscard]] Key key_of(PageAddress page, bool slc) const;
  void returned(FlashOp& parity) override;
  void program_ended(Stripes::iterator stripe);
  /// Starts from what RAM holds, and adds reads of the other pages of the stripe.
  void gather(FlashBatch& batch, PageAddress page, const FlashOp& read, std::vector<Parity>& sums);

  Hal& below_;
  const SuperblockMap& map_;
  const Geometry& flash_;
  Stripes open_;
  std::vector<Stripes::iterator> complete_;
  std::map<const FlashOp*, Stripes::iterator> parity_programs_;
  std::uint64_t& rebuilt_;
  std::uint64_t& beyond_repair_;
};

}  // namespace ssdtlm
