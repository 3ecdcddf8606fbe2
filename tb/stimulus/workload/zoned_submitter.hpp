#pragma once

#include <memory>
#include <vector>

#include "tb/stimulus/workload/submitter.hpp"
#include "tb/stimulus/workload/zone_use.hpp"

namespace ssdtlm {

/// Makes a submitter for each flow of one zoned namespace, in place of the one that sends what its
/// phases draw. A generator's writes then go to the pointers of zones that it opens and resets, and
/// its reads to what is written. The requests of a trace pass as they are.
class ZonedSubmitters {
 public:
  explicit ZonedSubmitters(const ZoneLayout& layout);

  [[nodiscard]] std::unique_ptr<Submitter> make(std::unique_ptr<Submitter> drawing,
                                                ZoneUses uses) const;

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace ssdtlm
