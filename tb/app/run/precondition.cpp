#include "tb/app/run/precondition.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include <fmt/format.h>
#include <xxhash.h>

#include "hw/base/random.hpp"
#include "hw/base/settings/former_value.hpp"
#include "hw/base/util/address_table.hpp"
#include "hw/base/util/errors.hpp"
#include "tb/app/run/ageing.hpp"
#include "tb/app/run/zone_filling.hpp"
#include "tb/check/scoreboard/stamps.hpp"
#include "tb/stimulus/host_log/log_layout.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting precondition_mode{
    {.key = "precondition.mode",
     .initial = "footprint",
     .choices = one_of({"footprint", "none", "full", "steady", "workload", "aged"}),
     .description =
         "The drive's state at the start. `footprint`: the pages that the workload will "
         "touch, written once in address order. "
         "`full`: all of `precondition.fill`, in order. `steady`: the state to which "
         "endless uniform random writes lead. `workload`: the state to which the load's own "
         "writes lead from there. `aged`: "
         "`precondition.valid` is written, the workload's pages first, then overwritten "
         "at random up to `precondition.used`. Zones are only ever filled."}};
const ChoiceSetting precondition_method{
    {.key = "precondition.method",
     .initial = "auto",
     .choices = one_of({"auto", "computed", "writes"}),
     .description =
         "How `full` and `steady` are reached, and the start of `workload`: by a function "
         "that takes no time, or by writes through the firmware. `auto` computes wherever "
         "the scheme and its settings allow."}};
const Registration<FormerValue> states_were_written{{"precondition.method", "writes"}};
const CountSetting precondition_passes{
    {.key = "precondition.passes",
     .initial = "auto",
     .min = "1",
     .max = "1000",
     .word = "auto",
     .description = "Ageing by random writes programs the physical pages so many times after the "
                    "first erase. With `auto` it goes on until write amplification has settled."}};
const Registration<FormerValue> ageing_took_one_pass{{"precondition.passes", "1"}};
const NumberSetting precondition_used{
    {.key = "precondition.used",
     .initial = "0.9",
     .min = "0",
     .max = "1",
     .description = "The share of the physical pages that `aged` programs."}};
const NumberSetting precondition_valid{
    {.key = "precondition.valid",
     .initial = "0.398",
     .min = "0",
     .max = "1",
     .description = "The share of the physical pages that `aged` leaves valid."}};
const NumberSetting precondition_fill{
    {.key = "precondition.fill",
     .initial = "1",
     .min = "0",
     .max = "1",
     .description =
         "The share of the drive, from address 0, that `full`, `steady` and `workload` fill; and "
         "of each zoned namespace."}};

/// Long writes spread the cost of a command over many pages.
constexpr std::uint32_t pages_per_write = 16;

class Fill final : public SerialWrites {
 public:
  Fill(std::uint64_t pages, std::uint32_t page_sectors)
      : pages_(pages), page_sectors_(page_sectors) {}

  bool next(Request& request) override {
    if (done_ == pages_) return false;
    const std::uint64_t first = std::exchange(done_, std::min(pages_, done_ + pages_per_write));
    return write(request, first * page_sectors_, (done_ - first) * page_sectors_);
  }

 private:
  std::uint64_t pages_;
  std::uint32_t page_sectors_;
  std::uint64_t done_ = 0;
};

/// A set of logical pages.
class PageSet {
 public:
  static constexpr std::uint64_t word_pages = 64;
  using Word = std::pair<std::uint32_t, std::uint64_t>;  ///< Its number, and a bit for each page.

  explicit PageSet(std::uint64_t pages)
      : words_(static_cast<std::uint32_t>(divide_up(pages, word_pages))) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool contains(std::uint64_t page) const {
    return (words_.get(word_of(page)) & bit_of(page)) != 0;
  }

  void insert(std::uint64_t page) {
    std::uint64_t& word = words_.at(word_of(page));
    size_ += (word & bit_of(page)) == 0 ? 1 : 0;
    word |= bit_of(page);
  }

  /// Adds the pages that the workload reads or writes, until it has `most`.
  void insert_touched(Workload& workload, std::uint32_t page_sectors, std::uint64_t most) {
    constexpr std::size_t batch = 32;  // So that the misses of the cache overlap.
    std::vector<SectorSpan> spans;
    for (bool more = true; more && size_ < most; spans.clear()) {
      for (Request request; more && spans.size() < batch;) {
        more = workload.next(request);
        if (more && (request.op == HostOp::read || request.op == HostOp::write))
          spans.push_back({request.sector, request.sector + request.sectors});
      }
      for (const SectorSpan& span : spans) words_.prefetch(word_of(span.begin / page_sectors));
      for (const auto [begin, end] : spans) {
        for (auto page = begin / page_sectors; page * page_sectors < end && size_ < most; ++page)
          insert(page);
      }
    }
    workload.rewind();
  }

