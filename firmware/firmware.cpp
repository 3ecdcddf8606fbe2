#include "firmware/firmware.hpp"

#include <utility>

#include <fmt/format.h>

#include "firmware/buffer/read_cache.hpp"
#include "firmware/buffer/write_buffer.hpp"
#include "firmware/computed/computed_state.hpp"
#include "firmware/core/placement_handles.hpp"
#include "firmware/core/ram_budget.hpp"
#include "firmware/hal/scratch.hpp"
#include "firmware/recovery/recovery_setting.hpp"
#include "firmware/superblocks/block_replacer.hpp"
#include "firmware/superblocks/superblocks.hpp"
#include "firmware/zones/zoned_ftl.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting ftl_scheme{
    {.key = "ftl.scheme",
     .initial = "page",
     .choices = Registry<FtlFactory>::names,
     .description = "The flash translation layer; see `ssdtlm list ftl`."}};

std::unique_ptr<Ftl> make_scheme(FirmwareContext& context) {
  auto scheme = Registry<FtlFactory>::find(context.settings.get(ftl_scheme)).make(context);
  close_ram_budget(context);
  return with_write_buffer(context, std::move(scheme));
}

}  // namespace

Firmware::Firmware(const Environment& environment, Hal& hal)
    : settings_(environment.settings.watched(consulted_)),
      environment_{settings_, environment.geometry, environment.statistics, environment.signals,
                   environment.random},
      hal_(hal),
      relay_(environment.signals) {
  build(environment.signals);
  wear_.emplace(*context_);
  if (!prepares_for_recovery(settings_) || ftl_->can_recover()) return;
  throw InputError(fmt::format(
      "ftl.scheme: `{}`, as it is set up here, cannot recover from a power cut: nothing rebuilds "
      "its tables from what is in the dies. page, dftl, parallel-dftl, s-ftl and, with its map in "
      "RAM and units of up to 64KiB, across can",
      environment.settings.get(ftl_scheme)));
}

Firmware::~Firmware() = default;

void Firmware::build(Signals& signals) {
  const Environment environment{settings_, environment_.geometry, environment_.statistics, signals,
                                environment_.random};
  if (const auto shape = SuperblockShape::of(settings_, environment.geometry)) {
    build_superblocks(environment, *shape);
  } else if (zoned_namespaces(settings_) != 0) {
    throw InputError("zns.namespaces: it needs superblocks, and ftl.superblock_dies is off");
  } else {
    context_.emplace(environment, hal_);
  }
  context_->computed = computed_.get();
  ftl_ = make_ftl();
  PlacementHandles::require_heeded(*context_);
  dispatcher_.emplace(*context_, *ftl_, locks_, zones_);
  if (last_command_issued_) context_->idle.last_command_issued();
}

void Firmware::build_superblocks(const Environment& environment, const SuperblockShape& shape) {
  const Geometry& flash = environment.geometry;
  if (BlockReplacer::needed(settings_, flash))
    replacer_ = std::make_unique<BlockReplacer>(environment, hal_);
  const std::uint32_t blocks = BlockReplacer::blocks_per_plane(settings_, flash);
  const auto conventional = static_cast<std::uint32_t>(conventional_share(settings_, blocks));
  superblocks_ = std::make_unique<Superblocks>(environment, hal_, replacer_.get(), shape,
                                               std::max(conventional, 1U), blocks - conventional);
  context_.emplace(environment, superblocks_->map().seen(), *superblocks_);
  context_->superblocks = superblocks_.get();
  context_->program_unit = superblocks_->map().layout(false).unit();
  context_->word_line = shape.word_line;
  context_->reserved_dies = shape.reserved_dies(context_->units, flash.slots_per_page);
}

std::unique_ptr<Ftl> Firmware::make_ftl() {
  FirmwareContext& context = *context_;
  const auto conventional = [&] { return with_read_cache(context, make_scheme(context), locks_); };
  if (zoned_namespaces(settings_) == 0) return conventional();
  const std::uint32_t page_slots = context.flash.slots_per_page;
  context.units = static_cast<std::uint32_t>(
      conventional_share(settings_, context.units / page_slots) * page_slots);
  const std::uint32_t end = BlockReplacer::blocks_per_plane(settings_, context.flash);
  auto zones = std::make_unique<ZonedFtl>(context, end - superblocks_->zone_blocks(), end);
  zones->join(zoned_namespaces(settings_) == namespace_count(settings_) ? nullptr : conventional());
  zones_ = zones.get();
  return zones;
}

