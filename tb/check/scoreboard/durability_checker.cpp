#include "tb/check/scoreboard/durability_checker.hpp"

#include <algorithm>
#include <iterator>

#include "hw/base/util/archive.hpp"
#include "hw/base/util/errors.hpp"
#include "tb/check/scoreboard/stamps_of_data.hpp"

namespace ssdtlm {
namespace {

/// Stands for the flush that the capacitor powers.
constexpr std::uint64_t capacitor_flush = no_request;

/// Whether the drive declares a volatile write cache.
bool has_write_buffer(const Statistics& statistics) {
  const auto size =
      std::ranges::find(statistics.figures(), "buffer.size_bytes", &Statistics::Figure::name);
  return std::get<std::uint64_t>(size->read({})) != 0;
}

}  // namespace

DurabilityChecker::DurabilityChecker(DriveModel& drive, const Stamps& stamps,
                                     Scoreboard& scoreboard)
    : drive_(drive),
      hardware_(drive.hardware()),
      stamps_(stamps),
      scoreboard_(scoreboard),
      unit_sectors_(drive.geometry().sectors_per_slot()),
      buffered_(has_write_buffer(drive.statistics())),
      keeps_trims_(!drive.settings().holds("ftl.recovery", "oob-only")),
      wear_(*drive.power(), drive.geometry()),
      zones_(stamps, scoreboard, unit_sectors_),
      durable_(stamps, drive.namespaces().conventional_sectors(), unit_sectors_, false),
      once_used_(
          static_cast<std::uint32_t>(drive.namespaces().conventional_sectors() / unit_sectors_)) {
  drive.hardware().fetches.bind(*this);
  drive.power()->observe(*this);
}

void DurabilityChecker::start_from_computed(std::uint32_t units) {
  durable_.start_from_computed(units);
  zones_.restart();
}

void DurabilityChecker::fetched(const HostRequest& request) {
  if (failed_ || request.op == HostOp::read || is_refusal(request.predicted.status)) return;
  if (request.op == HostOp::flush) {
    outstanding_[request.id] = completions_;
    wear_.flush_began(request.id);
    return;
  }
  outstanding_[request.id] = first_change_ + changes_.size();
  const std::uint64_t sector = request.drive_sector;
  if (drive_.namespaces().zones().holds(sector))
    return changes_.push_back({0, 0, 0, false, zones_.fetched(request)});
  if (request.op != HostOp::write) return changes_.push_back({sector, 0, request.sectors});
  for_each_run(request, [&](std::uint32_t first, std::uint32_t sectors, std::uint64_t stamp) {
    changes_.push_back({sector + first, stamp, sectors});
    changes_.back().continued = first + sectors != request.sectors;
  });
}

void DurabilityChecker::completed(const HostRequest& request) {
  const auto noted = outstanding_.extract(request.id);
  if (noted.empty()) return;
  if (request.op == HostOp::flush) {
    wear_.flush_ended(request.id);
    return make_durable(noted.mapped());
  }
  if (request.op == HostOp::zone) return make_change_durable(noted.mapped());
  // Preconditioning ends with a flush. A trim needs one even on a drive without a buffer, unless it
  // promises nothing.
  if (request.op == HostOp::write ? !buffered_ || request.fua || hardware_.untimed : !keeps_trims_)
    return make_change_durable(noted.mapped());
  volatile_.push_back({completions_++, noted.mapped()});
}

void DurabilityChecker::make_durable(std::uint64_t completions) {
  for (; !volatile_.empty() && volatile_.front().number < completions; volatile_.pop_front())
    make_change_durable(volatile_.front().change);
}

void DurabilityChecker::make_change_durable(std::uint64_t change) {
  for (bool more = true; more; ++change) {
    Change& kept = changes_[change - first_change_];
    kept.durable = true;
    for (const ZoneDurability::Promise& promise : kept.promises) zones_.make_durable(promise);
    more = kept.continued;
  }
  for (; !changes_.empty() && changes_.front().durable; changes_.pop_front(), ++first_change_)
    apply(changes_.front());
}

void DurabilityChecker::apply(const Change& change) {
  const std::uint64_t end = divide_up(change.sector + change.sectors, unit_sectors_);
  for (auto unit = static_cast<std::uint32_t>(change.sector / unit_sectors_); unit < end; ++unit) {
    if (change.stamp == 0 && durable_.in_use(unit)) once_used_.at(unit) = 1;
  }
  const bool fleeting = change.stamp == 0 && !keeps_trims_;
  durable_.assume(change.sector, change.sectors,
                  fleeting ? Stamps::unused(change.sector) : change.stamp);
}

void DurabilityChecker::power_failed() {
  failed_ = true;
  completions_at_failure_ = completions_;
  wear_.flush_began(capacitor_flush);
}

void DurabilityChecker::buffer_saved() {
  wear_.flush_ended(capacitor_flush);
  make_durable(completions_at_failure_);
}

std::vector<std::uint32_t> DurabilityChecker::units_to_check() {
  std::vector<std::uint32_t> units = durable_.granules_in_use();
  once_used_.for_each([&](std::uint32_t unit, std::uint8_t) { units.push_back(unit); });
  // The scoreboard has also heard of commands that were fetched in vain.
  std::ranges::copy(scoreboard_.granules_in_use(), std::back_inserter(units));
  for (const Change& change : changes_) {
    const std::uint64_t end = divide_up(change.sector + change.sectors, unit_sectors_);
    for (auto unit = static_cast<std::uint32_t>(change.sector / unit_sectors_); unit < end; ++unit)
      changes_of_unit_[unit].push_back(&change);
  }
  for (const auto& [unit, changes] : changes_of_unit_) units.push_back(unit);
  std::ranges::sort(units);
  units.erase(std::ranges::unique(units).begin(), units.end());
  zones_.recovered(drive_.zones(), units);
  return units;
}

void DurabilityChecker::check(std::uint32_t unit, const Data& data) {
  const std::uint64_t first = std::uint64_t{unit} * unit_sectors_;
  if (drive_.namespaces().zones().holds(first)) return zones_.check(unit, data);
  static const std::vector<const Change*> none;
  const auto changed = changes_of_unit_.find(unit);
  if (changed != changes_of_unit_.end()) once_used_.at(unit) = 1;
  for (std::uint32_t sector = 0; sector < unit_sectors_; ++sector) {
    check_sector(first + sector, data.slice(sector, 1),
                 changed == changes_of_unit_.end() ? none : changed->second);
  }
}

void DurabilityChecker::check_sector(std::uint64_t sector, const Data& found,
                                     const std::vector<const Change*>& changes) {
  const std::uint64_t stamp = stamp_in(found);
  std::uint64_t durable = durable_.stamp_of(sector);
  bool later = false;
  bool trimmed = false;  // By a trim that is not durable, which can bring back any old value.
  bool rewritten = false;
  for (const Change* change : changes) {
    if (sector - change->sector >= change->sectors) continue;
    const bool trim = change->stamp == 0;
    const std::uint64_t value = trim ? 0 : change->stamp + (sector - change->sector);
    if (change->durable) durable = value;
    later = stamp == value || (later && !change->durable);
    trimmed = trim ? !(change->durable && keeps_trims_) : trimmed && !change->durable;
    rewritten = !trim && (stamp == value || rewritten);
  }
  trimmed |= durable == Stamps::unused(sector);
  const bool lost = found.has_lost_sectors();
  // Real bytes do not tell for which sector they were written.
  const bool once_its_own =
      stamp == 0 || Stamps::is_for(stamp, sector) || found.shared_bytes() != nullptr;
  if (lost ? !scoreboard_.may_lose_sectors()
           : stamp != durable && !later && !(trimmed && once_its_own)) {
    throw Fault(fmt::format(
        "lost in a power cut: sector {} must hold {} or something later, and holds {}", sector,
        durable == Stamps::unused(sector) ? "zeros, an earlier value" : stamps_.describe(durable),
        lost ? "nothing readable" : scoreboard_.describe(found)));
  }
  // Such a trim that has survived this cut can still be undone by the next.
  const std::uint64_t now_durable =
      lost || (trimmed && !rewritten) ? Stamps::unused(sector) : stamp;
  if (durable_.stamp_of(sector) != now_durable) durable_.assume(sector, 1, now_durable);
  if (!lost && scoreboard_.stamp_of(sector) != stamp) scoreboard_.assume(sector, 1, stamp);
}

void DurabilityChecker::checked() {
  wear_.check();
  zones_.checked();
  changes_of_unit_.clear();
  changes_.clear();
  outstanding_.clear();
  volatile_.clear();
  failed_ = false;
}

void DurabilityChecker::persist(Archive& archive) {
  archive.require(changes_.empty(), "writes are not yet durable");
  archive(durable_);
  if (archive.restoring()) zones_.restart();
}

}  // namespace ssdtlm
