// DFTL with two write streams. A table remembers when each region of the drive was last written.
// Writes to a recently written region fill blocks of their own, which go stale together and are
// cheap to collect. The price is the table, whose RAM the map cache loses.

#include <algorithm>
#include <ssdtlm/ftl.hpp>
#include <utility>

namespace {

using namespace ssdtlm;

const SizeSetting region_size{{.key = "heat.region",
                               .initial = "1MiB",
                               .min = "512B",
                               .max = "1GiB",
                               .description = "The addresses that share one temperature."}};
const auto heat_cycles = cycle_setting("heat", "20", "Finding the temperature of a write.");

struct Regions {
  std::uint32_t units;  // In each.
  std::uint32_t count;
  MeteredTable<std::uint64_t> written_at;  // In host writes.
};

class HeatFtl final : public PageMappedFtl {
 public:
  HeatFtl(FirmwareContext& context, Regions regions, std::unique_ptr<MapStore> map)
      : PageMappedFtl(context, std::move(map), /*host_streams=*/2),
        regions_(std::move(regions)),
        cost_(context.cost(heat_cycles)),
        hot_units_(context.statistics.counter("heat.hot_units", "Units written as hot.")),
        hot_signal_(context.signals.declare_flag("firmware.heat.hot")) {}

  void write(Task& task, std::span<Piece> pieces) override {
    const bool hot = is_hot(task, pieces.front().unit);
    hot_units_ += hot ? pieces.size() : 0;
    hot_signal_.set(hot ? 1 : 0);
    complete_units(task, pieces);
    place_units(task, pieces, host_stream(hot ? 1 : 0));
  }

  void persist(Archive& archive) override {
    persist_map_and_space(archive);
    archive.section("heat");
    archive(regions_.written_at);
  }

 private:
  // Under a uniform load, a region would be written once in `count` writes.
  bool is_hot(Task& task, LogicalUnit unit) {
    task.spend(cost_);
    const std::uint64_t now = context().host_writes;
    const std::uint64_t last =
        std::exchange(regions_.written_at.at(task, raw(unit) / regions_.units), now);
    return now - last < regions_.count / 2;
  }

  Regions regions_;
  Cost cost_;
  std::uint64_t& hot_units_;
  Signal hot_signal_;
};

std::unique_ptr<Ftl> make_layout(FirmwareContext& context, const MakeMapStore& make_map) {
  const std::uint32_t unit_bytes = context.geometry.slot_size;
  const std::uint32_t units = std::max(1U, context.settings.get32(region_size) / unit_bytes);
  const auto count = static_cast<std::uint32_t>(divide_up(context.units, units));
  // The table comes first: the map cache takes whatever `ftl.ram` has left by then.
  Regions regions{units, count, {context, count}};
  return std::make_unique<HeatFtl>(context, std::move(regions), make_map());
}

const Registration<LayoutFactory> heat_layout{
    {"heat", "Recently written regions fill blocks of their own.", make_layout}};

const Registration<FtlFactory> heat_scheme{
    {"heat", "DFTL, with hot and cold writes in separate blocks.", [](FirmwareContext& context) {
       return compose_page_mapped(context, {.layout = "heat", .store = "entry-cache"});
     }}};

}  // namespace
