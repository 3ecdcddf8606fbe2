// Paced collection: the host writes in step with the space that the collector wins. A victim with
// the valid share v frees (1 - v) / v pages for each that is moved, and the host gets them as the
// moves are made, not at the erase. What is free beyond the target it may use at once; what is
// missing it pays back a little with each victim.

#include <algorithm>

#include "firmware/space/pace/gc_pace.hpp"

namespace ssdtlm {
namespace {

class Paced final : public GcPace {
 public:
  bool wants_victim(const FreeSpace& space) override { return surplus(space) <= 0; }

  double allowance(const Collection& collection) override {
    // So that neither a debt nor a victim that frees nothing stops the host.
    constexpr double least_share_of_usual = 0.85;
    const double ahead = surplus(collection.at_start);
    const double usual = collection.at_start.usual_gain;
    return std::max(ahead, 0.0) + (collection.done == 1 ? advance * usual : 0) +
           collection.done *
               std::max(collection.gain + std::min(ahead, 0.0), least_share_of_usual * usual);
  }

 private:
  /// The share of the next victim's gain that the host gets ahead, so that the dies have work while
  /// this one's erase begins.
  static constexpr double advance = 0.03;

  /// With the target free at a victim's start, the host has a block to open during it, however much
  /// is left of each open one.
  static double surplus(const FreeSpace& space) {
    const double blocks = space.threshold + (space.host_streams - 1.0);
    return static_cast<double>(space.pages) - blocks * space.block_pages -
           (1 + 2 * advance) * space.usual_gain;
  }
};

const Registration<GcPaceFactory> paced_pace{
    {"paced", "In step with the host's writes, which keep an even rate.",
     GcPaceFactory::construct<Paced>}};

}  // namespace
}  // namespace ssdtlm
