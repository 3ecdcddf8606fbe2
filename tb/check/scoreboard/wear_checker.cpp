#include "tb/check/scoreboard/wear_checker.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {

void WearChecker::check() {
  pending_.clear();
  const std::vector<WornBlock> worn = power_.worn_blocks();
  for (const WornBlock& promised : promised_) {
    const WornBlock found = wear_of(worn, promised.address);
    if (found.bad) continue;
    if (promised.bad) {
      throw Fault(fmt::format("lost in a power cut: {} had gone bad, and is taken for good",
                              geometry_.block_name(promised.address)));
    }
    if (found.erases < promised.erases) {
      throw Fault(fmt::format("lost in a power cut: {} had {} erases, and is taken to have {}",
                              geometry_.block_name(promised.address), promised.erases,
                              found.erases));
    }
  }
  for (const WornBlock& found : worn) {
    if (found.bad || found.erases <= power_.erases_of(found.address)) continue;
    throw Fault(fmt::format("wrong after a power cut: {} has {} erases, and is taken to have {}",
                            geometry_.block_name(found.address), power_.erases_of(found.address),
                            found.erases));
  }
}

}  // namespace ssdtlm