  [[nodiscard]] std::vector<Word> sorted_words() const {
    std::vector<Word> words;
    words_.for_each(
        [&](std::uint32_t word, std::uint64_t bits) { words.emplace_back(word, bits); });
    if (!std::ranges::is_sorted(words)) std::ranges::sort(words);
    return words;
  }

 private:
  static std::uint32_t word_of(std::uint64_t page) {
    return static_cast<std::uint32_t>(page / word_pages);
  }
  static std::uint64_t bit_of(std::uint64_t page) { return std::uint64_t{1} << page % word_pages; }

  AddressTable<std::uint64_t> words_;
  std::uint64_t size_ = 0;
};

class FillSet final : public SerialWrites {
 public:
  FillSet(const PageSet& pages, std::uint32_t page_sectors)
      : page_sectors_(page_sectors), words_(pages.sorted_words()) {}

  bool next(Request& request) override {
    if (done_ == words_.size()) return false;
    auto& [word, bits] = words_[done_];
    const auto first = static_cast<unsigned>(std::countr_zero(bits));
    const auto pages =
        std::min(pages_per_write, static_cast<unsigned>(std::countr_one(bits >> first)));
    bits &= ~(((std::uint64_t{1} << pages) - 1) << first);
    if (bits == 0) ++done_;
    return write(request, (word * PageSet::word_pages + first) * page_sectors_,
                 std::uint64_t{pages} * page_sectors_);
  }

 private:
  std::uint32_t page_sectors_;
  std::vector<PageSet::Word> words_;
  std::size_t done_ = 0;
};

/// Overwrites random stretches of `sectors`, from among the first `stretches` that are `eligible`.
class RandomOverwrite final : public SerialWrites {
 public:
  struct Plan {
    std::uint32_t sectors;
    std::uint64_t stretches;
    std::function<bool(std::uint64_t)> eligible;
    std::function<bool()> done;
  };

  RandomOverwrite(const Settings& settings, Plan plan)
      : plan_(std::move(plan)), random_(settings, "precondition") {}

  bool satisfied() override { return plan_.done(); }

  bool next(Request& request) override {
    // A buffer that holds them all would absorb the writes for ever.
    if (draws_ >= plan_.stretches) {
      draws_ = 0;
      request = {.op = HostOp::flush};
      return true;
    }
    std::uint64_t stretch = 0;
    do {
      stretch = random_.below(plan_.stretches);
      ++draws_;
    } while (!plan_.eligible(stretch));
    return write(request, stretch * plan_.sectors, plan_.sectors);
  }

 private:
  Plan plan_;
  Random random_;
  std::uint64_t draws_ = 0;
};

std::uint64_t share_of_pages(double share, std::uint64_t pages) {
  return static_cast<std::uint64_t>(std::llround(share * static_cast<double>(pages)));
}

std::optional<LogLayout> log_on(const Settings& settings, const DriveModel& drive) {
  return LogLayout::of(settings, drive.namespaces().zones(), drive.geometry().page_size);
}

std::uint64_t conventional_pages(const Settings& settings, const DriveModel& drive) {
  return conventional_bytes(settings, drive) / drive.geometry().page_size;
}

Preconditioning plan_ageing(const Settings& settings, const DriveModel& drive, Load* load) {
  if (drive.namespaces().zones().namespaces != 0) {
    throw InputError(
        "precondition.mode: `aged` counts the pages of a drive without zones; use `full` or "
        "`steady` with precondition.fill");
  }
  const Geometry& geometry = drive.geometry();
  const std::uint64_t exported = drive.capacity() / geometry.page_size;
  const std::uint64_t used = share_of_pages(settings.get(precondition_used), geometry.pages());
  const std::uint64_t valid = share_of_pages(settings.get(precondition_valid), geometry.pages());
  if (valid == 0 || valid > std::min(used, exported)) {
    throw InputError(
        fmt::format("precondition.valid: {} pages must be at least one, and at most the {} of "
                    "precondition.used and the {} that the drive exports",
                    valid, used, exported));
  }
  auto pages = std::make_shared<PageSet>(exported);
  if (load != nullptr) pages->insert_touched(*load, geometry.sectors_per_page(), valid);
  for (std::uint64_t page = 0; pages->size() < valid; ++page) pages->insert(page);

  const auto aged = [used, programs = DataCount(drive, "programs")] { return programs() >= used; };
  Preconditioning plan{.filled_units = valid * geometry.slots_per_page};
  plan.phases.push_back(std::make_unique<FillSet>(*pages, geometry.sectors_per_page()));
  plan.phases.push_back(std::make_unique<RandomOverwrite>(
      settings,
      RandomOverwrite::Plan{geometry.sectors_per_page(), exported,
                            [pages](std::uint64_t page) { return pages->contains(page); }, aged}));
  return plan;
}