Namespaces Firmware::namespaces() const {
  const Geometry& flash = environment_.geometry;
  const ZoneLayout zones = zones_ == nullptr ? ZoneLayout{} : zones_->layout();
  return {settings_.unwatched(),
          std::uint64_t{context_->units} * flash.sectors_per_slot() + zones.sectors(),
          flash.sectors_per_page(), zones, context_->fdp};
}

std::vector<ZoneDescriptor> Firmware::zones() const {
  return zones_ == nullptr ? std::vector<ZoneDescriptor>() : zones_->zones();
}

bool Firmware::has_open_stripe() const { return superblocks_ && superblocks_->has_open_stripe(); }

void Firmware::last_command_issued() {
  last_command_issued_ = true;
  context_->idle.last_command_issued();
}

void Firmware::drain(std::function<void()> done) {
  dispatcher_->power_failed();
  hal_.start({TrafficClass::host_write, "drain"}, [this, done = std::move(done)](Task& task) {
    ftl_->flush(task);
    done();
  });
}

void Firmware::drain_data() {
  hal_.start({TrafficClass::host_write, "drain"}, [this](Task& task) {
    context_->draining_data = true;
    ftl_->flush(task);
    context_->draining_data = false;
  });
}

void Firmware::go_cold() {
  hal_.start({TrafficClass::host_write, "going cold"}, [this](Task& task) {
    ftl_->flush(task);
    ftl_->go_cold(task);
  });
}

void Firmware::begin_preconditioning() {
  context_->idle.suspend(true);
  hal_.start({TrafficClass::map, "booting"}, [this](Task& task) {
    if (replacer_) replacer_->boot(task);
    context_->factory_bad.scan(hal_, task);
  });
}

void Firmware::end_preconditioning() {
  context_->idle.suspend(false);
  for (const auto& handler : context_->at_start) handler();
}

void Firmware::make_computed_state(const StateOrder& order) {
  computed_ = std::make_shared<ComputedState>(context_->geometry, order);
  context_->computed = computed_.get();
  context_->hal.set_preloaded_contents(computed_);
}

void Firmware::compute(const StateOrder& order) {
  if (order.units != 0) {
    make_computed_state(order);
    ftl_->compute();
  }
  if (zones_ != nullptr) zones_->compute_zones(order, computed_);
}

void Firmware::lose_ram() {
  // What the results say of the start of the run stays true.
  Statistics& statistics = environment_.statistics;
  std::vector<std::pair<const Statistics::Figure*, Statistics::Value>> at_start;
  for (const Statistics::Figure& figure : statistics.figures()) {
    if (figure.name.starts_with("space.at_start.")) at_start.emplace_back(&figure, figure.read({}));
  }
  dispatcher_.reset();
  ftl_.reset();
  context_.reset();
  superblocks_.reset();
  replacer_.reset();
  build(relay_.fresh());
  relay_.connect();
  for (const auto& [figure, value] : at_start)
    statistics.derived(figure->name, figure->description, [kept = value](Time) { return kept; });
}

void Firmware::recover(std::function<void()> done) {
  hal_.start({TrafficClass::map, "recovery"}, [this, done = std::move(done)](Task& task) {
    if (replacer_) replacer_->boot(task);
    ftl_->recover(task);
    task.settle();
    done();
  });
}

void Firmware::read_back(std::vector<std::uint32_t> units, std::function<void(const Piece&)> see,
                         std::function<void()> done) {
  hal_.start({TrafficClass::host_read, "reading back"}, [this, units = std::move(units),
                                                         see = std::move(see),
                                                         done = std::move(done)](Task& task) {
    constexpr std::size_t at_once = 16;
    for (std::size_t next = 0; next < units.size();) {
      Scratch<Piece> pieces;
      while (next < units.size() && pieces.size() < at_once)
        pieces.push_back({LogicalUnit{units[next++]}, 0, context_->geometry.sectors_per_slot()});
      ftl_->read(task, pieces.all());
      for (const Piece& piece : pieces) see(piece);
    }
    ftl_->go_cold(task);
    task.settle();
    done();
  });
}

void Firmware::persist(Archive& archive) {
  bool computed = computed_ != nullptr;
  if (archive.section("firmware", 2) > 1) archive(computed);
  if (computed) {
    if (archive.restoring()) make_computed_state({});
    archive(*computed_);
  }
  archive(context_->host_writes, *wear_, *ftl_);
  if (superblocks_) archive(*superblocks_);
  if (replacer_) archive(*replacer_);
  if (zones_ != nullptr) zones_->persist_zones(archive, computed_);
}

}  // namespace ssdtlm
