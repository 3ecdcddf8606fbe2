#pragma once

#include <vector>

#include "tb/stimulus/workload/reuse_curve.hpp"

namespace ssdtlm {

/// What a stream owes to each band of a curve, and so what one more grain in that band is worth.
class BandDebts {
 public:
  struct Band {
    double share = 0;  ///< By the curve.
    double rate = 0;   ///< The share that it is to get at present.
    double owed = 0;   ///< In grains.
    double worth = 0;
  };

  explicit BandDebts(const ReuseCurve& curve) {
    double below = 0;
    for (const ReuseCurve::Point& point : curve.points()) {
      bands.push_back({.share = point.hit_ratio - below, .rate = point.hit_ratio - below});
      below = point.hit_ratio;
    }
    bands.push_back({.share = 1 - below, .rate = 1 - below});
  }

  /// Ends a request of so many `grains`, of which `counted` were taken from what bands are owed.
  void settle(double grains, double counted) {
    grains_ += grains;
    requests_ += 1;
    // So that curves of small and of large grains have an equal say.
    const double weight = requests_ * requests_ / (grains_ * grains_);
    double owed_so_far = 0;
    double nearer = 0;
    double mean = 0;
    for (Band& band : bands) {
      band.owed += counted * band.rate;
      // The slope of the squared errors of the curve's points, so that what one band cannot have
      // goes to its neighbours; and of the band's own, in which a rare band counts for more.
      nearer -= owed_so_far;
      owed_so_far += band.owed;
      band.worth = weight * (nearer + band.owed * 0.1 / (band.share + 0.02));
      mean += band.worth * band.rate;
    }
    for (Band& band : bands) band.worth -= mean;
  }

  std::vector<Band> bands;

 private:
  double grains_ = 0;
  double requests_ = 0;
};

}  // namespace ssdtlm