std::uint64_t pages_to_fill(const Settings& settings, const DriveModel& drive) {
  return share_of_pages(settings.get(precondition_fill), conventional_pages(settings, drive));
}

StateOrder state_order(std::uint64_t units, bool steady) {
  return {.units = static_cast<std::uint32_t>(units),
          .steady = steady,
          .current_stamp = Stamps::computed(0),
          .outdated_stamp = Stamps::outdated(0),
          .stamp_period = Stamps::period()};
}

std::optional<StateOrder> order_if_computed(const Settings& settings, const DriveModel& drive,
                                            std::uint64_t units) {
  const std::string method = settings.get(precondition_method);
  StateOrder order = state_order(units, starts_steady(settings));
  const bool logged = LogLayout::is_asked_for(settings);
  if (method == "writes") return std::nullopt;
  if (!logged && drive.can_compute(order)) return order;
  if (method == "auto") return std::nullopt;
  if (logged) throw InputError("precondition.method: the host-side log's state has to be written");
  throw InputError(
      "precondition.method: this drive's state cannot be computed. That needs page, dftl, "
      "parallel-dftl or s-ftl and, for the steady state, gc.policy=greedy or fifo, a buffer that "
      "gathers whole programs, and more spare than garbage collection keeps free");
}

std::function<bool()> end_of_ageing(const Settings& settings, const DriveModel& drive) {
  const std::uint64_t pages = settings.get(precondition_passes) * drive.geometry().pages();
  if (pages == 0) return DriftWatch(drive, 2);
  return [pages, programs = DataCount(drive, "programs"), erases = DataCount(drive, "erases"),
          before_erasing = std::uint64_t{0}]() mutable {
    if (erases() == 0) before_erasing = programs();
    return programs() - before_erasing >= pages;
  };
}

Preconditioning plan_filling(const Settings& settings, const DriveModel& drive) {
  const Geometry& geometry = drive.geometry();
  const std::uint64_t pages = pages_to_fill(settings, drive);
  const std::uint64_t units = pages * geometry.slots_per_page;
  if (pages == 0) return {};
  Preconditioning plan{.computed = order_if_computed(settings, drive, units)};
  // Recovery, and the check after it, go through every unit.
  if (!plan.computed || drive.power() != nullptr) plan.filled_units = units;
  if (plan.computed) return plan;
  plan.phases.push_back(std::make_unique<Fill>(pages, geometry.sectors_per_page()));
  if (starts_steady(settings)) {
    const auto log = log_on(settings, drive);
    const std::uint32_t sectors = log ? log->block_sectors : geometry.sectors_per_slot();
    plan.phases.push_back(std::make_unique<RandomOverwrite>(
        settings,
        RandomOverwrite::Plan{sectors, divide_up(pages * geometry.sectors_per_page(), sectors),
                              [](std::uint64_t) { return true; }, end_of_ageing(settings, drive)}));
  }
  return plan;
}

/// Adds sectors that are written, or with another `op` changed.
void add_extent(FirstWrites& all, SectorSpan extent, HostOp op = HostOp::write) {
  if (extent.begin == extent.end) return;
  const std::string text =
      fmt::format("{}-{}{}", extent.begin, extent.end, op == HostOp::write ? "" : " trimmed");
  all.hash = XXH3_64bits_withSeed(text.data(), text.size(), all.hash);
  all.sectors += op == HostOp::write ? extent.end - extent.begin : 0;
}

void add_changes(FirstWrites& all, RequestSource& changes) {
  SectorSpan extent;
  for (Request change; changes.next(change);) {
    const SectorSpan next{change.sector, change.sector + change.sectors};
    if (const PlacementId id = change.placement.id; id != PlacementId{})
      all.hash = XXH3_64bits_withSeed(&id, sizeof id, all.hash + change.sector);
    if (change.op != HostOp::write) {
      add_extent(all, next, change.op);
    } else if (next.begin == extent.end) {
      extent.end = next.end;
    } else {
      add_extent(all, std::exchange(extent, next));
    }
  }
  add_extent(all, extent);
}

