#include "tb/stimulus/model/trace_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/stimulus/model/arrival_fit.hpp"
#include "tb/stimulus/model/curve_fit.hpp"
#include "tb/stimulus/model/shape_fit.hpp"
#include "tb/stimulus/trace/parse/zone_commands.hpp"
#include "tb/stimulus/workload/open_runs.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {
namespace {

/// The members of the file's `workload` object.
class ModelLines {
 public:
  void text(std::string_view name, std::string_view value) {
    lines_.push_back(fmt::format(R"(    "{}": "{}")", name, value));
  }
  void count(std::string_view name, std::uint64_t value) {
    lines_.push_back(fmt::format(R"(    "{}": {})", name, value));
  }
  void number(std::string_view name, double value) {
    lines_.push_back(fmt::format(R"(    "{}": {:.5g})", name, value));
  }
  /// Leaves out a share of zero. It rounds down, so that no shares add up to more than 1.
  void share(std::string_view name, std::uint64_t part, std::uint64_t whole, double most = 1) {
    if (part == 0) return;
    const double exact = static_cast<double>(part) / static_cast<double>(whole);
    number(name, std::min(most, std::floor(exact * 1e5) / 1e5));
  }

  [[nodiscard]] std::string joined() const { return join(lines_, ",\n"); }

 private:
  std::vector<std::string> lines_;
};

class TraceFit {
 public:
  explicit TraceFit(const Settings& settings) {
    for (const ReuseKind& kind : reuse_kinds()) curves_.emplace_back(settings, kind);
    curves_.emplace_back(settings, sweep_kind());
  }

  void add(TraceRecord record) {
    places_data_ |= record.is_for_zones() || record.placement.id != PlacementId{};
    appends_.resolve(record);
    if (record.op == HostOp::zone) return;
    ++requests_;
    arrivals_.add(record.time);
    if (record.op == HostOp::flush) {
      ++flushes_;
    } else if (record.op == HostOp::trim) {
      ++trims_;
    } else {
      add_transfer(record);
    }
  }

  [[nodiscard]] bool has_transfers() const { return reads_.count + writes_.count != 0; }

  [[nodiscard]] std::string file() const {
    ModelLines lines;
    lines.count("requests", requests_);
    write_mix(lines);
    write_arrivals(lines);
    write_places(lines);
    return fmt::format(
        "// A model of a trace, fitted by `ssdtlm trace model`; see docs/trace-models.md.\n"
        "// The trace touched {} in {} of regions. A longer load goes on to new data,\n"
        "// unless workload.span confines it.\n{}"
        "{{\n  \"workload\": {{\n{}\n  }}\n}}\n",
        readable_size(curves_[0].bytes_touched()), readable_size(curves_[2].bytes_touched()),
        places_data_
            ? "// Its zone commands and handles are left out, and its appends count as writes.\n"
            : "",
        lines.joined());
  }

 private:
  struct Transfers {
    std::uint64_t count = 0;
    std::uint64_t sequential = 0;
    std::uint64_t resumed = 0;
    SizeCounts sizes;
  };

  void add_transfer(const TraceRecord& record) {
    Transfers& kind = record.op == HostOp::write ? writes_ : reads_;
    const std::uint64_t sectors = record.end_sector() - record.first_sector();
    ++kind.count;
    ++kind.sizes[sectors];
    if (record.op == HostOp::write && record.fua) ++fua_;
    // The devices lie one after another.
    const std::uint64_t begin =
        record.device * (2 * max_trace_address / sector_size) + record.first_sector();
    const OpenRuns::Start start = open_.add(record.op == HostOp::write, begin, begin + sectors);
    steps_ |= begin - last_begin_.value_or(begin);
    last_begin_ = begin;
    if (start == OpenRuns::sequential) ++kind.sequential;
    if (start == OpenRuns::resumed) ++kind.resumed;
    if (start == OpenRuns::jump && !curves_.front().has_seen(record)) {
      ++starts_.at(begin % starts_.size());
    }
    for (CurveFit& curve : curves_) curve.add(record);
  }

  void write_mix(ModelLines& lines) const {
    const bool mixed = reads_.count != 0 && writes_.count != 0;
    lines.text("pattern", mixed ? "randrw" : reads_.count != 0 ? "randread" : "randwrite");
    if (mixed) lines.share("read_fraction", reads_.count, reads_.count + writes_.count);
    lines.share("trim_fraction", trims_, requests_);
    lines.share("flush_fraction", flushes_, requests_);
    lines.share("fua_fraction", fua_, writes_.count);
    if (reads_.count != 0) lines.text("sizes", fitted_sizes(reads_.sizes));
    if (writes_.count != 0) lines.text("write_sizes", fitted_sizes(writes_.sizes));
  }

  void write_arrivals(ModelLines& lines) const {
    const ArrivalFit::Result arrivals = arrivals_.result();
    lines.text("arrivals", arrivals.kind);
    if (arrivals.iops != 0) lines.number("iops", arrivals.iops);
    if (arrivals.burst_requests == 0) return;
    lines.number("burst_requests", arrivals.burst_requests);
    lines.number("burst_factor", arrivals.burst_factor);
  }

  void write_places(ModelLines& lines) const {
    const FittedAlignment starts = fitted_alignment(starts_, steps_ & -steps_);
    lines.text("alignment", starts.alignment);
    lines.text("misalignment", starts.misalignment);
    lines.share("sequential_reads", reads_.sequential, reads_.count, 0.9999);
    lines.share("sequential_writes", writes_.sequential, writes_.count, 0.9999);
    lines.share("resumed_reads", reads_.resumed, reads_.count);
    lines.share("resumed_writes", writes_.resumed, writes_.count);
    const auto name_of = [](const std::string& key) { return key.substr(key.find('.') + 1); };
    std::set<std::string> grains;
    for (const CurveFit& fit : curves_) {
      const std::string curve = fit.curve();
      if (curve.empty()) continue;
      const SizeSetting& grain = fit.kind().grain;
      if (grains.insert(grain.key()).second) {
        lines.text(name_of(grain.key()), format_quantity(fit.grain_bytes(), Dimension::size));
      }
      lines.text(name_of(fit.kind().curve.key()), curve);
    }
  }

  std::uint64_t requests_ = 0;
  std::uint64_t trims_ = 0;
  std::uint64_t flushes_ = 0;
  std::uint64_t fua_ = 0;
  Transfers reads_;
  Transfers writes_;
  bool places_data_ = false;
  AppendPlaces appends_;
  OpenRuns open_;
  StartCounts starts_{};  ///< Of the runs that begin at new data, so that no hot address shows.
  /// Its lowest bit divides all distances between starts, which tells more if the runs are few.
  std::uint64_t steps_ = StartCounts{}.size();
  std::optional<std::uint64_t> last_begin_;
  ArrivalFit arrivals_;
  std::vector<CurveFit> curves_;
};

}  // namespace

std::string fit_trace_model(TraceStream& stream, const Settings& settings,
                            const std::string& name) {
  TraceFit fit(settings);
  for (TraceRecord record; stream.next(record);) {
    if (record.is_empty_transfer()) continue;
    if (record.op != HostOp::trim &&
        record.end_sector() - record.first_sector() > max_request_sectors) {
      throw InputError(fmt::format("{}, line {}: the request is longer than the generator's 1GiB",
                                   name, record.line));
    }
    fit.add(record);
  }
  if (!fit.has_transfers()) throw InputError(name + ": it has no read or write to fit a model to");
  return fit.file();
}

}  // namespace ssdtlm
