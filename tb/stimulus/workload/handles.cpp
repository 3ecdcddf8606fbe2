#include "tb/stimulus/workload/handles.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

const CountSetting workload_placement_handle{
    {.key = "workload.placement_handle",
     .initial = "0",
     .max = "127",
     .description = "The placement handle that the writes of the generator or of a trace name."}};
const CountSetting workload_reclaim_group{
    {.key = "workload.reclaim_group",
     .initial = "any",
     .max = "65534",
     .word = "any",
     .word_value = PlacementId::any_group,
     .description = "The reclaim group that they name; with any the drive chooses."}};
const TextSetting workload_handle_ranges{
    {.key = "workload.handle_ranges",
     .description = "Addresses in the namespace, such as `64MiB,1GiB`, at each of which writes "
                    "begin to name the next handle after `workload.placement_handle`."}};

/// In sectors.
std::vector<std::uint64_t> range_starts(const Settings& settings, const DriveShape& space) {
  const std::string text = settings.get(workload_handle_ranges);
  std::vector<std::uint64_t> starts;
  if (text.empty()) return starts;
  try {
    for (const std::string_view part : split(text, ',')) {
      const std::uint64_t bytes = shrunk(parse_quantity(trim(part), Dimension::size), space);
      if (bytes >= space.capacity) {
        throw InputError(fmt::format("{} is not within the {} of the namespace", quote(part),
                                     readable_size(space.capacity)));
      }
      if (bytes / sector_size <= (starts.empty() ? 0 : starts.back()))
        throw InputError("the addresses must be above zero, and rise");
      starts.push_back(bytes / sector_size);
    }
  } catch (const InputError& error) {
    throw InputError(workload_handle_ranges.key() + ": " + error.what());
  }
  return starts;
}

void require_handles(PlacementId first, std::size_t ranges, const DriveShape& space) {
  const FdpLayout& fdp = space.fdp;
  const std::size_t last = first.handle + ranges;
  const bool lacks_handle = last != 0 && last >= fdp.handles;
  if (!lacks_handle && fdp.knows(first)) return;
  const std::string& key = !lacks_handle ? workload_reclaim_group.key()
                           : ranges != 0 ? workload_handle_ranges.key()
                                         : workload_placement_handle.key();
  if (space.zones.namespaces != 0) {
    throw InputError(key +
                     ": a zoned namespace has no placement handles, unless the load goes through "
                     "the host-side log (host_log.enabled, host_log.handles)");
  }
  throw InputError(
      fmt::format("{}: the load names {} {}, counted from 0, and there are {} ({})", key,
                  lacks_handle ? "handle" : "reclaim group", lacks_handle ? last : first.group,
                  lacks_handle ? fdp.handles : fdp.groups,
                  lacks_handle ? "fdp.handles, or behind the host-side log host_log.handles"
                               : "one for each ftl.superblock_dies of a drive with fdp.handles"));
}

class LoadWithHandles final : public Workload {
 public:
  LoadWithHandles(std::unique_ptr<Workload> load, PlacementId first,
                  std::vector<std::uint64_t> starts)
      : load_(std::move(load)), first_(first), starts_(std::move(starts)) {}

  bool next(Request& request) override {
    if (!load_->next(request)) return false;
    if (request.op != HostOp::write) return true;
    const auto range = std::ranges::upper_bound(starts_, request.sector) - starts_.begin();
    request.placement.id = {static_cast<std::uint16_t>(first_.handle + range), first_.group};
    return true;
  }

  [[nodiscard]] std::vector<std::string> description() const override {
    std::string line = starts_.empty()
                           ? fmt::format("Its writes name handle {}", first_.handle)
                           : fmt::format("Its writes name handles {} to {}, by their address",
                                         first_.handle, first_.handle + starts_.size());
    if (first_.group != PlacementId::any_group)
      line += fmt::format(", in reclaim group {}", first_.group);
    std::vector<std::string> lines = load_->description();
    lines.push_back(line + ".");
    return lines;
  }

  bool satisfied() override { return load_->satisfied(); }
  void rewind() override { load_->rewind(); }
  void go_on() override { load_->go_on(); }
  [[nodiscard]] std::uint32_t queue_depth() const override { return load_->queue_depth(); }
  [[nodiscard]] Time duration() const override { return load_->duration(); }
  [[nodiscard]] std::uint64_t requests() const override { return load_->requests(); }
  [[nodiscard]] SectorSpan reach() const override { return load_->reach(); }
  [[nodiscard]] bool writes_unevenly() const override { return load_->writes_unevenly(); }
  [[nodiscard]] std::vector<std::string> warnings() const override { return load_->warnings(); }
  void describe_trace(nlohmann::ordered_json& trace) const override {
    load_->describe_trace(trace);
  }

 private:
  std::unique_ptr<Workload> load_;
  PlacementId first_;
  std::vector<std::uint64_t> starts_;
};

}  // namespace

std::unique_ptr<Workload> with_handles(std::unique_ptr<Workload> load, const Settings& settings,
                                       const DriveShape& space) {
  const PlacementId first{static_cast<std::uint16_t>(settings.get(workload_placement_handle)),
                          static_cast<std::uint16_t>(settings.get(workload_reclaim_group))};
  std::vector<std::uint64_t> starts = range_starts(settings, space);
  if (first == PlacementId{} && starts.empty()) return load;
  require_handles(first, starts.size(), space);
  return std::make_unique<LoadWithHandles>(std::move(load), first, std::move(starts));
}

}  // namespace ssdtlm