Preconditioning plan_conventional(const Settings& settings, const DriveModel& drive, Load* load) {
  const std::string mode = settings.get(precondition_mode);
  if (mode == "none" || (mode == "footprint" && load == nullptr)) return {};
  if (mode == "aged") return plan_ageing(settings, drive, load);
  const Geometry& geometry = drive.geometry();
  const std::uint64_t pages = conventional_pages(settings, drive);
  if (pages == 0) return {};
  Preconditioning plan;
  if (mode == "footprint") {
    PageSet touched(pages);
    touched.insert_touched(*load, geometry.sectors_per_page(), pages);
    plan.phases.push_back(std::make_unique<FillSet>(touched, geometry.sectors_per_page()));
    plan.filled_units = touched.size() * geometry.slots_per_page;
    return plan;
  }
  plan = plan_filling(settings, drive);
  if (mode != "workload") return plan;
  if (load == nullptr)
    throw InputError(
        "precondition.mode: `workload` needs the load in advance, and a platform's is not known");
  plan.phases.push_back(changes_of(*load, &drive));
  // GC moves all that the drive holds, if the load writes at all.
  if (Request change; changes_of(*load, nullptr)->next(change))
    plan.filled_units = pages_to_fill(settings, drive) * geometry.slots_per_page;
  return plan;
}

/// Empty if there are no zones to fill, or the host-side log does that.
std::vector<std::uint32_t> sectors_in_zones(const Settings& settings, const DriveModel& drive,
                                            Load* load) {
  const ZoneLayout& zones = drive.namespaces().zones();
  const std::string mode = settings.get(precondition_mode);
  if (zones.namespaces == 0 || mode == "none" || LogLayout::is_asked_for(settings)) return {};
  if (mode == "footprint") return zones_at_start(zones, std::nullopt, load);
  return zones_at_start(zones, settings.get(precondition_fill), load);
}

void add_zones(Preconditioning& plan, const Settings& settings, const DriveModel& drive,
               Load* load) {
  const ZoneLayout& zones = drive.namespaces().zones();
  std::vector<std::uint32_t> sectors = sectors_in_zones(settings, drive, load);
  for (std::uint32_t zone = 0; zone < sectors.size(); ++zone) {
    const bool computed =
        sectors[zone] == zones.capacity_sectors && settings.get(precondition_method) != "writes";
    if (!computed || drive.power() != nullptr)
      plan.filled_units += sectors[zone] / drive.geometry().sectors_per_slot();
    if (!computed) continue;
    if (!plan.computed) plan.computed = state_order(0, starts_steady(settings));
    plan.computed->full_zones.push_back(zone);
    sectors[zone] = 0;
  }
  if (std::ranges::any_of(sectors, [](std::uint32_t count) { return count != 0; }))
    plan.phases.push_back(writes_to_zones(zones, std::move(sectors)));
}

}  // namespace

std::uint64_t conventional_bytes(const Settings& settings, const DriveModel& drive) {
  const auto log = log_on(settings, drive);
  return log ? log->capacity() : drive.namespaces().conventional_sectors() * sector_size;
}

bool starts_steady(const Settings& settings) {
  const std::string mode = settings.get(precondition_mode);
  return mode == "steady" || mode == "workload";
}

Preconditioning plan_preconditioning(const Settings& settings, const DriveModel& drive,
                                     Load* load) {
  if (load == nullptr && LogLayout::is_asked_for(settings))
    throw InputError("host_log.enabled: the log is the test bench's, and here the host is another");
  Preconditioning plan = plan_conventional(settings, drive, load);
  add_zones(plan, settings, drive, load);
  return plan;
}

FirstWrites first_writes_of(const Settings& settings, const DriveModel& drive, Load& load) {
  const std::string mode = settings.get(precondition_mode);
  FirstWrites all;
  if (mode == "footprint" || mode == "aged") {
    const Preconditioning plan = plan_conventional(settings, drive, &load);
    if (!plan.phases.empty()) add_changes(all, *plan.phases.front());
  }
  if (mode == "full" || starts_steady(settings))
    add_extent(all, {0, pages_to_fill(settings, drive) * drive.geometry().sectors_per_page()});
  if (mode == "workload") add_changes(all, *changes_of(load, nullptr));
  const std::vector<std::uint32_t> sectors = sectors_in_zones(settings, drive, &load);
  for (std::uint32_t zone = 0; zone < sectors.size(); ++zone) {
    const std::uint64_t start = drive.namespaces().zones().start_of(zone);
    add_extent(all, {start, start + sectors[zone]});
  }
  return all;
}

}  // namespace ssdtlm
