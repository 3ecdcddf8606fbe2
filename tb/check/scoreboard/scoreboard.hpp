#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hw/base/util/address_table.hpp"
#include "tb/check/scoreboard/stamps.hpp"
#include "tb/observe/host_request.hpp"

namespace ssdtlm {

class Archive;
class Namespaces;
class ZoneScoreboard;

/// Knows what every sector must hold, and checks every sector of every read. Commands take effect
/// in the order in which the drive fetches them.
class Scoreboard : public tlm::tlm_analysis_if<const tlm::tlm_generic_payload*> {
 public:
  /// It keeps one stamp for each granule that one request wrote whole.
  Scoreboard(const Stamps& stamps, std::uint64_t capacity_sectors, std::uint32_t granule_sectors,
             bool may_lose_sectors);

  /// From now on it also predicts each command's status, and follows the zones. These come after
  /// the `capacity_sectors` that it was made for.
  void model(const Namespaces& namespaces);
  /// Only after that.
  ZoneScoreboard& zones() { return *zones_; }

  /// So many granules from the first on hold what a computed state has, until they are changed.
  void start_from_computed(std::uint32_t granules) { computed_ = granules; }

  /// The drive has fetched a command. A write or trim changes what its sectors must hold, and a
  /// read is told what it must return.
  void fetched(const HostRequest& request);

  /// Throws a Fault if a completed command has returned anything else than it must. Lost sectors
  /// are right only on a drive that may lose some, and in a read that reports an error.
  void check(const HostRequest& request);

  /// What a sector must hold: a stamp, or zero for zeros.
  [[nodiscard]] std::uint64_t stamp_of(std::uint64_t sector) const;
  /// These sectors must hold consecutive stamps from `stamp` on, or zeros if that is zero.
  void assume(std::uint64_t sector, std::uint32_t sectors, std::uint64_t stamp);
  /// The granules that may hold anything but zeros, in no order, and some twice.
  [[nodiscard]] std::vector<std::uint32_t> granules_in_use() const;
  [[nodiscard]] bool in_use(std::uint32_t granule) const { return entry_of(granule) != 0; }
  [[nodiscard]] std::string describe(const Data& sector) const;

  void prefetch(std::uint64_t sector) const {
    if (sector >= capacity_sectors_) return;
    granules_.prefetch(static_cast<std::uint32_t>(sector / granule_sectors_));
  }

  [[nodiscard]] bool may_lose_sectors() const { return may_lose_sectors_; }
  [[nodiscard]] std::uint64_t sectors_checked() const { return sectors_checked_; }
  [[nodiscard]] std::uint64_t sectors_lost() const { return sectors_lost_; }
  [[nodiscard]] std::uint64_t mismatches() const { return mismatches_; }

  /// As runs of sectors with consecutive stamps.
  void persist(Archive& archive);

 private:
  /// TLM's name for any call through an analysis port.
  void write(const tlm::tlm_generic_payload* const& request) override {
    fetched(static_cast<const HostRequest&>(*request));
  }

  [[nodiscard]] std::uint64_t entry_of(std::uint32_t granule) const {
    return resolved(granule, granules_.get(granule));
  }
  [[nodiscard]] std::uint64_t resolved(std::uint32_t granule, std::uint64_t entry) const {
    if (granule >= computed_ || entry > zeroed) return entry;
    return entry == zeroed ? 0 : Stamps::computed(std::uint64_t{granule} * granule_sectors_);
  }
  [[nodiscard]] std::vector<std::uint32_t> changed_granules() const;

  /// Calls `visit(granule, first sector in it, count)` for each granule of the command.
  template <class Visit>
  void for_each_granule(std::uint64_t sector, std::uint32_t sectors, Visit visit) const;
  void store(std::uint32_t granule, std::uint32_t first, std::uint32_t count, std::uint64_t stamp);
  void expect(std::uint32_t granule, std::uint32_t first, std::uint32_t count,
              std::vector<Expectation>& expected) const;
  void expect(const HostRequest& read) const;
  void check_data(const HostRequest& read);
  void check_each_sector(const HostRequest& read);
  void persist_granules(Archive& archive);

  /// The entry for zeros in a granule of the computed state. It is no stamp.
  static constexpr std::uint64_t zeroed = 1;

  const Stamps& stamps_;
  std::uint64_t capacity_sectors_;
  std::uint32_t granule_sectors_;
  bool may_lose_sectors_;
  /// The stamp of the first sector, zero for what it held at the start, or a flagged place in
  /// `mixed_`.
  AddressTable<std::uint64_t> granules_;
  std::uint32_t computed_ = 0;
  std::vector<std::uint64_t> mixed_;  ///< A stamp for each sector of the granules that need it.
  std::vector<std::uint64_t> free_mixed_;
  std::shared_ptr<ZoneScoreboard> zones_;
  std::uint64_t sectors_checked_ = 0;
  std::uint64_t sectors_lost_ = 0;
  std::uint64_t mismatches_ = 0;
};

}  // namespace ssdtlm
