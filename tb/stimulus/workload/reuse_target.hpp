#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tb/stimulus/workload/band_debts.hpp"
#include "tb/stimulus/workload/lru_stack.hpp"

namespace ssdtlm {

/// One curve of reuse, and how far the requests so far are from it. All addresses are sectors.
class ReuseTarget {
 public:
  /// Where a request would have a reuse distance that the curve asks for.
  struct Place {
    std::uint64_t sector;
    bool exact;  ///< An earlier request of the same size began there.
  };

  ReuseTarget(const Settings& settings, const ReuseKind& kind, SectorSpan span);

  [[nodiscard]] bool sees(const Request& request) const {
    return request.op == HostOp::write || !kind_->writes_only;
  }

  /// Nothing if the draw asks for a first touch.
  std::optional<Place> suggest(std::uint32_t sectors, Random& random) const;
  /// How much nearer to the curve the stream would come by this request.
  [[nodiscard]] double gain(const Request& request) const;
  void record(const Request& request);
  void rewind();

  [[nodiscard]] const ReuseKind& kind() const { return *kind_; }
  [[nodiscard]] const ReuseCurve& curve() const { return curve_; }
  [[nodiscard]] std::uint64_t grain_bytes() const { return grains_.sectors * sector_size; }

 private:
  std::optional<std::uint64_t> draw_depth(Random& random) const;
  void set_rates(double grains);

  const ReuseKind* kind_;
  Grains grains_;
  ReuseCurve curve_;
  BandDebts debts_;
  LruStack stack_;
  /// The grains that each band of hits has to make up for, once enough data has been touched.
  std::vector<double> deferred_;
};

}  // namespace ssdtlm
