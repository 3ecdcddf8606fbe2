#include "firmware/core/placement_handles.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <string>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint32_t all_handles = std::numeric_limits<std::uint32_t>::max();

const CountSetting fdp_handles{
    {.key = "fdp.handles",
     .initial = "0",
     .max = "64",
     .description = "The reclaim unit handles of Flexible Data Placement; 0 is none. Each fills a "
                    "superblock of its own in every set of dies, and adds to the write buffer."}};
const CountSetting fdp_persistent_handles{
    {.key = "fdp.persistent_handles",
     .initial = "0",
     .max = "64",
     .word = "all",
     .word_value = all_handles,
     .description = "So many of the last handles are persistently isolated: garbage collection "
                    "keeps the copies of each in superblocks of their own. The others are "
                    "initially isolated, and their copies are mixed."}};

void refuse_what_mixes_handles(const FirmwareContext& context) {
  const Settings& settings = context.settings;
  if (settings.unwatched().holds("host.interface", "sata"))
    throw InputError("fdp.handles: placement is a feature of NVMe, and host.interface is sata");
  if (context.superblocks == nullptr) {
    throw InputError(
        "fdp.handles: a reclaim unit is a superblock, and ftl.superblock_dies is off; set it to "
        "auto");
  }
  if (settings.holds("slc.cache", "on")) {
    throw InputError(
        "fdp.handles: the SLC cache would mix the data of all handles; set slc.cache=off");
  }
  if (settings.holds("gc.copy_to", "current-block")) {
    throw InputError(
        "fdp.handles: under gc.copy_to=current-block the first handle's reclaim unit would get "
        "the copies of the others' data");
  }
}

}  // namespace

std::unique_ptr<PlacementHandles> PlacementHandles::make(FirmwareContext& context) {
  const std::uint32_t handles = context.settings.get32(fdp_handles);
  if (handles == 0) return nullptr;
  refuse_what_mixes_handles(context);
  const std::uint32_t persistent = context.settings.get32(fdp_persistent_handles);
  if (persistent > handles && persistent != all_handles) {
    throw InputError(fmt::format("fdp.persistent_handles: {} are more than the {} of fdp.handles",
                                 persistent, handles));
  }
  const Geometry& geometry = context.geometry;
  context.fdp = {.handles = handles,
                 .persistent_handles = std::min(persistent, handles),
                 .groups = geometry.planes,
                 .unit_bytes = std::uint64_t{geometry.pages_per_block} * geometry.page_size};
  return std::make_unique<PlacementHandles>(context);
}

void PlacementHandles::require_heeded(const FirmwareContext& context) {
  if (context.handles != nullptr || context.settings.get(fdp_handles) == 0) return;
  throw InputError(fmt::format(
      "fdp.handles: `{}`, as it is set up here, decides by itself which data share a block. page, "
      "dftl, parallel-dftl and s-ftl heed handles; for any other, set fdp.handles=0",
      std::get<std::string>(context.settings.value("ftl.scheme"))));
}

PlacementHandles::PlacementHandles(FirmwareContext& context)
    : context_(context),
      layout_(context.fdp),
      slot_bytes_(context.geometry.slot_size),
      field_(context.spare_fields.add(std::bit_width(layout_.handles))) {
  context.handles = this;
  report_totals();
  add_buffers();
  for (std::uint32_t handle = 0; handle < layout_.handles; ++handle)
    add_handle(static_cast<std::uint16_t>(handle));
  // They show the run's writes alone, as they do after a snapshot.
  context.at_start.emplace_back([this] {
    for (const Handle& handle : of_) {
      for (const Signal& signal : {handle.group, handle.unit, handle.pages}) signal.set(0);
    }
  });
}

void PlacementHandles::report_totals() {
  Statistics& statistics = context_.statistics;
  const auto report = [&](const char* name, const char* description, const char* counter,
                          std::uint64_t bytes_each) {
    statistics.derived(name, description, [&statistics, counter, bytes_each](Time) {
      return statistics.count(counter) * bytes_each;
    });
  };
  const Geometry& flash = context_.flash;
  statistics.constant("fdp.reclaim_groups", "The sets of dies.", layout_.groups);
  statistics.constant("fdp.unit_bytes", "What a reclaim unit holds.", layout_.unit_bytes);
  report("fdp.host_bytes_written", "NVMe's HBMW: what the host wrote.", "ftl.bytes_written", 1);
  report("fdp.media_bytes_written", "MBMW: what the dies programmed, for any cause.",
         "flash.programs.total", flash.page_size);
  report("fdp.media_bytes_erased", "MBE: what they erased.", "flash.erases.total",
         std::uint64_t{flash.pages_per_block} * flash.page_size);
}

// With a program unit for each lane, a full buffer always holds a whole one of some lane.
void PlacementHandles::add_buffers() {
  const bool buffered = !context_.settings.holds("buffer.size", "0B");
  const std::uint64_t bytes =
      buffered ? std::uint64_t{lanes()} * context_.program_unit * context_.geometry.page_size : 0;
  context_.scheme_buffer_bytes += bytes;
  context_.statistics.constant("fdp.buffer_bytes", "What the handles add to buffer.size.", bytes);
}

void PlacementHandles::add_handle(std::uint16_t handle) {
  Statistics& statistics = context_.statistics;
  const std::string name = fmt::format("fdp.handles.{}.", handle);
  const auto signal = [&](const char* leaf) {
    return context_.signals.declare({fmt::format("firmware.fdp.handle{}.{}", handle, leaf)});
  };
  of_.push_back(
      {statistics.counter(name + "host_bytes_written", "What the host wrote with this handle."),
       statistics.counter(name + "media_bytes_written", "Its mapping units that were programmed."),
       statistics.counter(name + "media_bytes_moved", "Those of them that were copies."),
       statistics.counter(name + "media_bytes_erased", "Erased units that held only its data."),
       statistics.counter(name + "updates", "Commands that moved it on to a new unit."),
       signal("group"), signal("unit"), signal("pages")});
  for (std::uint32_t group = 0; group < layout_.groups; ++group) {
    statistics.derived(fmt::format("{}groups.{}.available_bytes", name, group),
                       "What its unit in that reclaim group can still take.",
                       [this, id = PlacementId{handle, static_cast<std::uint16_t>(group)}](Time) {
                         return available_bytes(id);
                       });
  }
}

std::uint64_t PlacementHandles::available_bytes(PlacementId id) const {
  const std::uint64_t taken =
      std::uint64_t{units_.pages_written(id)} * context_.geometry.page_size +
      std::uint64_t{buffered_ ? buffered_(id) : 0} * slot_bytes_;
  return layout_.unit_bytes - taken % layout_.unit_bytes;
}

void PlacementHandles::update(Task& task, PlacementId id) {
  ++of_[id.handle].updates;
  for (std::uint32_t group = 0; group < layout_.groups; ++group) {
    if (group_of(id).value_or(group) == group)
      units_.close(task, {id.handle, static_cast<std::uint16_t>(group)});
  }
}

}  // namespace ssdtlm
