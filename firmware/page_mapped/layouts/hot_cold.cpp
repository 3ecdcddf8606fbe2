// ASA-FTL's layout (Xie, Chen and Roth, Parallel Computing 2017): hot, warm and cold data fill
// separate blocks. The limits between them come from clustering a sample of the update intervals.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "firmware/core/metered_table.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/page_mapped_ftl.hpp"

namespace ssdtlm {
namespace {

const CountSetting asa_sample_size{{.key = "asa.sample_size",
                                    .initial = "256",
                                    .min = "3",
                                    .max = "65536",
                                    .description = "The update intervals in each clustering."}};
const NumberSetting asa_sample_rate{
    {.key = "asa.sample_rate",
     .initial = "0.05",
     .min = "0.000001",
     .max = "1",
     .description = "The share of the updates that is sampled. A full sample renews the limits "
                    "between hot, warm and cold."}};
const auto classify_cycles =
    cycle_setting("classify", "40", "Finding the temperature of one written mapping unit.");
const auto cluster_cycles =
    cycle_setting("cluster", "10", "One sampled interval in one round of clustering.");

constexpr auto temperature_names = std::to_array<std::string_view>({"hot", "warm", "cold"});
constexpr std::uint32_t temperatures = temperature_names.size();
using Limits = std::array<double, temperatures - 1>;

/// Lloyd's k-means in one dimension, from evenly spaced centres. Counts its rounds.
Limits cluster(std::span<double> sample, std::uint64_t& rounds) {
  constexpr std::uint64_t most_rounds = 32;
  std::ranges::sort(sample);
  std::array<double, temperatures> centres{sample.front(), (sample.front() + sample.back()) / 2,
                                           sample.back()};
  Limits limits{};
  for (rounds = 1;; ++rounds) {
    const Limits next{(centres[0] + centres[1]) / 2, (centres[1] + centres[2]) / 2};
    if (std::exchange(limits, next) == next || rounds == most_rounds) return limits;
    auto first = sample.begin();
    for (std::uint32_t group = 0; group < temperatures; ++group) {
      const auto end =
          group < limits.size() ? std::ranges::upper_bound(sample, limits[group]) : sample.end();
      if (end != first)
        centres[group] = std::accumulate(first, end, 0.0) / static_cast<double>(end - first);
      first = end;
    }
  }
}

class HotColdLayout final : public PageMappedFtl {
 public:
  HotColdLayout(FirmwareContext& context, MeteredTable<std::uint32_t> written_at,
                std::unique_ptr<MapStore> map)
      : PageMappedFtl(context, std::move(map), temperatures, Numbering::any),
        written_at_(std::move(written_at)),
        sample_size_(context.settings.get(asa_sample_size)),
        sample_rate_(context.settings.get(asa_sample_rate)),
        random_(context.random.stream("asa samples")),
        classify_(context.cost(classify_cycles)),
        cluster_(context.cost(cluster_cycles)),
        signal_(context.signals.declare({"firmware.asa.temperature", temperature_names})),
        clusterings_(context.statistics.counter("asa.clusterings", "Renewals of the limits.")) {
    for (std::uint32_t group = 0; group < temperatures; ++group) {
      const std::string name = "asa." + std::string(temperature_names[group]);
      units_[group] = &context.statistics.counter(name + "_units", "Units written as such.");
      if (group == limits_.size()) break;
      context.statistics.derived(name + "_limit",
                                 "The longest such interval at the end, in host writes.",
                                 [this, group](Time) { return std::exp2(limits_[group]); });
    }
  }

  void write(Task& task, std::span<Piece> pieces) override {
    const std::uint32_t temperature = temperature_ = classify(task, pieces);
    *units_[temperature] += pieces.size();
    signal_.set(temperature);
    complete_units(task, pieces);
    place_units(task, pieces, host_stream(temperature));
  }

  void persist(Archive& archive) override {
    persist_map_and_space(archive);
    archive.section("hot-cold");
    archive(written_at_, clock_, sample_, limits_[0], limits_[1], temperature_);
    signal_.set(temperature_);
  }

 private:
  /// The units of one write stay together, by the mean logarithm of their intervals. A unit's
  /// first write is cold.
  std::uint32_t classify(Task& task, std::span<const Piece> pieces) {
    constexpr double never = 32;
    task.spend(classify_, pieces.size());
    double sum = 0;
    for (const Piece& piece : pieces) {
      if (++clock_ == 0) clock_ = 1;
      const std::uint32_t last = std::exchange(written_at_.at(task, raw(piece.unit)), clock_);
      const double interval = last == 0 ? never : std::log2(std::max(1U, clock_ - last));
      if (last != 0 && random_.chance(sample_rate_)) sample(task, interval);
      sum += interval;
    }
    const double mean = sum / static_cast<double>(pieces.size());
    return static_cast<std::uint32_t>(std::ranges::lower_bound(limits_, mean) - limits_.begin());
  }

  void sample(Task& task, double interval) {
    sample_.push_back(interval);
    if (sample_.size() < sample_size_) return;
    std::uint64_t rounds = 0;
    limits_ = cluster(sample_, rounds);
    task.spend(cluster_, rounds * sample_.size());
    ++clusterings_;
    sample_.clear();
  }

  MeteredTable<std::uint32_t> written_at_;  ///< On `clock_`; zero for never.
  std::uint32_t clock_ = 0;
  std::uint32_t temperature_ = 0;  ///< Of the last write.
  std::size_t sample_size_;
  double sample_rate_;
  Random& random_;
  std::vector<double> sample_;
  Limits limits_{-1, -1};  ///< Logarithms. All is cold until the first sample is full.
  Cost classify_;
  Cost cluster_;
  Signal signal_;
  std::array<std::uint64_t*, temperatures> units_{};
  std::uint64_t& clusterings_;
};

const Registration<LayoutFactory> hot_cold_layout{
    {"hot-cold", "Hot, warm and cold units fill separate blocks.",
     [](FirmwareContext& context, const MakeMapStore& make_store) {
       MeteredTable<std::uint32_t> written_at(context, context.units);
       context.claim_ram(context.settings.get(asa_sample_size) * sizeof(float));
       return std::make_unique<HotColdLayout>(context, std::move(written_at), make_store());
     }}};

}  // namespace
}  // namespace ssdtlm
